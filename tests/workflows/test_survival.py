"""Sweeps that are killed, or whose disk fills, lose nothing and leave nothing behind."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest

from commands import (
    SMALL,
    SMALL_FLAGS,
    call,
    has_ended,
    journal_records,
    start,
    stored_runs,
    wait_for,
)
from interruptions import AlwaysCrashes, AlwaysKilled, calls
from posix_only import moves_open_files
from sample_plugins import Hangs, Raises
from svrbench import TrackingError, sweep
from svrbench.evaluation.results import Result, Status
from svrbench.execution import journal as journal_module
from svrbench.execution.journal import Journal

KILLS = int(os.environ.get("SVRBENCH_KILLS", "3"))
LINE = "sweep --data quadratic --kernel rbf --backend native --param C=log:0.1:10:12 --folds 2"


def _wait_for_moment(folder, kill, rng):
    """Wait for the store's creation, a random fit or a random run, in turn."""
    count, store = rng.randrange(1, 48), folder / "mlruns/mlflow.db"

    def runs():
        with closing(sqlite3.connect(store, timeout=60)) as db:
            return db.execute("SELECT count(*) FROM runs").fetchone()[0]

    moments = [
        lambda: store.exists() or list(folder.glob("mlruns/.svrbench-*/mlflow.db")),
        lambda: len(journal_records(folder)) >= count,
        lambda: store.exists() and runs() >= count,
    ]
    wait_for(moments[kill % len(moments)])


def test_a_sweep_killed_at_any_moment_ends_like_an_unbroken_one():
    assert start(f"{LINE} --out whole.csv").communicate()[1] == ""
    metrics = ["model", "C", "split", "status", "r2", "n_support", "objective"]
    expected, rng = pd.read_csv("whole.csv")[metrics], random.Random(0)

    for kill in range(KILLS):
        folder = Path(f"killed-{kill}").absolute()
        folder.mkdir()
        process = start(LINE, cwd=folder)
        _wait_for_moment(folder, kill, rng)
        process.kill()
        process.communicate()

        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            assert call(f"{LINE} --out again.csv").exit_code == 0
            table, runs = pd.read_csv("again.csv"), stored_runs()
            assert not list(Path("mlruns").glob(".svrbench-*"))
        pd.testing.assert_frame_equal(table[metrics], expected)
        logged = {run.info.run_id: run.data.metrics["r2"] for run in runs}
        assert logged == pytest.approx(table.groupby("run_id").pooled_r2.mean().to_dict())
        assert [run.info.status for run in runs] == ["FINISHED"] * 48


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker needs the GIL to leave")
def test_a_hung_worker_does_not_outlive_a_killed_parent():
    code = (
        f"import svrbench, sample_plugins as s; svrbench.sweep(**{SMALL} | dict(backends=s.Hangs))"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stderr=subprocess.DEVNULL
    ) as parent:
        try:
            wait_for(lambda: Path("hanging.pid").exists() and Path("hanging.pid").read_text())
            family = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert int(Path("hanging.pid").read_text()) in [process.pid for process in family]
    wait_for(lambda: all(map(has_ended, family)), 30)


def test_a_full_disk_stops_the_sweep_but_keeps_the_fit(tmp_path, monkeypatch):
    """SQLite's page limit stands in for the disk, and lifts when the reserve is given up."""
    result = Result(Status.OPTIMAL, "x" * 20_000)
    with closing(Journal(tmp_path)) as journal:
        journal._db.execute("PRAGMA max_page_count = 1")

        def unlink(path, missing_ok):
            assert path.stat().st_size == journal_module._RESERVE_BYTES
            journal._db.execute("PRAGMA max_page_count = 100000")

        monkeypatch.setattr(Path, "unlink", unlink)
        with pytest.raises(TrackingError, match=r"is full.*finished fits are kept"):
            journal.append("key", result)
        assert journal.latest("key") == result


def test_failures_are_tried_again_and_time_outs_only_with_more_time():
    def fits_so_far(backend, timeout):
        sweep(**SMALL | {"backends": backend}, timeout=timeout)
        return len(journal_records())

    assert [fits_so_far(Hangs, timeout) for timeout in (0.5, 0.3, 0.7, 0.7)] == [1, 1, 2, 2]
    assert [fits_so_far(Raises, 300) for _ in range(2)] == [3, 4]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_solver_that_dies_every_time_fails_after_a_few_tries():
    table = sweep(**SMALL | {"backends": [AlwaysKilled, AlwaysCrashes, "native"]})
    assert list(table.status) == ["failed", "failed", "optimal"]
    assert (calls("killed"), calls("crashed")) == (5, 1)
    assert "for want of memory" in table.message[0]
    assert "exit code 3" in table.message[1]


def test_four_copies_of_one_sweep_leave_one_run_each():
    processes = [start(f"sweep {SMALL_FLAGS} --param C=log:1:9:12") for _ in range(4)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert [run.info.status for run in stored_runs()] == ["FINISHED"] * 12


@moves_open_files
def test_a_store_that_was_deleted_is_made_again_in_the_same_process():
    sweep(**SMALL)
    Path("mlruns").rename("discarded")
    run_id = sweep(**SMALL).run_id[0]
    with closing(sqlite3.connect("mlruns/mlflow.db")) as db:
        assert db.execute("SELECT run_uuid FROM runs").fetchall() == [(run_id,)]
