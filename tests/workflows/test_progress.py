import errno
import io
import sys
from dataclasses import dataclass
from itertools import count
from threading import Event

import pytest

import svrbench
from commands import SMALL
from sample_plugins import Huber
from svrbench.workflows.progress import Progress


@pytest.fixture
def drawn(monkeypatch):
    """Give a function that reports a fit for each text, and returns the lines that were drawn."""

    def run(texts, *, terminal=True, notebook=False, shown=True, seconds_each=1.0):
        screen = io.StringIO()
        screen.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", screen)
        monkeypatch.setattr("svrbench.status_line.monotonic", lambda: now)
        monkeypatch.setattr("svrbench.status_line._TICK_SECONDS", 3_600)
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
        if not notebook:
            monkeypatch.delitem(sys.modules, "ipykernel")
        now, clock = 0, count(seconds_each, seconds_each)
        with (progress := Progress(len(texts))).shown(shown):
            for text in texts:
                now = next(clock)
                progress.fitted(text)
        return screen.getvalue().split("\r")[1:]

    return run


@pytest.mark.parametrize("notebook", [False, True])
def test_it_counts_the_fits_and_then_erases_itself(drawn, notebook):
    lines = drawn(["one", "two"], terminal=not notebook, notebook=notebook)
    assert [line.rstrip() for line in lines] == [
        "             0/2 0:00:00 working",
        "━━━━━━       1/2 0:00:01 one",
        "━━━━━━━━━━━━ 2/2 0:00:02 two",
        "",
        "",
    ]
    assert [len(line) for line in lines] == [79, 79, 79, 79, 0]


@pytest.mark.parametrize("options", [{"terminal": False}, {"shown": False}])
def test_it_is_not_drawn_into_a_pipe_or_unasked(drawn, options, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert drawn(["one"], **options) == []


def test_text_stays_text_and_fits_the_terminal(drawn):
    _, odd, wide, *_ = drawn(["[bold]:smile:\x1b[2J\n", "名" * 80])
    assert odd.rstrip().endswith(r"[bold]:smile:\x1b[2J\n")
    assert len(wide) + wide.count("名") == 79


def test_quick_fits_do_not_each_draw(drawn):
    assert len(drawn(["fit"] * 1000, seconds_each=0.001)) < 15


def test_a_closed_terminal_does_not_stop_the_fits(monkeypatch):
    attempts = []

    class Closed(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            attempts.append(text)
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(sys, "stderr", Closed())
    with (progress := Progress(1)).shown(True):
        progress.fitted("last")
    assert "1/1" in "".join(attempts)


def test_the_clock_runs_while_no_fit_ends(monkeypatch):
    an_hour_shown, now = Event(), 0

    class Screen(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "0/1 1:00:00" in text:
                an_hour_shown.set()

    monkeypatch.setattr(sys, "stderr", Screen())
    monkeypatch.setattr("svrbench.status_line.monotonic", lambda: now)
    with Progress(1).shown(True):
        now = 3_600
        assert an_hour_shown.wait(60)


def test_it_shows_the_gap_of_the_fit_that_has_run_longest():
    progress = Progress(9, at_most=True, headline=lambda: "best")
    for worker, name, gap in [(1, "old", 0.5), (2, "new", 0.9), (1, "old", 0.25)]:
        progress.gap(worker, name, gap)
    assert progress.text("T").endswith("0/≤9 T old: gap 2.5e-01")
    progress.gap(1, "old", None)
    assert progress.text("T").endswith("new: gap 9.0e-01")
    progress.gap(2, "new", None)
    assert progress.text("T").endswith("T best")


@dataclass(frozen=True)
class Fussy(Huber):
    name = "fussy"
    C: float = svrbench.param(10.0, above=5)


def test_only_real_fits_are_counted(monkeypatch):
    svrbench.sweep(**SMALL, params={"C": 1})
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    table = svrbench.sweep(**SMALL | {"models": ["l1", Fussy]}, params={"C": [1, 2]})
    assert sorted(table.status) == ["optimal", "optimal", "skipped", "skipped"]
    assert " 1/1 " in screen.getvalue().rstrip().split("\r")[-1]
