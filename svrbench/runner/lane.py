"""A lane: one worker process that can be killed, and that is replaced when it dies.

The worker imports this file first, so it loads no numerical library: those read their thread
counts when they are imported.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Hashable
from functools import cache
from typing import TYPE_CHECKING, Any

import cloudpickle
import psutil
from loky.backend import get_context
from pebble import ProcessExpired, ProcessPool

from svrbench.errors import describe
from svrbench.results import Result, Status

if TYPE_CHECKING:
    from svrbench.data.prepared import Split
    from svrbench.runner.worker import Worker

_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"),
)
_SET_UP_SECONDS = 600  # for imports and compiling, which are not charged to a fit's time limit


class Lane:
    """Runs one fit at a time, with `threads` threads, for at most `timeout` seconds each."""

    def __init__(self, threads: int, timeout: float) -> None:
        # loky's start method, unlike "spawn", does not run the user's script again.
        self._pool = ProcessPool(
            1, initializer=_start, initargs=(threads, os.getpid()), context=get_context("loky")
        )
        self._timeout = timeout
        self._split_key: Hashable = None
        self._warm: set[type] = set()

    def fit(
        self, split_key: Hashable, split: "Callable[[], Split]", plugins: dict[str, Any], tol: float
    ) -> Result:
        """Fit one case. `split` is called only if the worker holds another."""
        started = time.time()
        try:
            if cold := [plugin for plugin in plugins.values() if type(plugin) not in self._warm]:
                self._call(_SET_UP_SECONDS, "warm_up", cold)
                self._warm.update(map(type, cold))
            if split_key != self._split_key:
                self._call(_SET_UP_SECONDS, "hold", split())
                self._split_key = split_key
            started = time.time()
            result: Result = self._call(self._timeout, "fit", tol, plugins)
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
        self._pool.stop()

    def join(self) -> None:
        """Wait until it has ended."""
        self._pool.join()

    def _call(self, timeout: float, method: str, *arguments: Any) -> Any:
        payload = cloudpickle.dumps(arguments)
        return self._pool.schedule(_dispatch, (method, payload), timeout=timeout).result()

    def _forget(self) -> None:
        self._split_key = None
        self._warm.clear()


def _start(threads: int, parent: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    # pebble's handler is Python code, which cannot run while a solver hangs in native code.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with, args=(psutil.Process(parent),), daemon=True).start()


def _leave_with(parent: psutil.Process) -> None:
    parent.wait()
    os._exit(1)


def _dispatch(method: str, payload: bytes) -> Any:
    return getattr(_worker(), method)(*cloudpickle.loads(payload))


@cache
def _worker() -> "Worker":
    from svrbench.runner.worker import Worker

    return Worker()
