"""The journal: every finished fit, on local disk, before anything else is done with it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from threading import Lock

from filelock import FileLock

from svrbench.errors import TrackingError
from svrbench.results import Result, Status

FORMAT = 1
_RESERVE_BYTES = 2**21  # room for the fits that are finishing when the disk fills


class Journal:
    """Results by key, in an append-only SQLite table. Threads and processes may share it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "journal.db"
        self._reserve = folder / ".journal.reserve"
        self._lock = Lock()
        with self._guarded():
            folder.mkdir(parents=True, exist_ok=True)
            # Changing the journal mode does not wait for other processes, so take turns.
            with FileLock(folder / ".journal.lock"):
                self._db = sqlite3.connect(
                    self._path, timeout=60, isolation_level=None, check_same_thread=False
                )
                if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                    raise TrackingError(f"{self._path} is from a newer svrbench. Upgrade svrbench.")
                self._db.executescript(f"""
                    PRAGMA journal_mode = WAL;
                    PRAGMA synchronous = NORMAL;
                    CREATE TABLE IF NOT EXISTS fits (key TEXT NOT NULL, result TEXT NOT NULL);
                    CREATE INDEX IF NOT EXISTS fits_by_key ON fits (key);
                    PRAGMA user_version = {FORMAT};
                """)
                if not self._reserve.exists() or self._reserve.stat().st_size < _RESERVE_BYTES:
                    self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros might compress

    def append(self, key: str, result: Result) -> None:
        """Record one fit. On a full disk it takes the reserve, and then ends the sweep."""
        insert = "INSERT INTO fits VALUES (?, ?)", (key, json.dumps(asdict(result)))
        with self._guarded():
            try:
                self._db.execute(*insert)
            except sqlite3.OperationalError as error:
                self._reserve.unlink(missing_ok=True)
                self._db.execute(*insert)
                raise TrackingError(
                    f"The disk of {self._path.parent} is full or failing ({error}), so the sweep "
                    "has stopped. Its finished fits are kept: make room, and run it again."
                ) from error

    def latest(self, key: str) -> Result | None:
        """The last result recorded under `key`."""
        with self._guarded():
            query = "SELECT result FROM fits WHERE key = ? ORDER BY rowid DESC LIMIT 1"
            row = self._db.execute(query, (key,)).fetchone()
        if row is None:
            return None
        fields = json.loads(row[0])
        fields.update(
            status=Status(fields["status"]), sample=tuple(map(tuple, fields["sample"])), trials=()
        )
        return Result(**fields)

    def close(self) -> None:
        """Release the file."""
        with self._guarded():
            self._db.close()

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
