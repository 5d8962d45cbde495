"""A machine: some lanes that share its cores and its memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Condition
from typing import Any, Protocol

from loky import cpu_count

from svrbench.data.kernel_matrix import KernelMatrix
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.evaluation.results import Result
from svrbench.execution.environment import Environment
from svrbench.execution.job import Job
from svrbench.execution.lane import Lane, OnGap
from svrbench.memory import total_memory

_IDLE_LANE_BYTES = 3e8  # a worker with its libraries


class LaneLostError(Exception):
    """The lane's machine has gone. `during_fit` says whether the fit may have been the cause."""

    def __init__(self, *, during_fit: bool) -> None:
        super().__init__()
        self.during_fit = during_fit


class AnyLane(Protocol):
    """What a local and a remote lane both do. See `Lane`."""

    def fit(
        self,
        job: Job,
        table: Table,
        splitter: Splitter,
        split: int,
        matrix: KernelMatrix | None = None,
    ) -> Result: ...
    def stop(self) -> None: ...
    def join(self) -> None: ...


class Machine:
    """Lanes, and the `memory` in bytes that their fits have between them."""

    def __init__(self, environment: Environment, lanes: Sequence[AnyLane], total: float) -> None:
        self.environment, self.lanes = environment, lanes
        self.memory = max(0.9 * total - len(lanes) * _IDLE_LANE_BYTES, total / 4)
        self._reservations: list[float] = []
        self._freed = Condition()

    @contextmanager
    def reserved(self, needed: float) -> Iterator[None]:
        """Wait until the fits that run beside this one leave it `needed` bytes."""
        with self._freed:
            self._freed.wait_for(lambda: sum(self._reservations) + needed <= self.memory)
            self._reservations.append(needed)
        try:
            yield
        finally:
            with self._freed:
                self._reservations.remove(needed)
                self._freed.notify_all()


Supply = Callable[[], list[Machine]]
"""Gives the machines that have become available since it was last called."""


@contextmanager
def this_machine(
    plugins: Sequence[type[Any]], jobs: int | None, timeout: float, on_gap: OnGap
) -> Iterator[Supply]:
    """Supply the machine that we are on. Its workers start when they are first needed."""
    environment = Environment.here(plugins, cpu_count(), jobs)
    lanes = [Lane(environment.threads, timeout, on_gap) for _ in range(environment.jobs)]
    waiting = [Machine(environment, lanes, total_memory())]
    yield lambda: [waiting.pop()] if waiting else []
