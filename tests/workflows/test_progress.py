import errno
import io
import sys
from itertools import count

import pytest

from svrbench.workflows.progress import progress_bar


@pytest.fixture
def drawn(monkeypatch):
    """Give a function that reports a fit for each text, and returns the lines that were drawn."""

    def run(texts, *, terminal=True, notebook=False, shown=True, seconds_each=1.0):
        screen = io.StringIO()
        screen.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", screen)
        monkeypatch.setattr("svrbench.workflows.progress.monotonic", lambda: now)
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
        if not notebook:
            monkeypatch.delitem(sys.modules, "ipykernel")
        now, clock = 0, count(seconds_each, seconds_each)
        with progress_bar(len(texts), shown) as advance:
            for text in texts:
                now = next(clock)
                advance(text)
        return screen.getvalue().split("\r")[1:]

    return run


@pytest.mark.parametrize("notebook", [False, True])
def test_it_counts_the_fits_and_then_erases_itself(drawn, notebook):
    lines = drawn(["one", "two"], terminal=not notebook, notebook=notebook)
    assert [line.rstrip() for line in lines] == [
        "             0/2 0:00:00 starting",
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
    with progress_bar(1, True) as advance:
        advance("last")
    assert "1/1" in attempts[1]
