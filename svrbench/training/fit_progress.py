"""Show the clock and the duality gap of a fit that runs in this process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from time import monotonic

from svrbench.messages import note, printable
from svrbench.status_line import StatusLine, can_redraw


def gap_text(name: str, gap: float) -> str:
    """As in "l1-rbf-native: gap 3.2e-04"."""
    return f"{name}: gap {gap:.1e}"


@contextmanager
def fit_progress(name: str, *, shown: bool, in_logs: bool = False) -> Iterator[None]:
    """Keep a line about the fit `name` on a terminal or notebook, while the block runs.

    With `in_logs`, any other standard error gets a plain line whenever the gap has halved.
    """
    if not shown or not (in_logs or can_redraw()):
        yield
        return
    from svrbench.dual.gap_watch import watching_gap  # it loads Numba

    text, began, logged = f"fitting {name}", monotonic(), float("inf")

    def show(gap: float) -> None:
        nonlocal text
        text = gap_text(name, gap)

    def log(gap: float) -> None:
        nonlocal logged
        if gap < logged / 2:
            logged = gap
            note(f"{timedelta(seconds=int(monotonic() - began))} {gap_text(name, gap)}")

    if can_redraw():
        with closing(StatusLine(lambda clock: f"{clock} {printable(text)}")), watching_gap(show):
            yield
    else:
        with watching_gap(log):
            yield
