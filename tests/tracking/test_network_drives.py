"""On a network drive neither database has a write-ahead log. The drive is a mocked mount."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from commands import SMALL, client, mount, stored_runs
from posix_only import makes_links
from svrbench import TrackingError, report, sweep, write_ahead_log
from svrbench.tracking.database import _is_ours

DATABASES = [Path("mlruns/journal.db"), Path("mlruns/mlflow.db")]


def modes():
    found = []
    for file in DATABASES:
        with closing(sqlite3.connect(file)) as db:
            found += db.execute("PRAGMA journal_mode").fetchone()
    return found


def release_store():
    client()._tracking_client.store.engine.dispose()  # as at the end of the sweep's process


@pytest.mark.parametrize(
    ("mounts", "is_local"),
    [
        ([(".", "ext4")], True),
        ([(".", "NTFS")], True),
        ([(".", "ext4"), ("home", "nfs4")], False),
        ([("home", "smbfs"), (".", "apfs")], False),
        ([(".", "lustre"), ("home", "xfs")], True),
        ([("home", "ext4"), ("home", "cifs")], False),  # the later one hides the earlier
        ([(".", "ext4"), ("ho", "nfs")], True),
        ([(".", "fuse.unheard-of")], False),
        ([], False),  # as for a UNC path
    ],
)
def test_the_nearest_mount_decides(mounts, is_local, monkeypatch):
    mount(monkeypatch, *mounts)
    assert write_ahead_log.is_on_local_disk(Path("home/mlruns/journal.db")) is is_local


@makes_links
def test_a_link_to_a_network_drive_is_followed(monkeypatch):
    mount(monkeypatch, (".", "ext4"), ("drive", "nfs"))
    Path("drive").mkdir()
    Path("mlruns").symlink_to("drive", target_is_directory=True)
    assert not write_ahead_log.is_on_local_disk(DATABASES[0])


def test_what_is_made_on_a_network_drive_never_gets_a_log(monkeypatch):
    mount(monkeypatch, (".", "nfs4"))
    first = sweep(**SMALL)
    assert not [*Path("mlruns").glob("*-shm"), *Path("mlruns").glob("*-wal")]
    mount(monkeypatch, (".", "ext4"))  # as the file server itself sees it
    assert list(sweep(**SMALL).solve_time) == list(first.solve_time)
    assert modes() == ["delete", "delete"]
    assert _is_ours(DATABASES[1].absolute())


def test_what_is_moved_to_a_network_drive_keeps_even_the_records_in_its_log(monkeypatch):
    mount(monkeypatch, (".", "ext4"))
    first = sweep(**SMALL)
    assert modes() == ["wal", "wal"]
    client().set_tag(first.run_id[0], "note", "only in the log")
    copies = {file: file.read_bytes() for file in Path("mlruns").glob("*.db*")}
    assert b"only in the log" not in copies[DATABASES[1]]
    Path("drive/mlruns").mkdir(parents=True)
    monkeypatch.chdir("drive")
    for file, content in copies.items():
        file.write_bytes(content)

    mount(monkeypatch, (".", "nfs4"))
    second = sweep(**SMALL)
    assert (second.solve_time[0], second.run_id[0]) == (first.solve_time[0], first.run_id[0])
    assert stored_runs()[0].data.tags["note"] == "only in the log"
    assert modes() == ["delete", "delete"]
    assert _is_ours(DATABASES[1].absolute())


def test_a_log_that_another_program_uses_is_not_joined(monkeypatch):
    mount(monkeypatch, (".", "ext4"))
    sweep(**SMALL)
    release_store()
    mount(monkeypatch, (".", "nfs4"))
    monkeypatch.setattr(write_ahead_log, "_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(DATABASES[1])) as other:
        other.execute("SELECT * FROM runs").fetchall()
        with pytest.raises(TrackingError, match="another program has it open"):
            report()
    assert len(report().table) == 1


def test_a_store_with_another_name_keeps_its_owners_choice(monkeypatch):
    mount(monkeypatch, (".", "nfs4"))
    with closing(sqlite3.connect("team.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
    sweep(**SMALL, tracking_uri="sqlite:///team.db")
    with closing(sqlite3.connect("team.db")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
