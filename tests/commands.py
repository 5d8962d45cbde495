"""Run svrbench as its users do, and read what it stored with MLflow's own client."""

import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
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
    return _popen([*SVRBENCH, *line.split()], **options)


def _popen(command, **options):
    """Start a process that heeds the signals which a background shell and `nohup` ignore."""

    def heed_signals():
        for number in signal.SIGINT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)

    if sys.platform != "win32":
        options["preexec_fn"] = heed_signals
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes, **options)


def client(uri=None):
    return MlflowClient(uri or sqlite_uri(Path("mlruns/mlflow.db").absolute()))


def stored_runs(uri=None, experiment="svrbench"):
    store = client(uri)
    return store.search_runs([store.get_experiment_by_name(experiment).experiment_id])


def run_table(run_id, name):
    """A run's artifact in CSV."""
    return pd.read_csv(client().download_artifacts(run_id, name))


def journal_records(folder="."):
    """Every record of the journal, oldest first. One that is not there yet has none."""
    uri = Path(folder, "mlruns/journal.db").absolute().as_uri()
    try:
        with closing(sqlite3.connect(f"{uri}?mode=rw", uri=True)) as db:
            return [json.loads(record) for (record,) in db.execute("SELECT result FROM fits")]
    except sqlite3.OperationalError:
        return []


def mount(monkeypatch, *mounts):
    """Pretend that these pairs of a folder and a file system are all that is mounted."""
    listed = [SimpleNamespace(mountpoint=Path(at).resolve(), fstype=kind) for at, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def assert_ctrl_c_stops(code):
    """Interrupt the script once it has printed a line and then computed for a second.

    That is a second of its main thread's CPU time, so a busy machine does not move the moment.
    """
    with _popen([sys.executable, "-c", code]) as process:

        def computed():
            main_thread = min(psutil.Process(process.pid).threads())
            return main_thread.user_time + main_thread.system_time

        try:
            assert process.stdout.readline(), process.stderr.read()
            began = computed()
            wait_for(lambda: process.poll() is not None or computed() > began + 1)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
