"""A damaged record costs one fit, and a deleted journal none."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from commands import SMALL, mount
from posix_only import moves_open_files
from svrbench import sweep
from svrbench.evaluation.results import Result, Status
from svrbench.execution.journal import Journal
from svrbench.workflows.run_logger import RunLogger

RESULT = Result(Status.OPTIMAL, metrics={"r2": 0.75}, sample=((1.0, 2.0),))
DAMAGE = [
    (rb'"figures":', rb'"figures";'),
    (rb"figures", b"fig\xffres"),
    (rb'"status"', rb'"statux"'),
    (rb"optimal", rb"optimax"),
    (rb'"tube": 0', rb'"tuba": 0'),
    (rb'"predicted": ".{12}', rb'"predicted": "AAAAAAAAAAAA'),
]


def damage(rowid, old, new):
    with closing(sqlite3.connect("mlruns/journal.db")) as db, db:
        query = "SELECT CAST(result AS BLOB) FROM fits WHERE rowid = ?"
        record, count = re.subn(old, lambda _: new, db.execute(query, [rowid]).fetchone()[0])
        assert count == 1
        db.execute("UPDATE fits SET result = CAST(? AS TEXT) WHERE rowid = ?", [record, rowid])


def test_only_the_fits_with_a_damaged_record_are_done_again():
    grid = SMALL | {"params": {"C": f"log:1:10:{len(DAMAGE) + 1}"}}
    first = sweep(**grid)
    for rowid, change in enumerate(DAMAGE, start=1):
        damage(rowid, *change)
    second = sweep(**grid)
    pd.testing.assert_series_equal(second.r2, first.r2)
    assert list(second.solve_time == first.solve_time) == [False] * len(DAMAGE) + [True]


def test_no_damaged_byte_of_a_record_gives_another_result():
    with closing(Journal(Path("whole"))) as journal:
        journal.append("key", RESULT)
    content = Path("whole/journal.db").read_bytes()
    start = content.index(b'key{"status"')
    end = content.index(b"0.75}}", start) + 6
    for position in range(start - 8, end + 8):  # with SQLite's framing and what follows the JSON
        changed = bytearray(content)
        changed[position] ^= 1
        Path("whole/journal.db").write_bytes(changed)
        with closing(Journal(Path("whole"))) as journal:
            assert journal.latest("key") in (None, RESULT), position


@pytest.mark.parametrize("change", DAMAGE[:4], ids=["JSON", "UTF-8", "key", "status"])
def test_a_journal_of_format_1_is_read_but_for_its_damaged_record(change):
    record = '{"status": "optimal", "figures": {"r2": 0.75}, "sample": [[1.0, 2.0]]}'
    Path("mlruns").mkdir()
    with closing(sqlite3.connect("mlruns/journal.db")) as db, db:
        db.execute("CREATE TABLE fits (key TEXT NOT NULL, result TEXT NOT NULL)")
        db.execute("PRAGMA user_version = 1")
        db.executemany("INSERT INTO fits VALUES (?, ?)", [("damaged", record), ("whole", record)])
    damage(1, *change)
    with closing(Journal(Path("mlruns"))) as journal:
        assert (journal.latest("damaged"), journal.latest("whole")) == (None, RESULT)
        journal.append("damaged", RESULT)
        assert journal.latest("damaged") == RESULT


@pytest.mark.parametrize(
    "delete",
    [
        lambda: shutil.rmtree("mlruns"),
        lambda: Path("mlruns").rename("moved"),
        lambda: Path("mlruns/journal.db").unlink(),
    ],
    ids=["folder deleted", "folder moved", "file deleted"],
)
@pytest.mark.parametrize("file_system", ["ext4", "nfs"])
@moves_open_files
def test_sweeps_whose_journal_is_deleted_write_their_own_fits_anew(
    delete, file_system, monkeypatch
):
    mount(monkeypatch, (".", file_system))
    folder = Path("mlruns").absolute()
    with closing(Journal(folder)) as earlier:
        earlier.append("reused", RESULT)
        earlier.append("unrelated", RESULT)
    with closing(Journal(folder)) as other, closing(Journal(folder)) as journal:
        other.append("other", RESULT)
        journal.latest("reused")
        journal.append("before", RESULT)
        delete()
        journal.append("after", RESULT)
    with closing(Journal(folder)) as later:
        keys = ["reused", "before", "after", "other", "unrelated"]
        assert [later.latest(key) for key in keys] == [RESULT] * 4 + [None]


@pytest.mark.filterwarnings("ignore::UserWarning")
@moves_open_files
def test_the_fits_are_still_reused_after_mlruns_is_deleted_during_a_sweep(monkeypatch):
    grid, add = SMALL | {"params": {"C": [1, 2, 3]}}, RunLogger.add

    def add_and_delete(*arguments):
        add(*arguments)
        if not Path("deleted").exists():
            Path("mlruns").rename("deleted")  # at one stroke, since a worker may be writing there

    with monkeypatch.context() as patch:
        patch.setattr(RunLogger, "add", add_and_delete)
        first = sweep(**grid)
    assert list(sweep(**grid).solve_time) == list(first.solve_time)
