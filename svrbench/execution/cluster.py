"""Run workers on a Dask cluster.

Dask cannot end a task that hangs, and retries one that crashes. So each Dask worker only hosts
svrbench's own workers, and a task is one call on one of them.
"""

import multiprocessing
import os
import time
import uuid
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock, Thread
from typing import Any

import cloudpickle

from svrbench.data.kernel_matrix import KernelMatrix
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError, describe
from svrbench.evaluation.results import Result
from svrbench.execution.environment import Environment
from svrbench.execution.job import Job
from svrbench.execution.local_worker import LocalWorker, OnGap
from svrbench.execution.machine import Machine, Supply, WorkerLostError
from svrbench.execution.time_limit import TimeLimit
from svrbench.secrets import shown_address, without_secrets_of

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
_GAP_TOPIC = "svrbench-gaps"
_MOST_LIVES = 5  # in a row with no answer at one address, so that a broken Dask worker is given up
_IDLE_SECONDS = 120  # then a hosted worker ends by itself, in case its sweep was killed


@contextmanager
def cluster(
    address: str, plugins: Sequence[type[Any]], jobs: int | None, timeout: float, on_gap: OnGap
) -> Iterator[Supply]:
    """Supply each Dask worker of the scheduler at `address`, including those that join later."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. Install svrbench with its extra: dask."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {shown_address(address)}. Start one with "
            "`dask scheduler`, and give the address that it prints. "
            + without_secrets_of(address, describe(error))
        ) from None  # the cause may hold a password
    hosts: dict[str, list[_Host]] = {}
    gaps = _GapRelay(on_gap)

    def supply() -> list[Machine]:
        machines = []
        for host_address, cores in _dask_workers(client).items():
            lives = hosts.setdefault(host_address, [])  # it may restart at its old address
            if lives and lives[-1].has_answered:
                del lives[:-1]
            if len(lives) < _MOST_LIVES and all(host.is_over for host in lives):
                lives.append(_Host(client, host_address, gaps))
                with suppress(WorkerLostError):
                    machines.append(lives[-1].machine(plugins, cores, jobs, timeout))
        return machines

    with client:
        client.subscribe_topic(_GAP_TOPIC, gaps.receive)
        yield supply


def _dask_workers(client: Any) -> dict[str, int]:
    """Each Dask worker's address and cores. With the scheduler gone, there are none."""
    if client.status == "running":
        with suppress(OSError, RuntimeError, AttributeError):
            return dict(client.nthreads())
    return {}


class _GapRelay:
    """Passes on the gaps that this sweep's hosted workers publish as Dask events."""

    def __init__(self, on_gap: OnGap) -> None:
        self._on_gap, self._lock = on_gap, Lock()
        self._busy: set[str] = set()

    @contextmanager
    def during_fit(self, worker: str) -> Iterator[None]:
        """Listen to `worker` until the block ends. An event may arrive after its fit's result."""
        self._busy.add(worker)
        try:
            yield
        finally:
            with self._lock:
                self._busy.remove(worker)
                self._on_gap(worker, "", None)

    def receive(self, event: tuple[float, Any]) -> None:
        """Handle one event, which is its time and what `_publish_gap` sent."""
        worker, name, gap = event[1]
        with self._lock:
            if worker in self._busy:
                self._on_gap(worker, name, gap)


class _Host:
    """One Dask worker, seen from the client."""

    def __init__(self, client: Any, address: str, gaps: _GapRelay) -> None:
        self.client, self.address, self.gaps = client, address, gaps
        self._sent: dict[str, Any] = {}
        self._lock = Lock()
        self._is_lost = False
        self._calls: set[object] = set()
        self._last_seen = time.monotonic()
        self.has_answered = False

    @property
    def is_over(self) -> bool:
        """Whether it is lost, and none of its fits can still be using the Dask worker."""
        return self._is_lost and not self._calls

    def machine(
        self, plugins: Sequence[type[Any]], cores: int, jobs: int | None, timeout: float
    ) -> Machine:
        def survey(payload: bytes, dask_worker: Any) -> Any:
            # Local, so that it travels by value and can answer from a Dask worker without svrbench.
            import pickle

            import psutil

            try:
                here, classes = pickle.loads(payload)
            except Exception as error:
                return f"{type(error).__name__}: {error}"
            memory = dask_worker.memory_manager.memory_limit or psutil.virtual_memory().total
            lacking = next(filter(None, (plugin.unavailable() for plugin in classes)), None)
            return lacking or (here(classes, cores, jobs and min(jobs, cores)), memory)

        payload = cloudpickle.dumps((Environment.here, plugins))
        with self._watched():
            answer = self.client.run(survey, payload, workers=[self.address])[self.address]
        if isinstance(answer, str):
            raise InputError(
                f"The Dask worker at {self.address} cannot run this sweep ({answer}). Install "
                "svrbench and the sweep's plugins on every Dask worker."
            )
        environment, memory = answer
        workers = [
            _RemoteWorker(self, environment.threads, timeout) for _ in range(environment.jobs)
        ]
        return Machine(environment, workers, memory)

    def call(
        self, function: Any, table: Table, matrix: KernelMatrix | None, *arguments: Any
    ) -> Any:
        """`function(table, matrix, *arguments)` on the Dask worker."""
        with self._watched():
            data = self._on_worker(table), matrix and self._on_worker(matrix)
            future = self.client.submit(
                function, *data, *arguments, workers=[self.address], pure=False
            )
            while True:
                with suppress(TimeoutError):
                    value = future.result(_POLL_SECONDS)
                    self.has_answered, self._last_seen = True, time.monotonic()
                    return value
                if self.address not in _dask_workers(self.client):  # the task would wait for ever
                    raise WorkerLostError(during_fit=True)

    def _on_worker(self, data: Table | KernelMatrix) -> Any:
        """The future that stands for `data`, which is sent only once."""
        with self._lock:
            if data.digest not in self._sent:
                (self._sent[data.digest],) = self.client.scatter(
                    [data], [self.address], hash=False, timeout=_CONNECT_SECONDS
                )
            return self._sent[data.digest]

    @contextmanager
    def _watched(self) -> Iterator[None]:
        from distributed import KilledWorker

        was_idle = time.monotonic() - self._last_seen > _POLL_SECONDS
        if was_idle and self.address not in _dask_workers(self.client):
            self._is_lost = True
        if self._is_lost:  # its workers all end, since a new host will bring as many
            raise WorkerLostError(during_fit=False)
        self._calls.add(call := object())
        try:
            yield
        except Exception as error:
            is_loss = isinstance(error, OSError | CancelledError | KilledWorker | WorkerLostError)
            if not is_loss and self.address in _dask_workers(self.client):
                raise
            self._is_lost = True
            raise WorkerLostError(during_fit=True) from error
        finally:
            self._calls.remove(call)


class _RemoteWorker:
    def __init__(self, host: _Host, threads: int, timeout: float) -> None:
        self._host, self._settings = host, (uuid.uuid4().hex, threads, timeout)

    def fit(
        self,
        job: Job,
        table: Table,
        splitter: Splitter,
        split: int,
        matrix: KernelMatrix | None = None,
    ) -> Result:
        with self._host.gaps.during_fit(self._settings[0]):
            result: Result = self._host.call(
                _fit, table, matrix, self._settings, cloudpickle.dumps(job), splitter, split
            )
        return result

    def stop(self) -> None:
        if self._host.address in _dask_workers(self._host.client):
            with suppress(OSError):
                self._host.client.run(_retire, self._settings[0], workers=[self._host.address])

    def join(self) -> None:
        """The worker's process is its host's to wait for."""


# The rest runs on a Dask worker.


@dataclass(frozen=True)
class _Lease:
    """One fit's use of a hosted worker. `ended` is set when the next takes over, or none will."""

    worker: LocalWorker
    ended: Event = field(default_factory=Event)


_leases: dict[str, _Lease] = {}
_leasing = Lock()


def _fit(
    table: Table,
    matrix: KernelMatrix | None,
    settings: tuple[str, int, float],
    job: bytes,
    splitter: Splitter,
    split: int,
) -> Result:
    name, threads, timeout = settings
    # Under a nanny, a Dask worker is a daemon and may have no children. Ours end with it anyway.
    multiprocessing.current_process().daemon = False
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # the nanny's, which slows a fit by up to half
    with _leasing:
        if last := _leases.get(name):
            last.ended.set()
        worker = last.worker if last else LocalWorker(threads, timeout, partial(_publish_gap, name))
        lease = _leases[name] = _Lease(worker)
    try:
        return lease.worker.fit(cloudpickle.loads(job), table, splitter, split, matrix)
    finally:
        Thread(target=_retire_when_idle, args=(name, lease), daemon=True).start()


def _publish_gap(worker: str, _: Hashable, name: str, gap: float | None) -> None:
    from distributed import get_worker

    if gap is not None:
        get_worker().log_event(_GAP_TOPIC, [worker, name, gap])


def _retire_when_idle(name: str, lease: _Lease) -> None:
    if not TimeLimit(_IDLE_SECONDS).wait(lease.ended.wait):
        _retire(name, lease)


def _retire(name: str, only: _Lease | None = None) -> None:
    """End a hosted worker. With `only`, leave it alone if a later fit has taken it over."""
    with _leasing:
        lease = _leases.get(name)
        if lease is None or (only and only is not lease):
            return
        del _leases[name]
    lease.ended.set()
    lease.worker.stop()
    lease.worker.join()
