"""The progress line of a sweep or a tuning."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from threading import Lock

from rich.console import Console
from rich.progress_bar import ProgressBar

from svrbench.messages import printable
from svrbench.status_line import StatusLine, can_redraw
from svrbench.training.fit_progress import gap_text

_BAR_WIDTH = 12


class Progress:
    """Counts the fits that really run, and keeps the gaps of long ones. Any thread may call it.

    Parameters
    ----------
    fits
        How many are planned or, with `at_most`, an upper bound.
    headline
        Returns a text to show in place of the name of the latest fit, if it has one.
    """

    def __init__(
        self, fits: int, *, at_most: bool = False, headline: Callable[[], str] = str
    ) -> None:
        self._console = Console(stderr=True, force_jupyter=False, color_system=None)
        self._lock = Lock()
        self._fits, self._done, self._at_most = fits, 0, at_most
        self._headline, self._latest = headline, "working"
        self._gaps: dict[Hashable, str] = {}
        self._line: StatusLine | None = None

    @contextmanager
    def shown(self, is_wanted: bool) -> Iterator[None]:
        """Draw the line while the block runs, if there is a terminal or a notebook."""
        if is_wanted and can_redraw():
            with closing(StatusLine(self.text)) as self._line:
                yield
        else:
            yield

    def fitted(self, name: str) -> None:
        """Count a fit that has run."""
        with self._lock:
            self._done, self._latest = self._done + 1, name
        if self._line:
            self._line.redraw(at_once=self._done == self._fits)

    def spared(self) -> None:
        """Take a planned fit off the total, since it is skipped or was in the journal."""
        with self._lock:
            self._fits -= 1

    def gap(self, worker: Hashable, name: str, gap: float | None) -> None:
        """Keep the gap of the fit on `worker`. None means that the fit has ended."""
        with self._lock:
            if gap is None:
                self._gaps.pop(worker, None)
            else:
                self._gaps[worker] = gap_text(name, gap)

    def text(self, clock: str) -> str:
        """Return the line. Of several long fits, it names the one that has run longest."""
        with self._lock:
            done, fits = self._done, max(self._fits, self._done)
            text = next(iter(self._gaps.values()), self._headline() or self._latest)
            segments = self._console.render(ProgressBar(fits or 1, done, _BAR_WIDTH))
            bar = "".join(segment.text for segment in segments)
        return f"{bar:{_BAR_WIDTH}} {done}/{'≤' * self._at_most}{fits} {clock} {printable(text)}"
