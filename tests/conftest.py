import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# Container images often set this. Each of the hundreds of processes that the tests start would
# then compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Idle threads sleep at once, or they would spin on the cores that other tests need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

TESTS = Path(__file__).parent
# Most tests in these start workers, servers or a browser. test_tour.py stands in for them.
SLOW = {"cli", "faults", "released", "reporting", "tracking", "workflows"}
SLOW |= {"test_docs.py", "test_scaffold.py", "test_thesis.py"}
# These watch the workers themselves. On Windows all tests do without sharing, since a worker's
# folder cannot be removed there.
NEED_NEW_WORKERS = {
    "test_cluster.py",
    "test_joblibs_copy_of_loky.py",
    "test_killed_and_paused_workers.py",
    "test_memory.py",
    "test_peak_memory.py",
    "test_precomputed.py",
    "test_resuming_on_a_cluster.py",
    "test_solver_study.py",
    "test_store_connections.py",
    "test_survival.py",
    "test_sweep_command.py",
    "test_tour.py",
    "test_ui.py",
    "test_waiting.py",
}


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """Mark as quick the first case of each test function outside SLOW."""
    first_cases = {}
    for item in items:
        if not any(item.path.is_relative_to(TESTS / name) for name in SLOW):
            first_cases.setdefault((item.path, item.originalname), item)
    for item in first_cases.values():
        item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def migrations_run_once():
    """Give each new SQLite store a copy of the tables that MLflow's migrations made for the first.

    All of svrbench's own steps in creating a store still run. So do the migrations, for a database
    that is not empty and in any process that a test starts.
    """
    from mlflow.store.db import utils

    migrate = utils._initialize_tables
    template = sqlite3.connect(":memory:", check_same_thread=False)

    def is_empty(db):
        return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None

    def copy_or_migrate(engine):
        if engine.name != "sqlite":
            return migrate(engine)
        with closing(engine.raw_connection()) as connection:
            db = connection.driver_connection
            is_new = is_empty(db)
            if is_new and not is_empty(template):
                return template.backup(db)
            migrate(engine)
            return db.backup(template) if is_new else None

    with closing(template), pytest.MonkeyPatch.context() as patch:
        patch.setattr(utils, "_initialize_tables", copy_or_migrate)
        yield


@pytest.fixture(scope="session")
def used_engines():
    """The SQLAlchemy engines that have connected since the set was last cleared."""
    from sqlalchemy import Engine, event

    engines = set()
    event.listen(Engine, "engine_connect", lambda connection: engines.add(connection.engine))
    return engines


@pytest.fixture(autouse=True)
def stores_are_closed(used_engines):
    """MLflow keeps every store's files open, and a Mac lets a process open only 256."""
    yield
    while used_engines:
        used_engines.pop().dispose()


@pytest.fixture(autouse=True)
def workers_are_reused(request, monkeypatch):
    """Tests share worker processes, but for those in NEED_NEW_WORKERS."""
    import reused_workers

    if sys.platform == "win32" or any(request.path.match(name) for name in NEED_NEW_WORKERS):
        reused_workers.end_idle_processes()
    else:
        name = "svrbench.execution.local_worker.WorkerProcess"
        monkeypatch.setattr(name, reused_workers.ReusedProcess)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """No test can reach a developer's own store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """If a library stops heeding a test's stand-in address, it must not reach the real one."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host in (None, "", "127.0.0.1", "localhost", socket.gethostname()), host
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


_DATA = os.environ.get("SVRBENCH_DATA") and Path(os.environ["SVRBENCH_DATA"]).resolve()


@pytest.fixture
def public_file():
    def find(name):
        if not _DATA or not (_DATA / name).exists():
            pytest.skip(f"needs {name} in the folder that SVRBENCH_DATA names")
        return _DATA / name

    return find


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = playwright.chromium.launch(executable_path=browser, args=[only_loopback])
        expect.set_options(timeout=40_000)
        yield chromium.new_page(viewport={"width": 1600, "height": 1200})
