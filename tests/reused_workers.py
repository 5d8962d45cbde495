"""Let one test's worker process serve the next test, since starting one takes over a second.

A process is kept only if it has run nothing but built-in plugins and is idle when its sweep ends.
Its next user finds it empty, and with that test's folder, import path and environment.
"""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from svrbench.api.combined import classes_in
from svrbench.execution.process import WorkerDiedError, WorkerProcess
from svrbench.execution.time_limit import TimeLimit

_BUILT_IN = "svrbench.", "svrbench_plugins."
_idle = []
_lock = threading.Lock()
_starter = ThreadPoolExecutor(1)  # on Linux, a worker ends with the thread that started it


class Surroundings:
    """Stands in for a plugin. Warming it up gives a worker what a new one would have inherited."""

    requires = ()

    def __init__(self):
        self._folder, self._path, self._variables = Path.cwd(), [*sys.path], dict(os.environ)

    def warm_up(self):
        os.chdir(self._folder)
        sys.path[:] = self._path
        os.environ.update({k: v for k, v in self._variables.items() if not k.endswith("_THREADS")})


class ReusedProcess:
    """A `WorkerProcess` that is put by when it is told to end."""

    def __init__(self, threads):
        self._threads, self._is_busy, self._is_clean, self._is_put_by = threads, False, True, False
        with _lock:
            found = next((pair for pair in _idle if pair[0] == threads), None)
            if found:
                _idle.remove(found)
        self._process = found[1] if found else _starter.submit(WorkerProcess, threads).result()
        self._is_used = bool(found)

    def is_alive(self):
        return not self._is_put_by and self._process.is_alive()

    def call(self, limit, method, *arguments, **options):
        with _lock:
            if self._is_put_by:
                raise WorkerDiedError(None)
            self._is_busy = True
        if self._is_used:
            self._is_used = False
            self._process.call(TimeLimit(60), "__init__")
            self._process.call(TimeLimit(60), "warm_up", [Surroundings()])
        if method == "warm_up":
            classes = (cls for plugin in arguments[0] for cls in _classes(plugin))
            self._is_clean &= all(cls.__module__.startswith(_BUILT_IN) for cls in classes)
        reply = self._process.call(limit, method, *arguments, **options)
        self._is_busy = False  # not after an error, so that such a process is never kept
        return reply

    def kill(self):
        with _lock:
            if self.is_alive() and self._is_clean and not self._is_busy:
                self._is_put_by = True
                _idle.append((self._threads, self._process))
            elif not self._is_put_by:
                self._process.kill()

    def join(self):
        if not self._is_put_by:
            self._process.join()

    def close(self):
        if not self._is_put_by:
            self._process.close()


def _classes(plugin):
    return classes_in(type(plugin)) if hasattr(plugin, "kind") else [type(plugin)]


def end_idle_processes():
    while _idle:
        _idle.pop()[1].close()
