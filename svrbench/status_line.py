"""A line on standard error with a clock that keeps running."""

import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from threading import Event, Lock, Thread
from time import monotonic

from rich.cells import set_cell_size
from rich.console import Console

_TICK_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def can_redraw() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class StatusLine:
    """One line, which is redrawn after a carriage return until it is closed.

    Terminals and notebooks both understand that. `rich.progress.Progress` needs ipywidgets in a
    notebook, and leaves a terminal without its cursor if the command is suspended or killed.

    Parameters
    ----------
    compose
        Returns the line, given the time so far as text. It is called from several threads.
    """

    def __init__(self, compose: Callable[[str], str]) -> None:
        self._console = Console(stderr=True, force_jupyter=False, color_system=None)
        self._compose = compose
        self._lock, self._closed = Lock(), Event()
        self._began = self._drawn = monotonic()
        self.redraw(at_once=True)
        Thread(target=self._tick, daemon=True).start()

    def redraw(self, *, at_once: bool = False) -> None:
        """Draw the line again: `at_once`, or else unless it has only just been drawn."""
        with self._lock:
            is_due = at_once or monotonic() - self._drawn >= _REDRAW_SECONDS
            if is_due and not self._closed.is_set():
                self._drawn = monotonic()
                clock = timedelta(seconds=int(self._drawn - self._began))
                self._overwrite(self._compose(str(clock)))

    def close(self) -> None:
        """Erase the line."""
        with self._lock:
            self._closed.set()
            self._overwrite("", end="\r")

    def _tick(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            self.redraw()

    def _overwrite(self, line: str, end: str = "") -> None:
        fitted = set_cell_size(line, self._console.width - 1)  # a full line would wrap
        with suppress(OSError):  # a sweep in the background may outlive its terminal
            print(f"\r{fitted}{end}", end="", file=sys.stderr, flush=True)
