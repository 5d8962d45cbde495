"""A `FitRunner` in a child process, whose methods are called through a pipe.

The child imports this file first, so it must load no numerical library: those start threads when
they are imported, which would not inherit the signal mask that is set here.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import psutil
from loky.backend import resource_tracker as loky_tracker
from loky.backend.process import LokyProcess

from svrbench.errors import FitError, describe
from svrbench.execution.time_limit import TimeLimit

_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"),
)
_SET_PARENT_DEATH_SIGNAL = 1
if sys.platform == "win32":
    _KILLED_EXIT_CODES = (1, 15, 2**32 - 1, None)  # by taskkill, psutil, or Stop-Process
else:
    _KILLED_EXIT_CODES = (-1, -9, -15, None)  # SIGHUP, SIGKILL, SIGTERM; reaped by another thread


class WorkerDiedError(Exception):
    """The process ended before it replied."""

    def __init__(self, exit_code: int | None) -> None:
        super().__init__(exit_code)
        self.exit_code = exit_code

    @property
    def was_killed(self) -> bool:
        """Whether a user or the kernel ended it, as opposed to a crash of its own."""
        return self.exit_code in _KILLED_EXIT_CODES


@dataclass(frozen=True)
class Reply:
    """What a method returned.

    Attributes
    ----------
    seconds
        How long it ran, by the worker's performance counter.
    was_stopped
        Whether a signal stopped the worker meanwhile, as Ctrl-Z and SIGSTOP do.
    """

    value: Any
    seconds: float
    was_stopped: bool


@dataclass(frozen=True)
class GapReport:
    """How far a long fit has come: its lowest gap, and its trace of (seconds, gap) so far."""

    gap: float
    trace: tuple[tuple[float, float], ...]


def start_resource_trackers() -> None:
    """Start the helper processes that the first `WorkerProcess` would otherwise start.

    They may fail to start while another thread changes the environment, as importing MLflow does.
    """
    if os.name == "posix":
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()


class WorkerProcess:
    """Starts a worker with `threads` threads. One thread may call it, and any may kill it."""

    def __init__(self, threads: int) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        # loky's start method, unlike "spawn", does not run the user's script again. Asking for it
        # by name could give joblib's copy, which has a resource tracker of its own.
        self._process = LokyProcess(
            target=_serve,
            args=(far_end, os.getpid()),
            env=dict.fromkeys(_THREAD_VARIABLES, str(threads)),
            daemon=True,
        )
        with far_end:
            self._process.start()

    def is_alive(self) -> bool:
        """Whether the process has not ended."""
        return bool(self._process.is_alive())

    def call(
        self,
        limit: TimeLimit,
        method: str,
        *arguments: Any,
        on_gap: Callable[[GapReport], None] = lambda report: None,
    ) -> Reply:
        """Run a method of the `FitRunner`, and pass the reports of a long fit to `on_gap`.

        Raises
        ------
        FitError
            If the method raised an exception. The process lives on.
        TimeoutError
            If `limit` ran out. The process has been killed.
        WorkerDiedError
            If the process ended.
        """
        request = cloudpickle.dumps((method, arguments))
        try:
            self._pipe.send_bytes(request)
            while isinstance(reply := self._next_message(limit), GapReport):
                on_gap(reply)
        except (EOFError, OSError) as error:
            self.close()
            raise WorkerDiedError(self._process.exitcode) from error
        if reply is None:
            self.close()
            raise TimeoutError
        if isinstance(reply, str):
            raise FitError(reply)
        return reply

    def kill(self) -> None:
        """End the process, even if it is stopped or hangs in native code."""
        with suppress(psutil.NoSuchProcess):
            if self.is_alive():
                psutil.Process(self._process.pid).kill()

    def join(self) -> None:
        """Wait until the process has ended."""
        self._process.join()

    def close(self) -> None:
        """End the process and release the pipe. No call may be under way in another thread."""
        self.kill()
        self.join()
        self._pipe.close()

    def _next_message(self, limit: TimeLimit) -> Reply | str | GapReport | None:
        return self._pipe.recv() if limit.wait(self._has_replied) else None

    def _has_replied(self, seconds: float) -> bool:
        if self._pipe.poll(seconds):
            return True
        if not self.is_alive():  # a process that the solver forked may be holding the pipe open
            raise EOFError
        return False


# The rest runs in the child.


def _serve(pipe: Connection, parent: int) -> None:
    """Answer each request with a `Reply`, or with the description of an exception.

    Until then, it sends a `GapReport` on any long fit about once a second.
    """
    # Ctrl-C is for the parent. A solver would catch it, and its half answer be kept.
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
    else:
        # SIGCONT still resumes a process that blocks it, and stays pending to record the pause.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGCONT})
    if sys.platform == "linux":  # the kernel's own way works even while a solver holds the GIL
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    multiprocessing.current_process().daemon = False  # so that a plugin may start processes
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_run(pipe.recv_bytes(), pipe))


def _run(request: bytes, pipe: Connection) -> Reply | str:
    def send_gap(gap: float) -> None:
        with suppress(OSError):  # the parent has gone, and this process is about to follow
            pipe.send(GapReport(float(gap), tuple(watch.trace)))

    try:
        from svrbench.dual.gap_watch import watching_gap

        runner, (method, arguments) = _runner(), cloudpickle.loads(request)
        with watching_gap(send_gap) as watch:
            _take_pending_sigcont()
            began = time.perf_counter()
            value = getattr(runner, method)(*arguments)
            return Reply(value, time.perf_counter() - began, _take_pending_sigcont())
    except BaseException as error:  # a plugin may even call sys.exit
        return describe(error)


@cache
def _runner() -> object:
    from svrbench.execution.fit_runner import FitRunner

    return FitRunner()


def _take_pending_sigcont() -> bool:
    """Whether this process has been resumed since the last call."""
    if sys.platform == "win32" or signal.SIGCONT not in signal.sigpending():
        return False
    # Unblocking the signal delivers it, to no effect, so that it is no longer pending.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCONT})
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCONT})
    return True


def _leave_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)
