"""Connect to MLflow, creating the default store safely if it is not there."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from svrbench.errors import SvrbenchError, TrackingError, describe
from svrbench.files import atomic, remove_drafts
from svrbench.tracking.location import default_database, sqlite_uri, without_password

ENVIRONMENT_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # MLflow's own default retries for minutes, in silence, on a mistyped address.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
}


def connect(uri: str | None) -> Any:
    """An `MlflowClient` for `uri`, or for the default store. The import takes seconds."""
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("mlflow.store.db.utils").setLevel(logging.ERROR)
    if uri is not None:
        return MlflowClient(uri)
    database = default_database()
    with FileLock(database.with_name(".mlflow.lock")):
        remove_drafts(database)
        if not database.exists():
            _create(database)
    # MLflow keeps its connections for good, and the file may since have been replaced.
    _open_and_release(database)
    return MlflowClient(sqlite_uri(database))


def _create(database: Path) -> None:
    """Build the store aside. One that is interrupted half-way never opens again."""
    with atomic(database) as draft:
        _open_and_release(draft)
        with closing(sqlite3.connect(draft)) as db:
            db.execute("PRAGMA journal_mode = WAL")


def _open_and_release(database: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    artifacts = (default_database().parent / "artifacts").as_uri()
    SqlAlchemyStore(sqlite_uri(database), artifacts).engine.dispose()


@contextmanager
def explained(uri: str | None) -> Iterator[None]:
    """Turn whatever MLflow and its database drivers raise into one `TrackingError`."""
    try:
        yield
    except SvrbenchError:
        raise
    except Exception as error:
        message = (
            f"Cannot use the MLflow store at {uri or default_database()}. Check that it is "
            f"reachable and writable, or choose another with --tracking-uri. {describe(error)}"
        )
        raise TrackingError(without_password(message)[:800]) from None  # the cause has the password
