"""Run MLflow's command line as a program that ends when its standard input closes.

The caller holds the other end of that pipe, and the system closes it however the caller ends. So
the server outlives neither a closed terminal nor a kill, which no signal handler could catch.
"""

import os
import runpy
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

_GRACE_SECONDS = 5


def family_of(process: psutil.Process) -> list[psutil.Process]:
    """Return all the descendants of `process`."""
    try:
        return list(process.children(recursive=True))
    except psutil.NoSuchProcess:
        return []


def stop(processes: Collection[psutil.Process]) -> None:
    """Ask the processes to end, and kill those that have not done so after a few seconds."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    for process in psutil.wait_procs(processes, timeout=_GRACE_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _take_standard_input() -> int:
    """Return standard input under a descriptor of its own, and put the null device in its place.

    On Windows, while one thread waits on a pipe, all else that looks at that pipe waits too. A
    library that loads and a child process that starts both look at standard input.
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _end_with_caller(pipe: int) -> None:
    os.read(pipe, 1)
    stop(family_of(psutil.Process()))
    os._exit(0)


def _serve_our_app() -> None:
    """Have MLflow start `svrbench.tracking.app`. Its `--app-name` takes only entry points."""
    from mlflow import server

    build = server._build_uvicorn_command

    def with_our_app(*arguments: Any, **options: Any) -> list[str]:
        return [*build(*arguments, **options)[:-1], "svrbench.tracking.app:app"]

    server._build_uvicorn_command = with_our_app


if __name__ == "__main__":
    Thread(target=_end_with_caller, args=(_take_standard_input(),), daemon=True).start()
    _serve_our_app()
    runpy.run_module("mlflow", run_name="__main__")
