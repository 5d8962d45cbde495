"""Give a SQLite file a write-ahead log only if it is on one of this machine's own disks.

The processes that use such a log share memory, so two machines that open it over a network can
corrupt the database. SQLite's rollback journal needs only file locks, but waits for the disk
several times in each commit, which takes longer than a small fit. So neither suits every disk.

A file that lacks the log is never given one later, since other machines may be using it.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil

from svrbench.errors import TrackingError

# Any other file system is taken to be shared, which at worst costs time.
_LOCAL_FILE_SYSTEMS = {
    *("bcachefs", "btrfs", "ecryptfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs"),
    *("apfs", "hfs", "ufs", "zfs"),
    *("exfat", "fat32", "fuseblk", "msdos", "ntfs", "ntfs3", "refs", "vfat"),
}
_APPLICATION_ID = int.from_bytes(b"svrb")  # in the header of a file that is denied the log
_WAIT_SECONDS = 20.0


def is_on_local_disk(file: Path) -> bool:
    """Return whether `file`, or what it links to, is on a file system that is known to be local."""
    file = file.resolve()
    # On Windows a network drive calls itself NTFS, and is left out of the shorter list.
    mounts = psutil.disk_partitions(all=os.name != "nt")
    kinds = {Path(mount.mountpoint): mount.fstype.lower() for mount in mounts}
    nearest = next((kinds[place] for place in (file, *file.parents) if place in kinds), None)
    return nearest in _LOCAL_FILE_SYSTEMS


def has_log(db: sqlite3.Connection) -> bool:
    """Return whether the database uses a write-ahead log."""
    return bool(db.execute("PRAGMA journal_mode").fetchone() == ("wal",))


def was_set_up(db: sqlite3.Connection) -> bool:
    """Return whether the database has the log, or this module's mark in place of it."""
    return has_log(db) or db.execute("PRAGMA application_id").fetchone() == (_APPLICATION_ID,)


def start_log_if_local(db: sqlite3.Connection, file: Path) -> None:
    """Set up the new database `db`, which is kept in `file`."""
    if is_on_local_disk(file):
        db.execute("PRAGMA journal_mode = WAL")
    else:
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")


def stop_log_unless_local(file: Path) -> None:
    """Fold any log into `file` for good, if that has been moved to a network drive or made there.

    Callers take turns, since two that change the mode at once would wait for each other.
    """
    if is_on_local_disk(file):
        return
    with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # which reads a log without shared memory
        try:
            if has_log(db):
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                db.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise TrackingError(
                f"{file} seems to be on a network drive, where it cannot be shared safely while "
                "it has a write-ahead log, and another program has it open. Close any sweep or "
                "MLflow server that uses it, and run this again: svrbench then converts the file."
            ) from None
