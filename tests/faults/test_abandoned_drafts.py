"""A write clears the draft folders of killed writes, and nothing else."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from commands import call
from svrbench.files import writing

WRITE = """
import sys
from svrbench.files import writing
with writing(sys.argv[1]) as draft:
    draft.write_text("slow")
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def half_written(name):
    """Another process, which finishes writing `name` when the block ends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITE, name], **pipes) as process:
        assert process.stdout.readline()
        yield process


def write(name):
    with writing(name) as draft:
        draft.write_text("quick")


def hidden():
    return sorted(path.name for path in Path().glob(".*"))


def test_saving_a_model_clears_the_draft_of_a_killed_save():
    with half_written("model.svr") as process:
        process.kill()
    assert len(hidden()) == 1
    assert call("fit --data quadratic --save model.svr").exit_code == 0
    assert hidden() == []


@pytest.mark.parametrize("killed", ["out[1].csv", "other.csv"])
def test_a_write_clears_killed_drafts_and_spares_one_under_way(killed):
    with half_written("out[1].csv") as living:
        in_use = hidden()
        with half_written(killed) as process:
            process.kill()
        write("out[1].csv")
        assert hidden() == in_use
    assert (living.returncode, Path("out[1].csv").read_text(), hidden()) == (0, "slow", [])


def test_an_empty_draft_is_cleared_only_once_it_is_old_and_a_users_folder_never():
    new, old = Path(".svrbench-out.csv-aaaaaaaa"), Path(".svrbench-out.csv-bbbbbbbb")
    users = Path(".svrbench-my-settings")
    for folder in new, old, users:
        folder.mkdir()
    (users / "notes.txt").touch()
    for folder in old, users:
        os.utime(folder, (0, 0))
    write("out.csv")
    assert hidden() == [users.name, new.name]
