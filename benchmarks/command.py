"""Time a whole process, from the start of Python to its exit."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def run_python(arguments: list[object], folder: str, cap: float = 1e9) -> tuple[float, float]:
    """The seconds that it took, and the most megabytes that it held with its workers.

    Going above `cap` megabytes ends the benchmark.
    """
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_TRACKING_URI": ""}
    start, peak = time.perf_counter(), 0.0
    process = psutil.Popen(
        [sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    while True:
        with suppress(psutil.TimeoutExpired):
            process.wait(timeout=0.3)
            break
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family) / 1e6)
        if peak > cap:
            process.kill()
            sys.exit(f"{arguments} took more than {cap:,.0f} MB")
    if process.returncode:
        sys.exit(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, peak
