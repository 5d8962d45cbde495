"""Follow a page of the manual as its reader would, in the current folder.

A block with a title, as in ```toml title="spec.toml", is saved under that name. A `python` block is
run. In a `console` block each line after "$ " is a command, and what follows it must be what the
command prints, except that numbers and spacing may differ and "..." stands for any text. A command
must fail just if "Error:" is shown. Other blocks, such as `sh`, are not run.
"""

import doctest
import re
import runpy
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from commands import call

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL = ROOT / "docs/guides/your-own-plugin.md"  # it installs packages: see follow_tutorial.py

_BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.S | re.M)
_NUMBER = re.compile(r"((?<!\w)[-−+])?\d[\d,]*(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Block:
    language: str
    title: str
    text: str


def blocks(page):
    return [Block(*found) for found in _BLOCK.findall(page.read_text("utf-8"))]


def follow(page, run=None):
    """Run the page's examples in order, beside the sample tables.

    `run` stands in for `_run`, which knows only `svrbench`, `python` and `cat`.
    """
    runpy.run_path(str(ROOT / "examples/sample_tables.py"), run_name="__main__")
    names = {"__name__": "__main__"}
    for block in blocks(page):
        if block.title:
            Path(block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            exec(block.text, names)
        elif block.language == "console":
            for step in re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.M)[1:]:
                _check(*step.split("\n", 1), run or _run)


def _check(line, shown, run):
    has_failed, printed = run(line)
    assert has_failed == ("Error:" in shown), f"$ {line}\n{printed}"
    assert not shown.strip() or matches(shown, printed), f"$ {line}\n{printed}"


def matches(shown, printed):
    """Whether the output that a page shows is that which was printed."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    want, got = (_NUMBER.sub("0", text).replace("\\", "/") for text in (shown, printed))
    return doctest.OutputChecker().check_output(want, got, flags)


def _run(line):
    """Whether the command failed, and what it printed."""
    line, _, redirection = line.partition(" > ")
    program, *arguments = shlex.split(line, comments=True)
    if program == "cat":
        return False, Path(*arguments).read_text("utf-8-sig")
    if program == "python":
        arguments = [ROOT / a if a.startswith("examples/") else a for a in arguments]
        command = [sys.executable, "-X", "utf8", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        return done.returncode != 0, done.stdout + done.stderr
    assert program == "svrbench", line
    result = call("", *arguments)
    if redirection:
        Path(redirection.split()[0]).write_text(result.stdout, "utf-8")
    return result.exit_code != 0, result.stderr if redirection else result.output
