"""A lane: one worker process that can be killed, and that is replaced when it dies.

The worker imports this file first, so it loads no numerical library: those read their thread
counts when they are imported.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Hashable
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from functools import cache
from multiprocessing import resource_tracker
from typing import TYPE_CHECKING, Any

import cloudpickle
import psutil
from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker
from pebble import ProcessExpired, ProcessPool

from svrbench.errors import describe
from svrbench.results import Result, Status
from svrbench.runner.machines.job import Job

if TYPE_CHECKING:
    from svrbench.data.prepared import Split
    from svrbench.data.splits import Splitter
    from svrbench.data.table import Table
    from svrbench.runner.machines.worker import Worker

_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"),
)
_SET_PARENT_DEATH_SIGNAL = 1
_HELD_BYTES = 2e8
_ROW_BYTES = 1_500  # for the answers that a worker keeps, to start from
_SET_UP_SECONDS = 600  # for imports and compiling, which are not charged to a fit's time limit


class Lane:
    """Runs one fit at a time, with `threads` threads, for at most `timeout` seconds each."""

    def __init__(self, threads: int, timeout: float) -> None:
        # A process that starts while another thread changes the environment may fail to start, and
        # importing MLflow changes it. Workers get a copy, but these helpers would not.
        if os.name == "posix":
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
        # loky's start method, unlike "spawn", does not run the user's script again.
        self._pool = ProcessPool(
            1, initializer=_start, initargs=(threads, os.getpid()), context=get_context("loky")
        )
        self._timeout = timeout
        self._stopped = False
        self._held: dict[Hashable, float] = {}
        self._warm: set[type] = set()

    def fit(self, job: Job, table: "Table", splitter: "Splitter", split: int) -> Result:
        """Fit one job on one split of a table. A time-out or a crash is a result like any other."""
        split_key = table.digest, splitter, split
        started = time.time()
        try:
            if cold := [
                plugin for plugin in job.plugins.values() if type(plugin) not in self._warm
            ]:
                self._call(_SET_UP_SECONDS, "warm_up", cold)
                self._warm.update(map(type, cold))
            if split_key not in self._held:
                self._hold(split_key, splitter.split(table, split))
            started = time.time()
            result: Result = self._call(self._timeout, "fit", job, split_key)
            return result
        except TimeoutError:
            self._forget()
            message = f"No answer within {self._timeout:g} s. Raise --timeout, or lower C."
            return Result(Status.TIMEOUT, message, started=started, seconds=self._timeout)
        except ProcessExpired as error:
            message = (
                f"The worker died with exit code {error.exitcode}: the solver crashed, or ran out "
                "of memory. Try another backend, or fewer --jobs."
            )
        except (Exception, SystemExit) as error:
            message = describe(error)[:1_000]
        self._forget()
        return Result(Status.FAILED, message, started=started, seconds=time.time() - started)

    def stop(self) -> None:
        """Begin to end the worker, whatever it is doing."""
        self._stopped = True
        self._pool.stop()

    def join(self) -> None:
        """Wait until it has ended."""
        self._pool.join()

    def _hold(self, key: Hashable, split: "Split") -> None:
        """Send a split. A search comes back to its folds, so the worker keeps the latest few."""
        self._held[key] = (
            split.x_train.nbytes + split.x_test.nbytes + _ROW_BYTES * len(split.y_train)
        )
        while len(self._held) > 1 and sum(self._held.values()) > _HELD_BYTES:
            del self._held[next(iter(self._held))]
        self._call(_SET_UP_SECONDS, "hold", key, split, list(self._held))

    def _call(self, timeout: float, method: str, *arguments: Any) -> Any:
        payload = cloudpickle.dumps(arguments)
        future = self._pool.schedule(_dispatch, (method, payload), timeout=timeout)
        while not wait([future], timeout=1).done:
            if self._stopped:  # a stopped pool never answers
                raise CancelledError
        return future.result()

    def _forget(self) -> None:
        self._held.clear()
        self._warm.clear()


def _start(threads: int, parent: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    # pebble's handler is Python code, which cannot run while a solver hangs in native code.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":  # or a solver would catch Ctrl-C, and its half answer be kept
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    if sys.platform == "linux":  # the kernel's own way works even while a solver holds the GIL
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def _dispatch(method: str, payload: bytes) -> Any:
    return getattr(_worker(), method)(*cloudpickle.loads(payload))


@cache
def _worker() -> "Worker":
    from svrbench.runner.machines.worker import Worker

    return Worker()
