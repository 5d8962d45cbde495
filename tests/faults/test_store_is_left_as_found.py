"""What svrbench may and may not do to an MLflow store and to the caller's MLflow state."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
import sqlalchemy
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base

import svrbench
from commands import SMALL, SMALL_FLAGS, SVRBENCH, call, client, stored_runs
from posix_only import moves_open_files, needs_chmod
from svrbench import TrackingError, sweep, tune
from svrbench.workflows.run_logger import RunLogger

MLFLOW_2_22 = "0584bdc529eb"  # the last revision of the schema in that release
WRITERS = [f"sweep {SMALL_FLAGS}", f"tune {SMALL_FLAGS} --trials 2", "fit --data sinc --save m.svr"]


@pytest.fixture(scope="module")
def old_store(tmp_path_factory):
    """A store with the schema of MLflow 2.22, built by MLflow's own migrations."""
    path = tmp_path_factory.mktemp("old") / "old.db"
    engine = sqlalchemy.create_engine(f"sqlite:///{path}")
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        config = _get_alembic_config(str(engine.url))
        config.attributes["connection"] = connection
        command.upgrade(config, MLFLOW_2_22)
    engine.dispose()
    execute(path, ADD_EXPERIMENT, 0, "Default", "/team/mlruns/0")
    return path


ADD_EXPERIMENT = (
    "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) "
    "VALUES (?, ?, ?, 'active')"
)


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def run_advice(message):
    """Run the command that a message quotes, in another folder and with no `mlflow` on the PATH."""
    (advice,) = re.findall(r"`([^`]*mlflow [^`]*)`", message)
    Path("elsewhere").mkdir()
    environment = os.environ | {"PATH": os.defpath}
    subprocess.run(advice, shell=True, check=True, cwd="elsewhere", env=environment)


@pytest.mark.parametrize("line", ["report", "ui", *WRITERS])
def test_a_teams_older_store_keeps_every_byte(old_store, line, tmp_path):
    shutil.copy(old_store, "team.db")
    result = call(f"{line} --tracking-uri sqlite:///{tmp_path}/team.db")
    assert Path("team.db").read_bytes() == old_store.read_bytes()
    assert result.exit_code == 2
    assert "older MLflow" in result.stderr


def test_a_teams_store_in_the_default_place_is_migrated_only_by_the_printed_command(old_store):
    Path("mlruns").mkdir()
    store = Path(shutil.copy(old_store, "mlruns/mlflow.db"))
    result = call(WRITERS[0])
    assert store.read_bytes() == old_store.read_bytes()
    run_advice(result.stderr)
    assert call(WRITERS[0]).exit_code == 0


def test_its_own_older_store_is_copied_and_then_migrated(old_store):
    Path("mlruns").mkdir()
    store = Path(shutil.copy(old_store, "mlruns/mlflow.db")).absolute()
    artifacts = (store.parent / "artifacts").as_uri()
    execute(store, "UPDATE experiments SET artifact_location = ?", f"{artifacts}/0")
    execute(store, ADD_EXPERIMENT, 1, "earlier", artifacts)
    execute(store, "PRAGMA journal_mode = WAL")
    result = subprocess.run([*SVRBENCH, *WRITERS[0].split()], capture_output=True, text=True)
    assert (result.returncode, len(stored_runs())) == (0, 1)
    assert client().get_experiment("1").name == "earlier"
    (copy,) = store.parent.glob("mlflow-before-*.db")
    assert str(copy) in result.stderr
    assert execute(copy, "SELECT * FROM alembic_version") == [(MLFLOW_2_22,)]
    assert execute(copy, "SELECT name FROM experiments ORDER BY 1") == [("Default",), ("earlier",)]


def test_a_newer_store_asks_for_a_newer_mlflow(old_store, tmp_path):
    shutil.copy(old_store, "team.db")
    execute("team.db", "UPDATE alembic_version SET version_num = 'future'")
    before = Path("team.db").read_bytes()
    assert "upgrade MLflow" in call(f"report --tracking-uri sqlite:///{tmp_path}/team.db").stderr
    assert Path("team.db").read_bytes() == before


@pytest.mark.parametrize("uri", ["sqlite:///typo.db", "sqlite:///a/b.db", "sqlite:///shop.db", "c"])
def test_a_report_creates_no_store(uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    execute("shop.db", "CREATE TABLE orders (id)")
    before = Path("shop.db").read_bytes()
    assert call(f"report --tracking-uri {uri}").exit_code == 2
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"shop.db": before}


def test_the_printed_command_restores_a_deleted_experiment():
    sweep(**SMALL)
    client().delete_experiment("1")
    run_advice(call(WRITERS[0]).stderr)
    assert client().get_experiment("1").lifecycle_stage == "active"


@pytest.mark.parametrize("file", [None, "outside.db"])
@moves_open_files
def test_a_sweep_says_that_mlruns_was_deleted(file, tmp_path, monkeypatch):
    uri = file and f"sqlite:///{tmp_path / file}"
    add = RunLogger.add

    def add_then_delete(*arguments):
        add(*arguments)
        if not Path("deleted").exists():
            Path("mlruns").rename("deleted")  # at one stroke, since a worker may be writing there

    monkeypatch.setattr(RunLogger, "add", add_then_delete)
    store = f"--tracking-uri {uri}" if uri else ""
    result = call(f"{WRITERS[0]} --param C=1,2 --out table.csv {store}")
    assert result.exit_code == 2
    assert f"{'mlruns' if uri else 'mlflow.db'} was deleted" in result.stderr
    assert uri is None or len(stored_runs(uri)) == 2
    assert len(Path("table.csv").read_text("utf-8").splitlines()) == 3


@pytest.mark.parametrize("store", [None, "team.db"])
@moves_open_files
def test_models_and_artifacts_follow_a_moved_folder(store, tmp_path, monkeypatch):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    monkeypatch.chdir(old)
    svrbench.fit(data="sinc", save="model.svr", tracking_uri=store and f"sqlite:///{old / store}")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{old / (store or 'mlruns/mlflow.db')}")
    registry = mlflow.MlflowClient()
    (logged,) = registry.search_logged_models(["1"])
    registry.create_registered_model("best")
    registry.create_model_version("best", logged.model_uri, model_id=logged.model_id)

    monkeypatch.chdir(old.rename(new))
    uri = f"sqlite:///{new / (store or 'mlruns/mlflow.db')}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    tune(**SMALL, trials=2)
    assert not old.exists()
    load = "import sys, mlflow; [mlflow.pyfunc.load_model(uri) for uri in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", load, logged.model_uri, "models:/best/1"], check=True)


def test_only_svrbenchs_experiments_follow_a_move(tmp_path):
    Path("mlruns").mkdir()
    for name in "svrbench", "theirs":
        client().create_experiment(name, str(tmp_path / "gone/mlruns" / str(len(name))))
    client().set_experiment_tag("1", "svrbench.used", "2020")
    tune(**SMALL, trials=2)
    assert not Path("gone").exists()
    assert client().get_experiment("2").artifact_location == str(tmp_path / "gone/mlruns/6")


def test_the_old_address_of_a_moved_store_does_not_make_its_folder_again(tmp_path):
    with pytest.raises(TrackingError, match="folder does not exist"):
        sweep(**SMALL, tracking_uri=f"sqlite:///{tmp_path}/old/mlruns/mlflow.db")
    assert not Path("old").exists()


@needs_chmod
def test_a_read_only_store_gives_the_report_without_logging_it():
    """Root obeys file permissions once it has given up the capability to override them."""
    obedient = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if obedient and not shutil.which("setpriv"):
        pytest.skip("as root, needs setpriv")
    sweep(**SMALL)
    client()._tracking_client.store.engine.dispose()  # as at the end of the sweep's process
    files = sorted(Path("mlruns").rglob("*"))
    subprocess.run(["chmod", "-R", "a-w", "mlruns"], check=True)
    try:
        assert subprocess.run([*obedient, "touch", "mlruns/x"], capture_output=True).returncode
        result = subprocess.run([*obedient, *SVRBENCH, "report"], capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", "mlruns"], check=True)
    assert result.returncode == 0, result.stderr
    assert "l1" in Path("report.html").read_text("utf-8")
    assert "The report was not logged" in result.stderr
    assert not re.search("Traceback|INSERT", result.stderr)
    assert sorted(Path().rglob("*")) == [Path("mlruns"), *files, Path("report.html")]


CALLER = f"""
import logging, mlflow, svrbench
from sklearn.linear_model import Ridge

mlflow.set_tracking_uri("sqlite:///mine.db")
mlflow.set_experiment("mine")
mlflow.autolog(log_models=False)
model = mlflow.set_active_model(name="mine")
with mlflow.start_run() as run:
    svrbench.tune(**{SMALL}, trials=12, tracking_uri="sqlite:///mine.db")
    assert mlflow.active_run().info.run_id == run.info.run_id
assert mlflow.get_active_model_id() == model.model_id
assert logging.getLogger("mlflow.store.db.utils").level == logging.NOTSET
with mlflow.start_run(run_name="afterwards"):
    mlflow.clear_active_model()
    Ridge().fit([[0], [1]], [0, 1])
"""


def test_a_callers_autologging_active_run_and_active_model_are_untouched():
    result = subprocess.run([sys.executable, "-c", CALLER], capture_output=True, text=True)
    uri = f"sqlite:///{Path('mine.db').absolute()}"
    *afterwards, during = stored_runs(uri, "mine")
    assert (during.data.params, during.data.metrics) == ({}, {})
    (model,) = mlflow.MlflowClient(uri).search_logged_models([during.info.experiment_id])
    assert not model.metrics
    assert result.returncode == 0, result.stderr
    assert [run.data.tags["estimator_name"] for run in afterwards] == ["Ridge"]
    assert "r2" in stored_runs(uri)[0].data.metrics
