"""Lanes on the workers of a Dask cluster.

Dask cannot end a task that hangs, and retries one that crashes. So each Dask worker only hosts
ordinary lanes, and a task is one call on one of them.
"""

import multiprocessing
import os
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from threading import Lock, Timer
from typing import Any

import cloudpickle

from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError, describe
from svrbench.results import Result
from svrbench.runner.machines.environment import Environment
from svrbench.runner.machines.job import Job
from svrbench.runner.machines.lane import Lane
from svrbench.runner.machines.machine import LaneLostError, Machine, Supply

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
_MOST_LIVES = 5  # of a worker at one address, so that a broken one is not tried for ever
_IDLE_SECONDS = 120  # then a hosted lane ends by itself, in case its sweep was killed


@contextmanager
def cluster(
    address: str, plugins: Sequence[type[Any]], jobs: int | None, timeout: float
) -> Iterator[Supply]:
    """Supply each worker of the scheduler at `address`, including those that join later."""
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
            f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler`, and "
            f"give the address that it prints. {describe(error)}"
        ) from error
    hosts: dict[str, list[_Host]] = {}

    def supply() -> list[Machine]:
        machines = []
        for worker, cores in _workers(client).items():
            lives = hosts.setdefault(worker, [])  # it may restart at its old address
            if len(lives) < _MOST_LIVES and all(host.is_over for host in lives):
                lives.append(_Host(client, worker))
                with suppress(LaneLostError):
                    machines.append(lives[-1].machine(plugins, cores, jobs, timeout))
        return machines

    with client:
        yield supply


def _workers(client: Any) -> dict[str, int]:
    """Each worker's address and cores. With the scheduler gone, there are none."""
    if client.status == "running":
        with suppress(OSError, RuntimeError, AttributeError):
            return dict(client.nthreads())
    return {}


class _Host:
    """One Dask worker, seen from the client."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._tables: dict[str, Any] = {}
        self._lock = Lock()
        self._is_lost = False
        self._calls: set[object] = set()

    @property
    def is_over(self) -> bool:
        """Whether it is lost, and none of its fits can still be using the worker."""
        return self._is_lost and not self._calls

    def machine(
        self, plugins: Sequence[type[Any]], cores: int, jobs: int | None, timeout: float
    ) -> Machine:
        def survey(payload: bytes, dask_worker: Any) -> Any:
            # Local, so that it travels by value and can answer from a worker without svrbench.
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
                "svrbench and the sweep's plugins on every worker."
            )
        environment, memory = answer
        lanes = [_RemoteLane(self, environment.threads, timeout) for _ in range(environment.jobs)]
        return Machine(environment, lanes, memory)

    def call(self, function: Any, table: Table, *arguments: Any) -> Any:
        """`function(table, *arguments)` on the worker. Each table is sent only once."""
        with self._watched():
            with self._lock:
                if table.digest not in self._tables:
                    sent = self.client.scatter(
                        [table], [self.address], hash=False, timeout=_CONNECT_SECONDS
                    )
                    self._tables[table.digest] = sent[0]
            data = self._tables[table.digest]
            future = self.client.submit(
                function, data, *arguments, workers=[self.address], pure=False
            )
            while True:
                with suppress(TimeoutError):
                    return future.result(_POLL_SECONDS)
                if self.address not in _workers(self.client):  # the task would wait for ever
                    raise LaneLostError

    @contextmanager
    def _watched(self) -> Iterator[None]:
        from distributed import KilledWorker

        if self._is_lost:  # its lanes all end, since a new host will bring as many
            raise LaneLostError
        self._calls.add(call := object())
        try:
            yield
        except Exception as error:
            is_loss = isinstance(error, OSError | CancelledError | KilledWorker | LaneLostError)
            if not is_loss and self.address in _workers(self.client):
                raise
            self._is_lost = True
            raise LaneLostError from error
        finally:
            self._calls.remove(call)


class _RemoteLane:
    def __init__(self, host: _Host, threads: int, timeout: float) -> None:
        self._host, self._settings = host, (uuid.uuid4().hex, threads, timeout)

    def fit(self, job: Job, table: Table, splitter: Splitter, split: int) -> Result:
        result: Result = self._host.call(
            _fit, table, self._settings, cloudpickle.dumps(job), splitter, split
        )
        return result

    def stop(self) -> None:
        if self._host.address in _workers(self._host.client):
            with suppress(OSError):
                self._host.client.run(_retire, self._settings[0], workers=[self._host.address])

    def join(self) -> None:
        """The worker's process is its host's to wait for."""


# The rest runs on a Dask worker.

_hosted: dict[str, tuple[Lane, Timer]] = {}


def _fit(
    table: Table, settings: tuple[str, int, float], job: bytes, splitter: Splitter, split: int
) -> Result:
    name, threads, timeout = settings
    # A nanny's worker is a daemon, which may have no children. Ours end with their parent anyway.
    multiprocessing.current_process().daemon = False
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # the nanny's, which slows a fit by up to half
    lane, last_timer = _hosted.get(name) or (Lane(threads, timeout), None)
    if last_timer:
        last_timer.cancel()
    timer = Timer(_IDLE_SECONDS, _retire, [name])
    timer.daemon = True
    _hosted[name] = lane, timer
    try:
        return lane.fit(cloudpickle.loads(job), table, splitter, split)
    finally:
        timer.start()


def _retire(name: str) -> None:
    if hosted := _hosted.pop(name, None):
        hosted[1].cancel()
        hosted[0].stop()
        hosted[0].join()
