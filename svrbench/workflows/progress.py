"""The progress bar of a sweep or a tuning."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from threading import Lock
from time import monotonic

from rich.cells import set_cell_size
from rich.console import Console
from rich.progress_bar import ProgressBar

from svrbench.messages import printable

Advance = Callable[[str], None]
"""Counts one fit, and shows a text."""

_BAR_WIDTH = 12
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(fits: int, shown: bool) -> Iterator[Advance]:
    """Give a function to call after each fit. The bar is drawn only on a terminal or notebook."""
    if shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        with closing(_ProgressLine(fits)) as line:
            yield line.advance
    else:
        yield lambda text: None


class _ProgressLine:
    """One line on standard error, which is redrawn after a carriage return.

    Terminals and notebooks both understand that. `rich.progress.Progress` needs ipywidgets in a
    notebook, and leaves a terminal without its cursor if the command is suspended or killed.
    """

    def __init__(self, fits: int) -> None:
        self._console = Console(stderr=True, force_jupyter=False, color_system=None)
        self._lock = Lock()  # each lane reports from its own thread
        self._fits, self._done = fits, 0
        self._began = self._drawn = monotonic()
        self._draw("starting")

    def advance(self, text: str) -> None:
        """Count one fit, and show `text` unless the line has only just been drawn."""
        with self._lock:
            self._done += 1
            if self._done == self._fits or monotonic() - self._drawn >= _REDRAW_SECONDS:
                self._draw(text)

    def close(self) -> None:
        """Erase the line."""
        with self._lock:
            self._overwrite("", end="\r")

    def _draw(self, text: str) -> None:
        self._drawn = monotonic()
        segments = self._console.render(ProgressBar(self._fits, self._done, _BAR_WIDTH))
        bar = "".join(segment.text for segment in segments)
        elapsed = timedelta(seconds=int(self._drawn - self._began))
        self._overwrite(f"{bar:{_BAR_WIDTH}} {self._done}/{self._fits} {elapsed} {printable(text)}")

    def _overwrite(self, line: str, end: str = "") -> None:
        fitted = set_cell_size(line, self._console.width - 1)  # a full line would wrap
        with suppress(OSError):  # a sweep in the background may outlive its terminal
            print(f"\r{fitted}{end}", end="", file=sys.stderr, flush=True)
