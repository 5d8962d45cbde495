import os
import socket
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from commands import SMALL, SMALL_FLAGS, call, client, start, stored_runs
from posix_only import moves_open_files
from svrbench import TrackingError, sweep, tune
from svrbench.evaluation.results import Result, Status
from svrbench.execution.journal import Journal
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.tracking.location import sqlite_uri
from svrbench.tracking.store import Store
from svrbench.tracking.ui import mlflow_server

PARAMS = {"dataset": "quadratic", "model": "l1", "kernel": "rbf", "backend": "native"}
PARAMS |= {"C": "1.0", "epsilon": "0.1", "gamma": "scale"}
GOOD = Result(Status.OPTIMAL, "", {"r2": 0.5, "box": float("inf")}, ((1.0, 2.0),), 1e9, 2.0)


def write(*results):
    Path("mlruns").mkdir(exist_ok=True)
    (combination,) = plan(build_spec(Spec, **SMALL))
    return Store(None, "svrbench").write(combination.run(results, timeout=1, command=""))


def test_writing_twice_changes_nothing():
    assert write(GOOD) == write(GOOD) == write(Result(Status.SKIPPED, "too large"))
    (run,) = stored_runs()
    assert run.data.metrics == {"r2": 0.5}
    assert run.data.params.items() >= PARAMS.items()
    assert "sigma" not in run.data.params
    assert run.info.end_time - run.info.start_time == 2000


def test_a_missing_split_leaves_nothing_to_rank_and_notes_carry_over():
    client_note = "mlflow.note.content", "my note"
    first = write(GOOD)
    client().set_tag(first, *client_note)
    write(GOOD, Result(Status.TIMEOUT, "too slow"))
    (run,) = stored_runs()
    assert run.data.metrics == {}
    assert run.data.tags.items() >= {("status", "timeout"), ("message", "too slow"), client_note}
    assert client().get_run(first).data.metrics == {"r2": 0.5}


def test_a_half_written_run_is_replaced():
    first = write(GOOD)
    client().update_run(first, status="RUNNING")
    assert write(GOOD) != first
    assert [run.info.status for run in stored_runs()] == ["FINISHED"]


def test_a_deleted_experiment_is_explained():
    write(GOOD)
    client().delete_experiment(stored_runs()[0].info.experiment_id)
    with pytest.raises(TrackingError, match="is deleted"):
        write(GOOD)


def test_the_journal_returns_the_latest_result_and_refuses_a_newer_format(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        journal.append("key", Result(Status.FAILED))
        journal.append("key", GOOD)
        assert (journal.latest("key"), journal.latest("other")) == (GOOD, None)
    with closing(sqlite3.connect(tmp_path / "journal.db")) as db:
        db.execute("PRAGMA user_version = 5")
    with pytest.raises(TrackingError, match="newer svrbench"):
        Journal(tmp_path)


def test_a_folder_with_awkward_characters_holds_the_store():
    folder = Path("50% of #1?")
    folder.mkdir()
    os.chdir(folder)
    write(GOOD)
    assert len(stored_runs()) == 1
    assert [path.name for path in Path.cwd().parent.iterdir()] == [folder.name]


def test_four_sweeps_started_together_share_one_store():
    processes = [start(f"sweep {SMALL_FLAGS} --param C={C}") for C in range(1, 5)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert sorted(float(run.data.params["C"]) for run in stored_runs()) == [1, 2, 3, 4]


@pytest.fixture
def server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with mlflow_server(sqlite_uri(tmp_path / "server.db"), port):
        yield f"http://127.0.0.1:{port}"


def test_a_real_server_by_flag_or_by_environment(server, monkeypatch):
    result = call(f"sweep {SMALL_FLAGS} --tracking-uri {server} --experiment one")
    assert (result.exit_code, "View run" in result.stdout) == (0, False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    table = sweep(**SMALL, experiment="two")
    for name in "one", "two":
        assert [run.data.metrics["r2"] for run in stored_runs(server, name)] == list(table.r2)
    assert f"{server}/#/experiments/2/runs" in call("ui --experiment two").stdout
    assert not Path("mlruns/mlflow.db").exists()


def test_an_unreachable_server_is_explained_without_its_password(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        result = call(f"sweep {SMALL_FLAGS} --tracking-uri {uri}")
    assert result.exit_code == 2
    assert "Cannot use the MLflow store" in result.stderr
    assert "secret" not in result.output


def test_fits_outlive_a_store_that_fails_on_the_way():
    write(GOOD)
    with closing(sqlite3.connect("mlruns/mlflow.db")) as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON params BEGIN SELECT RAISE(FAIL, 'x'); END")
        with pytest.warns(UserWarning, match="safe in the journal"):
            first = sweep(**SMALL, params={"C": [2, 3]})
        db.execute("DROP TRIGGER full")
    second = sweep(**SMALL, params={"C": [2, 3]})
    assert list(second.solve_time) == list(first.solve_time)
    assert [run.info.status for run in stored_runs()] == ["FINISHED"] * 3


def test_a_run_with_more_answers_or_from_another_machine_is_kept():
    here, there = ({"cpu": cpu, "threads": 1} for cpu in ("one", "other"))
    thorough = write(*[replace(GOOD, machine=here)] * 2)
    others = [
        write(replace(GOOD, machine=here, started=2e9)),
        write(*[replace(GOOD, machine=there)] * 2),
        write(Result(Status.TIMEOUT, machine=here)),
    ]
    assert {run.info.run_id for run in stored_runs()} == {thorough, *others}


def test_the_first_of_1001_runs_is_found_again():
    first = write(GOOD)
    store = client()
    for number in range(1000):
        store.create_run("1", tags={"svrbench.key": str(number)})
    assert write(GOOD) == first


@moves_open_files
def test_artifacts_follow_a_folder_that_was_moved(monkeypatch, tmp_path):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    tune(**SMALL, trials=2)
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    tune(**SMALL, trials=3)
    assert not (tmp_path / "old").exists()
    listed = [[a.path for a in client().list_artifacts(run.info.run_id)] for run in stored_runs()]
    assert listed == [["predictions.parquet", "schema.toml", "trials.csv"]] * 2
