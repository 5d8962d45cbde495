"""Let a sweep's runs be committed to SQLite without waiting for the disk, and nothing else.

A killed process still loses nothing. After a power cut the store is whole, but may lack the last
runs of an unfinished sweep, which the journal can write again. Nothing could bring back a logged
model or a caller's own runs, and these go through the same connections: MLflow has one pool for
each store in a process. So a connection is relaxed only while it is lent to a marked block.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from svrbench.write_ahead_log import has_log

_is_relaxed = ContextVar("is_relaxed", default=False)
_USUAL = "svrbench.synchronous"  # where a relaxed connection's own setting is kept


@contextmanager
def deferred_flushing(client: Any) -> Iterator[None]:
    """Relax what this thread commits in the block through `client`, whose store is SQLite."""
    from sqlalchemy import event

    engine = client._tracking_client.store.engine
    for name, listener in (("checkout", _relax), ("checkin", _restore)):
        if not event.contains(engine, name, listener):
            event.listen(engine, name, listener)
    token = _is_relaxed.set(True)
    try:
        yield
    finally:
        _is_relaxed.reset(token)


def flush(file: Path) -> None:
    """Put all that was committed on the disk, with a checkpoint of the write-ahead log."""
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA wal_checkpoint(FULL)")


def _relax(connection: sqlite3.Connection, record: Any, _proxy: Any) -> None:
    # Without a write-ahead log, a power cut could corrupt a relaxed store.
    if _is_relaxed.get() and has_log(connection):
        (record.info[_USUAL],) = connection.execute("PRAGMA synchronous").fetchone()
        connection.execute("PRAGMA synchronous = NORMAL")


def _restore(connection: sqlite3.Connection | None, record: Any) -> None:
    usual = record.info.pop(_USUAL, None)
    if connection is not None and usual is not None:
        connection.execute(f"PRAGMA synchronous = {usual}")
