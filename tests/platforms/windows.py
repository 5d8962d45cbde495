"""Try svrbench on Windows Python under Wine. It ends with status 1 if any step fails.

    python tests/platforms/windows.py FOLDER [PYTEST ARGUMENTS]

FOLDER keeps the environment for the next run, and each step's output in `logs`. Arguments for
pytest replace `-m quick`. docs/platforms.md says what must be installed.
"""

import csv
import json
import math
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from foreign_environment import ROOT
from wine import LANGUAGES, Wine

# No legacy code page has all of these characters, and the space needs quotes in a command.
TARGET = "цена 価格 é"
TABLE = ["--data", "my table.csv", "--target", TARGET, "--model", "l1"]
NEVER_ENDS = """
import time
import svrbench

class Stuck(svrbench.Backend):
    name = "stuck"

    def warm_up(self):
        pass

    def solve(self, problem, *, tol, start=None):
        time.sleep(3600)

@svrbench.hookimpl
def svrbench_backends():
    return [Stuck]
"""


class Trial:
    """The steps that a user would take, in a folder with a space and an accent in its name."""

    def __init__(self, wine: Wine, folder: Path) -> None:
        self._wine, self._logs, self._work = wine, folder / "logs", folder / "my données"
        self._checkout = folder / "checkout"
        for old in self._logs, self._work, self._checkout:
            shutil.rmtree(old, ignore_errors=True)
            old.mkdir()
        _copy_checkout(self._checkout)
        self._log = self._logs / "start.txt"
        rows = (f"{i / 40 - 1},{(i / 40 - 1) ** 2}\n" for i in range(80))
        (self._work / "my table.csv").write_text(f"x,{TARGET}\n{''.join(rows)}", "utf-8")

    def passes(self, name: str, step: Callable[[], None]) -> bool:
        """Take one step, and print how it went."""
        self._log, began = self._logs / f"{name}.txt", time.monotonic()
        try:
            step()
        except Exception as error:
            print(f"FAILED  {name}: {error!r}. See {self._log}", flush=True)
            return False
        print(f"passed  {name} ({time.monotonic() - began:.0f} s)", flush=True)
        return True

    def sweep(self) -> None:
        """Every backend certifies its fit, and the printed command for a report works in cmd."""
        backends = "native,clarabel,ecos,osqp,scs,libsvm"
        flags = ["--kernel", "rbf", "--backend", backends, "--experiment", "my runs"]
        printed = self._run("svrbench", "sweep", *TABLE, *flags, "--out", "sweep.csv")
        rows = self._rows("sweep.csv")
        assert [row["status"] for row in rows] == ["optimal"] * 6, rows
        self._paste(printed, "Compare them:")
        assert "l1-rbf" in (self._work / "report.html").read_text("utf-8")

    def tune_and_predict(self) -> None:
        """A tuned model of y = x² is saved, and predicts new rows by the printed command."""
        flags = [
            "--kernel",
            "rbf",
            "--trials",
            "10",
            "--inner-folds",
            "2",
            "--experiment",
            "my runs",
        ]
        printed = self._run("svrbench", "tune", *TABLE, *flags, "--save", "my model.svr")
        (self._work / "NEW.csv").write_text("x\n-0.5\n0.1\n0.8\n", "utf-8")
        self._paste(printed, "Use it:")
        rows = self._rows("FILE.csv")
        assert len(rows) == 3, rows
        for row in rows:
            assert math.isclose(float(row["prediction"]), float(row["x"]) ** 2, abs_tol=0.1), row

    def redirect(self, code_page: str) -> None:
        """`sweep` writes UTF-8 to a pipe, and `report` the same UTF-8 to a pipe and to a file."""
        run = partial(self._run, code_page=code_page)
        assert run("python", "-c", "import sys; print(sys.stdout.encoding)").strip() == code_page
        flags = ["--kernel", "linear,rbf", "--backend", "native", "--folds", "3"]
        printed = run("svrbench", "sweep", *TABLE, *flags)
        assert TARGET in printed
        assert "R²" in printed
        piped = run("svrbench", "report")
        run("cmd", "/c", "svrbench report > report.txt")
        assert not piped.isascii()
        assert (self._work / "report.txt").read_bytes().decode() == piped

    def time_out(self) -> None:
        """A backend that never answers is stopped, and the next fit is made."""
        (self._work / "stuck.py").write_text(NEVER_ENDS, "utf-8")
        flags = ["--plugin", "stuck.py", "--kernel", "rbf", "--backend", "stuck,native"]
        flags += ["--timeout", "5", "--jobs", "1", "--experiment", "stuck", "--out", "stuck.json"]
        self._run("svrbench", "sweep", *TABLE, *flags)
        rows = json.loads((self._work / "stuck.json").read_text("utf-8"))
        statuses = {row["backend"]: row["status"] for row in rows}
        assert statuses == {"stuck": "timeout", "native": "optimal"}, statuses

    def share(self) -> None:
        """In a UNC folder, a sweep makes its store and `report` logs to it."""
        (folder := self._work / "shared").mkdir()
        there = "import os, sys; os.chdir(sys.argv.pop(1)); from svrbench import __main__"
        svrbench = partial(self._run, "python", "-c", there, self._wine.share(folder))
        svrbench(
            "sweep", "--data", "sinc", "--model", "l1", "--kernel", "rbf", "--backend", "native"
        )
        svrbench("report")
        assert list(folder.glob("mlruns/artifacts/*/artifacts/report.html"))

    def tests(self, arguments: list[str]) -> None:
        """The tests pass against the installed wheel, which -P puts before the checkout."""
        printed = self._run("python", "-P", "-m", "pytest", "-q", *arguments, folder=self._checkout)
        print(f"        {printed.splitlines()[-1]}")

    def _run(self, *command: str, code_page: str = "cp1252", folder: Path | None = None) -> str:
        done = self._wine.run(list(command), folder or self._work, code_page)
        with self._log.open("ab") as log:
            log.write(f"> {subprocess.list2cmdline(command)}\n".encode() + done.stdout)
        done.check_returncode()
        return done.stdout.decode(errors="replace")

    def _paste(self, printed: str, label: str) -> None:
        """Give cmd the command that was printed after `label`."""
        line = printed.partition(label)[2].splitlines()[0].strip()
        (self._work / "pasted.bat").write_text(line, "cp437")
        self._run("cmd", "/c", "pasted.bat")

    def _rows(self, name: str) -> list[dict[str, str]]:
        with (self._work / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def _copy_checkout(folder: Path) -> None:
    """Copy the files that git does not ignore, so that edits during a long run do not reach it."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def main(folder: Path, pytest_arguments: list[str]) -> bool:
    """Take every step, and return whether all passed."""
    wine = Wine(folder)
    wine.prepare()
    trial = Trial(wine, folder)
    steps = {"sweep": trial.sweep, "tune-and-predict": trial.tune_and_predict}
    steps |= {f"redirect-{page}": partial(trial.redirect, page) for page in LANGUAGES}
    steps |= {"time-out": trial.time_out, "share": trial.share}
    steps |= {"tests": partial(trial.tests, pytest_arguments)}
    outcomes = [trial.passes(name, step) for name, step in steps.items()]
    return all(outcomes)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["-m", "quick"]) else 1)
