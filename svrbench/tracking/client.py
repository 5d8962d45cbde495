"""Connect to MLflow, creating the default store safely if it is not there."""

import logging
import os
import shlex
import sqlite3
from collections.abc import Callable, Iterator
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
    # Or a logged model would take along the pyproject.toml and uv.lock of the current folder.
    "MLFLOW_UV_AUTO_DETECT": "false",
    # With a server it would print two links for each run, with any password in them.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
)


def connect(uri: str | None) -> Any:
    """An `MlflowClient` for `uri`, or for the default store. The import takes seconds."""
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for chatter in "mlflow.store.db.utils", "mlflow.utils.environment":
        logging.getLogger(chatter).setLevel(logging.ERROR)
    if uri is not None:
        return MlflowClient(uri)
    database = default_database()
    database.parent.mkdir(exist_ok=True)
    with FileLock(database.with_name(".mlflow.lock")):
        remove_drafts(database)
        if not database.exists():
            _create(database)
    # MLflow keeps its connections for good, and the file may since have been replaced.
    _open_and_release(database)
    _follow_move(database)
    return MlflowClient(sqlite_uri(database))


def search(client: Any, experiment_id: str, condition: str = "") -> Iterator[Any]:
    """An experiment's runs, newest first."""
    return paged(client.search_runs, [experiment_id], condition)


def paged(method: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """All that one of MLflow's searches finds. One call would stop silently at 1,000."""
    token = None
    while True:
        yield from (page := method(*arguments, page_token=token))
        if not (token := page.token):
            return


def _follow_move(database: Path) -> None:
    """MLflow stores artifacts' full paths, and would go on using a moved folder's old place."""
    here = (database.parent / "artifacts").as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (old,) in set(db.execute(query, ["file:%/mlruns/artifacts"])) - {(here,)}:
            for table, column in _ARTIFACT_COLUMNS:
                db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, here])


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
        advice = "Check that it is reachable and writable, or choose another with --tracking-uri."
        if "mlflow db upgrade" in str(error):
            upgrade = shlex.join(["mlflow", "db", "upgrade", uri or sqlite_uri(default_database())])
            advice = f"If an older MLflow made it, back it up and run `{upgrade}`."
        message = f"Cannot use the MLflow store at {uri or default_database()}. {advice} "
        message += describe(error)
        raise TrackingError(without_password(message)[:800]) from None  # the cause has the password
