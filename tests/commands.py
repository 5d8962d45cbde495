"""Run svrbench as its users do, and read what it stored with MLflow's own client."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner
from mlflow import MlflowClient

from svrbench.cli import main
from svrbench.tracking.location import sqlite_uri

SVRBENCH = [sys.executable, "-m", "svrbench"]
SMALL = {"data": "quadratic", "models": "l1", "kernels": "rbf", "backends": "native", "jobs": 1}
SMALL_FLAGS = "--data quadratic --model l1 --kernel rbf --backend native --jobs 1"


def call(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)


def start(line, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*SVRBENCH, *line.split()], text=True, **pipes, **options)


def client(uri=None):
    return MlflowClient(uri or sqlite_uri(Path("mlruns/mlflow.db").absolute()))


def stored_runs(uri=None, experiment="svrbench"):
    store = client(uri)
    return store.search_runs([store.get_experiment_by_name(experiment).experiment_id])


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def assert_ctrl_c_stops(code):
    """Interrupt the script a second after it first prints a line."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
