"""Only a sweep's own runs are committed without waiting for the disk."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import sqlalchemy

import svrbench
from commands import SMALL, client
from svrbench.tracking import store

NORMAL, FULL = 1, 2


def synchronous():
    with client()._tracking_client.store.engine.connect() as connection:
        return connection.exec_driver_sql("PRAGMA synchronous").scalar()


def test_only_runs_are_relaxed_and_not_a_model_or_the_callers_own_writes():
    seen = {}

    def note(connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO"):
            (level,) = connection.connection.execute("PRAGMA synchronous").fetchone()
            seen.setdefault(statement.split()[2], set()).add(level)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
    try:
        svrbench.sweep(**SMALL)
        assert seen.pop("runs") == {NORMAL}
        svrbench.fit(data="sinc", save="model.svr")
        svrbench.sweep(**SMALL, params={"C": 2})
        del seen["runs"]
        client().create_run("1")
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)
    assert seen["runs"] == seen["logged_models"] == {FULL}


def test_another_thread_is_not_relaxed_while_a_run_is_written(monkeypatch):
    log_batch, seen = store.log_batch, []

    def look(*arguments):
        log_batch(*arguments)
        with ThreadPoolExecutor() as pool:
            seen.append(pool.submit(synchronous).result())

    monkeypatch.setattr(store, "log_batch", look)
    svrbench.sweep(**SMALL)
    assert (seen, synchronous()) == ([FULL], FULL)


def test_a_finished_sweep_is_in_the_file_itself_and_not_only_in_its_log():
    table = svrbench.sweep(**SMALL)
    with closing(sqlite3.connect(shutil.copy("mlruns/mlflow.db", "copy.db"))) as db:
        assert db.execute("SELECT run_uuid, status FROM runs").fetchall() == [
            (table.run_id[0], "FINISHED")
        ]
