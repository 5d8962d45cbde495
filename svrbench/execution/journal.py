"""The journal: every finished fit, on disk, before anything else is done with it.

It is a SQLite table, `fits`, with a `key` and a `result` in JSON. Format 2 adds a `checksum` of the
two, which is NULL in the records that were written in format 1, and the test rows'
`predicted` values, as little-endian float64 in base64. Format 3 adds any learned `widths`.
Format 4 adds any `trace`, and its `solve_time` includes the shared parts of the Gram matrix. Each
timing of a fit is a record of its own.
"""

import json
import os
import sqlite3
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
from filelock import FileLock
from xxhash import xxh3_64_digest

from svrbench.errors import TrackingError
from svrbench.evaluation.results import Result, Status
from svrbench.write_ahead_log import has_log, start_log_if_local, stop_log_unless_local

FORMAT = 4
_RESERVE_BYTES = 2**21  # room for the fits that are finishing when the disk fills
_INSERT = "INSERT INTO fits VALUES (?, CAST(? AS TEXT), ?)"
_LATEST = """
    SELECT CAST(result AS BLOB), CAST(checksum AS BLOB) FROM fits
    WHERE key = ? ORDER BY rowid DESC LIMIT 1
"""


class Journal:
    """Results by key, in an append-only SQLite table. Threads and processes may share it.

    If its file is deleted while it is open, it is written anew with every result that this object
    has stored or returned, so the fits of the sweep in hand are still there for the next one.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / "journal.db"
        self._reserve = folder / ".journal.reserve"
        self._lock = Lock()
        self._used_keys: set[str] = set()
        with self._guarded():
            folder.mkdir(parents=True, exist_ok=True)
            self._open()

    def append(self, key: str, result: Result) -> None:
        """Record one fit. On a full disk it takes the reserve, and then ends the sweep."""
        record = _record(result)
        row = key, record, _checksum(key, record)
        with self._guarded():
            # While the folder stands, it may be half deleted, so a missing file waits for `close`.
            if not self._path.parent.exists():
                self._restore()
            self._used_keys.add(key)
            try:
                self._insert(row)
            except sqlite3.OperationalError as error:
                self._reserve.unlink(missing_ok=True)
                self._db.execute(_INSERT, row)
                raise TrackingError(
                    f"The disk of {self._path.parent} is full or failing ({error}), so the sweep "
                    "has stopped. Its finished fits are kept: make room, and run it again."
                ) from error

    def latest(self, key: str) -> Result | None:
        """The last result recorded under `key`, or None if there is none or it is damaged."""
        with self._guarded():
            if (record := self._intact_record(key)) is None:
                return None
            self._used_keys.add(key)
        try:
            return _parse(record)
        except (ValueError, KeyError, TypeError):  # damage in format 1, which has no checksum
            return None

    def close(self) -> None:
        """Release the file, after writing it anew if it was deleted."""
        with self._guarded():
            try:
                if not (self._path.exists() and os.path.samestat(self._path.stat(), self._opened)):
                    self._restore()
            finally:
                self._db.close()

    def _insert(self, row: tuple[str, bytes, bytes]) -> None:
        try:
            self._db.execute(_INSERT, row)
        except sqlite3.OperationalError as error:
            # Without a write-ahead log, SQLite refuses to write to a file that has been deleted.
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_DBMOVED:
                raise
            self._restore()
            self._db.execute(_INSERT, row)

    def _open(self) -> None:
        # Changing the journal mode does not wait for other processes, so take turns.
        with FileLock(self._path.with_name(".journal.lock")):
            if self._path.exists():
                stop_log_unless_local(self._path)
            else:  # a sweep may still use those of a deleted journal
                for side_file in "-wal", "-shm":
                    Path(f"{self._path}{side_file}").unlink(missing_ok=True)
            self._db = sqlite3.connect(
                self._path, timeout=60, isolation_level=None, check_same_thread=False
            )
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise TrackingError(f"{self._path} is from a newer svrbench. Upgrade svrbench.")
            if version == 0:
                start_log_if_local(self._db, self._path)
            if has_log(self._db):  # only then is it safe not to wait for the disk
                self._db.execute("PRAGMA synchronous = NORMAL")
            if version < 2:
                self._db.executescript("""
                    BEGIN IMMEDIATE;
                    CREATE TABLE IF NOT EXISTS fits (key TEXT NOT NULL, result TEXT NOT NULL);
                    CREATE INDEX IF NOT EXISTS fits_by_key ON fits (key);
                    ALTER TABLE fits ADD COLUMN checksum BLOB;
                    PRAGMA user_version = 2;
                    COMMIT;
                """)
            if version < FORMAT:
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
            self._opened = self._path.stat()
            if not self._reserve.exists() or self._reserve.stat().st_size < _RESERVE_BYTES:
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros might compress

    def _intact_record(self, key: str) -> bytes | None:
        try:
            record, checksum = self._db.execute(_LATEST, (key,)).fetchone() or (None, None)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                return None  # the damage is in SQLite's own framing of the record
            raise
        return record if record and checksum in (None, _checksum(key, record)) else None

    def _restore(self) -> None:
        """Copy the used records from the deleted file, which is still open, into a new one."""
        if not self._path.parent.parent.exists():
            return  # the working folder was moved or deleted, and is not ours to make again
        records = {key: record for key in self._used_keys if (record := self._intact_record(key))}
        self._db.close()
        self._path.parent.mkdir(exist_ok=True)
        self._open()
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            rows = ((key, record, _checksum(key, record)) for key, record in records.items())
            self._db.executemany(_INSERT, rows)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error) as error:
            raise TrackingError(
                f"Cannot use the journal {self._path}: {error}. Work in a folder that you can "
                "write to and that has room; if the file is damaged, move it away."
            ) from error


def _checksum(key: str, record: bytes) -> bytes:
    """Hash a record with its key, so that a damaged index cannot pass off another fit's result."""
    return xxh3_64_digest(key.encode() + b"\0" + record)


def _record(result: Result) -> bytes:
    fields = dict(vars(result))
    del fields["remainder"], fields["timings"]
    fields["figures"] = fields.pop("metrics")
    if result.predicted is not None:
        fields["predicted"] = b64encode(result.predicted.astype("<f8").tobytes()).decode()
    return json.dumps(fields).encode()


def _parse(record: bytes) -> Result:
    fields = json.loads(record.decode())
    fields.update(
        status=Status(fields["status"]), sample=tuple(map(tuple, fields["sample"])), trials=()
    )
    fields["metrics"] = fields.pop("figures")
    if fields.get("predicted") is not None:
        fields["predicted"] = np.frombuffer(b64decode(fields["predicted"]), "<f8")
    if fields.get("trace") is not None:
        fields["trace"] = tuple(map(tuple, fields["trace"]))
    return Result(**fields)
