"""A machine: some workers that share its cores and its memory."""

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
from svrbench.execution.local_worker import LocalWorker, OnGap
from svrbench.memory import total_memory

_IDLE_WORKER_BYTES = 3e8  # a worker with its libraries


class WorkerLostError(Exception):
    """The worker's machine has gone. `during_fit` says whether the fit may have been the cause."""

    def __init__(self, *, during_fit: bool) -> None:
        super().__init__()
        self.during_fit = during_fit


class Worker(Protocol):
    """What a local and a remote worker both do. See `LocalWorker`."""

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
    """Workers, and the `memory` in bytes that their fits have between them."""

    def __init__(self, environment: Environment, workers: Sequence[Worker], total: float) -> None:
        self.environment, self.workers = environment, workers
        self.memory = max(0.9 * total - len(workers) * _IDLE_WORKER_BYTES, total / 4)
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
    workers = [LocalWorker(environment.threads, timeout, on_gap) for _ in range(environment.jobs)]
    waiting = [Machine(environment, workers, total_memory())]
    yield lambda: [waiting.pop()] if waiting else []
