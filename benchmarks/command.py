"""Time a whole process, from the start of Python to its exit."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def run_python(arguments: list[object], folder: str) -> tuple[float, float]:
    """The seconds that it took, and the most megabytes that its main process held."""
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_TRACKING_URI": ""}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, peak / 1e6
