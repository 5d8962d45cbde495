"""One look for all charts, which does not rest on colour alone, and their rendering."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from svrbench.evaluation.run import Run
from svrbench.reporting.document import Chart

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")
GREY = "#777777"
MOST_SERIES = len(COLOURS)
MANY_POINTS = 500  # beyond this, a scatter is drawn as an image

_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_WIDTH, _NARROW_WIDTH, _LINE = 7.6, 3.7, 0.15  # inches
_LONGEST_LABEL = 88
_SETTINGS = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "text.parse_math": False,  # a "$" in a user's name is not a formula
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def render(chart: Chart, file_format: str, *, narrow: bool = False) -> bytes:
    """The chart as "svg" or "pdf". A `narrow` one is laid out for a phone."""
    # Both layouts may stand in one page, where a hidden one must not define the other's ids.
    settings = _SETTINGS | {"svg.hashsalt": f"svrbench {narrow}"}
    # A viewer's fonts have the glyphs that Matplotlib's own would warn about.
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings(action="ignore"):
        figure = Figure((_NARROW_WIDTH if narrow else _WIDTH, chart.height), layout="constrained")
        chart.draw(figure.add_subplot())
        for axes in figure.axes:
            if narrow and isinstance(axes.xaxis.get_major_locator(), MaxNLocator):
                axes.locator_params(axis="x", nbins=3)
            _wrap_labels(axes)
        content = io.BytesIO()
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(
            content,
            format=file_format,
            dpi=150,
            metadata=metadata if file_format == "svg" else None,
        )
    return content.getvalue()


def is_narrow(axes: Any) -> bool:
    """Whether the chart is being laid out for a phone."""
    return bool(axes.figure.get_figwidth() < _WIDTH)


def grow(axes: Any, inches: float) -> None:
    """Make the chart taller."""
    axes.figure.set_figheight(axes.figure.get_figheight() + inches)


def _wrap_labels(axes: Any) -> None:
    """Break long labels into lines, and make room for those of named rows."""
    room = 20 if is_narrow(axes) else 44
    axes.set_xlabel(textwrap.fill(axes.get_xlabel(), room + 6))
    axes.set_ylabel(textwrap.fill(axes.get_ylabel(), 32))
    if isinstance(axes.yaxis.get_major_locator(), FixedLocator):
        names = [textwrap.wrap(label.get_text(), room) for label in axes.get_yticklabels()]
        axes.set_yticks(axes.get_yticks(), ["\n".join(lines) for lines in names])
        rows = abs(np.subtract(*axes.get_ylim()))
        needed = rows * (_LINE * max(map(len, names), default=1) + 0.05) + 1.2
        grow(axes, max(needed - axes.figure.get_figheight(), 0))


def series(index: int) -> dict[str, Any]:
    """The colour, marker and dashes of one series. No two of the first 49 look alike."""
    return {
        "color": COLOURS[index % MOST_SERIES],
        "marker": _MARKERS[(index + index // MOST_SERIES) % MOST_SERIES],
        "linestyle": _DASHES[index % len(_DASHES)],
        "markersize": 4.5,
    }


@dataclass(frozen=True)
class Palette:
    """Looks that follow from names, and so mean the same in every chart of a report."""

    models: Sequence[str]
    kernels: Sequence[str]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        """The palette for these runs."""
        return cls(sorted({r.model.name for r in runs}), sorted({r.kernel.name for r in runs}))

    def model(self, name: str) -> dict[str, Any]:
        """A model's look."""
        return series(self.models.index(name))

    def family(self, run: Run, variant: int = 0) -> dict[str, Any]:
        """The colour of a run's model, with the marker and dashes of its kernel."""
        look = series(self.kernels.index(run.kernel.name) + variant * len(self.kernels))
        return look | {"color": self.model(run.model.name)["color"]}


def legend(axes: Any, *, below: bool = False) -> None:
    """Beside the plot or under it, where it covers nothing. The chart grows to hold it."""
    handles, names = axes.get_legend_handles_labels()
    if not names:
        return
    if not (below or is_narrow(axes)):
        names = [textwrap.fill(name, 30) for name in shortened(names)]
        lines = sum(name.count("\n") + 1.4 for name in names)
        grow(axes, max(_LINE * lines + 0.7 - axes.figure.get_figheight(), 0))
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1))
        return
    room = 42 if is_narrow(axes) else 100
    names = [textwrap.fill(name, room - 4) for name in shortened(names)]
    columns = min(max(room // (max(map(len, names)) + 8), 1), len(names))
    grow(axes, _LINE * sum(name.count("\n") + 1.4 for name in names) / columns)
    axes.figure.legend(handles, names, loc="outside lower center", ncols=columns)


def logarithmic(axes: Any, side: str) -> None:
    """Give the "x" or "y" axis a log scale, with plain numbers at its ticks."""
    getattr(axes, f"set_{side}scale")("log")
    axis = getattr(axes, f"{side}axis")
    low, high = sorted(axis.get_view_interval())
    is_short = side == "x" and is_narrow(axes)
    steps = (1, 2, 5) if high < (20 if is_short else 300) * low else (1,)
    axis.set_major_locator(LogLocator(10, steps, numticks=4 if is_short else 8))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def clipped(text: str, most: int = _LONGEST_LABEL) -> str:
    """A label that leaves room for its plot. It keeps both ends, where names mostly differ."""
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def shortened(labels: Sequence[str], most: int = _LONGEST_LABEL) -> list[str]:
    """The labels clipped, but never so that two become the same.

    Those that would are shown from near their first difference, and numbered if that is not enough.
    """
    alike: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        alike.setdefault(clipped(label, most), []).append(label)
    found: dict[str, str] = {}
    for short, own in alike.items():
        shared = takewhile(lambda marks: len(set(marks)) == 1, zip(*own, strict=False))
        start = max(len(list(shared)) - most // 4, most // 3)
        parts = [
            f"{text[: most // 3]}…{clipped(text[start:], most - most // 3 - 1)}" for text in own
        ]
        if len(set(parts)) < len(own):
            parts = [f"{clipped(part, most - 4)} ({place})" for place, part in enumerate(parts, 1)]
        found |= dict(zip(own, parts if len(own) > 1 else [short], strict=True))
    return [found[label] for label in labels]
