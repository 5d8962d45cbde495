"""One look for all charts, which does not rest on colour alone, and their rendering."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from svrbench.reporting.document import Chart

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")
GREY = "#777777"
MOST_SERIES = len(COLOURS)
MANY_POINTS = 500  # beyond this, a scatter is drawn as an image

_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_WIDTH = 7.6  # inches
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
    "svg.hashsalt": "svrbench",
    "pdf.fonttype": 42,
}


def render(chart: Chart, file_format: str) -> bytes:
    """The chart as "svg" or "pdf"."""
    # A viewer's fonts have the glyphs that Matplotlib's own would warn about.
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings(action="ignore"):
        figure = Figure((_WIDTH, chart.height), layout="constrained")
        chart.draw(figure.add_subplot())
        content = io.BytesIO()
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(
            content,
            format=file_format,
            dpi=150,
            metadata=metadata if file_format == "svg" else None,
        )
    return content.getvalue()


def series(index: int) -> dict[str, Any]:
    """The colour, marker and dashes of one series."""
    return {
        "color": COLOURS[index % MOST_SERIES],
        "marker": _MARKERS[index % MOST_SERIES],
        "linestyle": _DASHES[index % len(_DASHES)],
        "markersize": 4.5,
    }


def legend(axes: Any) -> None:
    """Beside the plot, where it covers nothing."""
    handles, names = axes.get_legend_handles_labels()
    names = [textwrap.fill(clipped(name), 26) for name in names]
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1))


def logarithmic(axes: Any, side: str) -> None:
    """Give the "x" or "y" axis a log scale, with plain numbers at its ticks."""
    getattr(axes, f"set_{side}scale")("log")
    axis = getattr(axes, f"{side}axis")
    low, high = sorted(axis.get_view_interval())
    steps = (1, 2, 5) if high < 300 * low else (1,)
    axis.set_major_locator(LogLocator(10, steps, numticks=8))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def clipped(text: str, most: int = 48) -> str:
    """A label that leaves room for its plot."""
    return text if len(text) <= most else text[: most - 1] + "…"
