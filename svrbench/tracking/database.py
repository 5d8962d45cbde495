"""Look at an SQL store before MLflow opens it.

Left to itself, MLflow retries a database that is down for minutes, creates one that is absent, and
migrates an older one in place, after which the MLflow that made it can no longer open it.
"""

import logging
import os
import sqlite3
from concurrent.futures import Future
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from filelock import FileLock

from svrbench.errors import InputError, TrackingError
from svrbench.files import atomic, remove_drafts
from svrbench.secrets import shown_address
from svrbench.tracking.artifacts import artifact_root, follow_move
from svrbench.tracking.location import (
    file_uri,
    full_uri,
    local_folder,
    mlflow_command,
    sqlite_file,
    sqlite_uri,
)
from svrbench.write_ahead_log import start_log_if_local, stop_log_unless_local, was_set_up

_CONNECT_SECONDS = 10
_DRIVER_PACKAGES = {
    "psycopg": '"psycopg[binary]"',
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
}
_NO_STORE = "no store"  # in place of a schema's revision, for a database without MLflow's tables
_logger = logging.getLogger(__name__)


def prepare(uri: str | None, *, create: bool) -> str:
    """Make sure that MLflow can open the database unchanged, and return the URI to give it.

    Parameters
    ----------
    uri
        The URI of a database, or None for the default store.
    create
        Whether the caller is going to write runs, so that an absent store is to be created.
    """
    file, address = sqlite_file(uri), full_uri(uri)
    if file and not file.exists():
        if not create:
            raise no_store(uri)
        _create_file(file)
    is_writable = file is None or not file.exists() or _is_writable(file)
    if file and not is_writable:
        if create:
            raise TrackingError(
                f"The MLflow store {file} is read-only. Make it and its folder writable, or choose "
                "another store."
            )
        address = _read_only_uri(file, is_static=_is_idle_wal(file))
    elif file and file.exists() and _has_default_name(file):
        with _lock(file):
            stop_log_unless_local(file)
    # A connection that could write might fold a SQLite store's log into its file on closing.
    revision = _revision(
        _read_only_uri(file) if file and file.exists() and is_writable else address
    )
    if revision == _NO_STORE and not create:
        raise no_store(uri)
    if revision not in (_NO_STORE, _revisions()[0]):
        if not (file and is_writable and revision in _revisions() and _is_ours(file)):
            raise _other_version(uri, revision)
        _upgrade(file)
    # This creates the tables in an empty database. It also drops the connections that MLflow
    # keeps for good, since a file may have been replaced since they were opened.
    _open_and_release(address, artifact_root(uri))
    if file and is_writable:
        follow_move(file)
    return address


def no_store(uri: str | None) -> InputError:
    """Build the error for a command that only reads, and finds nothing to read."""
    place = local_folder() if uri is None else shown_address(uri)
    return InputError(
        f"There are no runs in {place}, which is no MLflow store. Run `svrbench sweep` first, or "
        "name another with --tracking-uri."
    )


def _other_version(uri: str | None, revision: str | None) -> TrackingError:
    from mlflow import __version__

    start = f"The MLflow store at {shown_address(full_uri(uri))} is left unchanged."
    if revision is not None and revision not in _revisions():
        return TrackingError(
            f"{start} Its schema ({revision}) is unknown to MLflow {__version__}. If a newer "
            "MLflow made it, upgrade MLflow here. Otherwise choose another store."
        )
    return TrackingError(
        f"{start} An older MLflow made it, and could not open it again if it were migrated for "
        f"MLflow {__version__}. Give the address of a server that runs on it, or choose another "
        "store. Or, once everyone who uses it has upgraded, back it up and run "
        f"{mlflow_command(uri, 'db', 'upgrade', 'URI')}."
    )


@cache
def _revisions() -> list[str]:
    """Return the schemas that the installed MLflow knows, with the one that it uses first."""
    from alembic.script import ScriptDirectory
    from mlflow.store import db_migrations

    scripts = ScriptDirectory(db_migrations.__path__[0])
    return [script.revision for script in scripts.walk_revisions()]


def _revision(uri: str) -> str | None:
    """Return the revision of the database's schema, which is None if its tables record none."""
    from alembic.migration import MigrationContext
    from mlflow.store.db.utils import create_sqlalchemy_engine
    from sqlalchemy import inspect

    try:
        engine = create_sqlalchemy_engine(uri)
    except ModuleNotFoundError as error:
        module = str(error.name)
        raise TrackingError(
            f"The MLflow store at {shown_address(uri)} needs the database driver {module}. Install "
            f"it with `pip install {_DRIVER_PACKAGES.get(module, module)}`."
        ) from None
    try:
        with _connection(engine) as connection:
            revision = MigrationContext.configure(connection).get_current_revision()
            has_tables = inspect(connection).has_table("experiments")
            return revision if revision or has_tables else _NO_STORE
    finally:
        engine.dispose()


def _connection(engine: Any) -> Any:
    """Connect once, within a time limit. Drivers spell theirs differently, and some have none."""
    seconds = float(engine.url.query.get("connect_timeout", 0)) or _CONNECT_SECONDS
    connection: Future[Any] = Future()

    def attempt() -> None:
        try:
            connection.set_result(engine.connect())
        except Exception as error:
            connection.set_exception(error)

    thread = Thread(target=attempt, daemon=True)  # an executor's thread would delay the exit
    thread.start()
    thread.join(seconds)
    if not connection.done():
        raise TimeoutError(f"The database did not answer within {seconds:g} s.")
    return connection.result()


def _is_writable(file: Path) -> bool:
    """SQLite writes its log beside the file, so the folder counts too."""
    return os.access(file, os.W_OK) and os.access(file.resolve().parent, os.W_OK)


def _is_idle_wal(file: Path) -> bool:
    """Return whether the file uses a write-ahead log, and no process has it open."""
    if Path(f"{file.resolve()}-wal").exists():
        return False
    with file.open("rb") as stream:
        return stream.read(20)[18:] == b"\2\2"  # the header's two format versions


def _read_only_uri(file: Path, *, is_static: bool = False) -> str:
    """Return a tracking URI that cannot change `file`.

    To read a file that uses a write-ahead log, SQLite creates that log unless it is told that the
    file is static. The path is encoded twice, once for SQLite and once for SQLAlchemy, and keeps no
    slash, or MLflow would make a folder called "file:".
    """
    path = quote(quote(file.as_posix(), safe=""))
    return f"sqlite:///file:{path}?uri=true&mode=ro&immutable={int(is_static)}"


def _is_ours(file: Path) -> bool:
    """Return whether the store has both marks that `_create_file` leaves, and MLflow does not.

    Its name is no evidence, since people also give MLflow itself `mlruns/mlflow.db`.
    """
    with closing(sqlite3.connect(f"{file_uri(file)}?mode=ro", uri=True, timeout=60)) as db:
        query = "SELECT 1 FROM experiments WHERE artifact_location LIKE 'file:%/mlruns/artifacts/0'"
        return was_set_up(db) and db.execute(query).fetchone() is not None


def _has_default_name(file: Path) -> bool:
    return file.parts[-2:] == ("mlruns", "mlflow.db")


def _create_file(file: Path) -> None:
    """Build a default store aside, since one that is interrupted half-way never opens again.

    A file with another name is left for MLflow to create, but its folder is not: a path whose
    folder is missing is a slip, or names the old place of a store that was moved.
    """
    if file.parent == local_folder():
        file.parent.mkdir(exist_ok=True)
    if not file.parent.is_dir():
        raise TrackingError(
            f"Cannot create the MLflow store {file}, since its folder does not exist. Correct the "
            "tracking URI, or make the folder."
        )
    if not _has_default_name(file):
        return
    with _lock(file):
        remove_drafts(file)
        if not file.exists():
            with atomic(file) as draft:
                _write_empty_store(draft, artifact_root(sqlite_uri(file)))


def _write_empty_store(file: Path, artifacts: str | None) -> None:
    """Create MLflow's tables in memory, and copy them to `file`.

    On disk, each of the hundreds of statements in MLflow's migrations would wait for a flush.
    """
    name = f"file:svrbench-{uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(name, uri=True)) as memory:  # it lasts while this is open
        _open_and_release(f"sqlite:///{quote(name, safe=':')}?uri=true", artifacts)
        with closing(sqlite3.connect(file)) as db:
            memory.backup(db)
            start_log_if_local(db, file)


def _upgrade(file: Path) -> None:
    """Migrate svrbench's own store, and keep a copy of it as it was.

    A second copy is migrated and then written back in one transaction, so that an interruption
    leaves the store as it was.
    """
    from mlflow import __version__
    from mlflow.db import upgrade

    with _lock(file):
        if (
            _revision(sqlite_uri(file)) == _revisions()[0]
        ):  # another process held the lock, and did it
            return
        backup = file.with_name(f"{file.stem}-before-{__version__}{file.suffix}")
        with atomic(backup) as draft:
            _copy(file, draft)
        with TemporaryDirectory() as folder:
            _copy(backup, draft := Path(folder, file.name))
            upgrade.callback(sqlite_uri(draft))
            _copy(draft, file)
    _logger.warning(
        "Migrated %s for MLflow %s. The store as it was is in %s.", file, __version__, backup
    )


def _copy(source: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(source, timeout=60)) as old,
        closing(sqlite3.connect(target, timeout=60)) as new,
    ):
        old.backup(new)


def _lock(file: Path) -> FileLock:
    return FileLock(file.with_name(".mlflow.lock"))


def _open_and_release(uri: str, artifacts: str | None) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(uri, artifacts).engine.dispose()
