"""The gap against time, and time against tolerance, with a panel for each problem or data set."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from svrbench.arrays import Array
from svrbench.reporting.charts.style import (
    GREY,
    MOST_SERIES,
    grow,
    is_narrow,
    legend,
    series,
    shortened,
)
from svrbench.reporting.convergence import MeanTime, Study
from svrbench.reporting.document import Chart
from svrbench.reporting.solvers import Attempt

_MOST_PANELS, _COLUMNS = 9, 3
_PANEL_HEIGHT = 2.2  # inches
_MOST_MARKED = 30
_LARGEST_GAP = 1e3
_BELOW_TOL = 10_000  # an exact answer's gap of 1e-16 would squeeze all curves to the top
_LONGEST_BAR = 5  # as a factor; two timings can give an interval that would do the same

_Looks = Mapping[str, dict[str, Any]]


def of(study: Study, order: Sequence[str]) -> Iterator[Chart]:
    """Those that it has traces, or several tolerances, for. `order` gives the backends' looks."""
    backends = {name: series(order.index(name)) for name in study.backends[:MOST_SERIES]}
    if traced := study.traced():
        caption = (
            "The gap at each certificate that a backend asked for, on a clock that stands still "
            "while a certificate is computed. A line is one fit at the backend's tightest "
            "tolerance. The dashed line marks the tightest of all, and gaps over "
            f"{_BELOW_TOL:,} times smaller are drawn at that level."
        )
        caption += " Hollow marks are the answers at looser tolerances." * any(
            len(own) > 1 for problem in traced.values() for own in problem.values()
        )
        data, names = (shortened([key[part] for key in traced], 60) for part in (0, 1))
        titles = (f"{_title(one)}\n{_title(name)}" for one, name in zip(data, names, strict=True))
        panels = dict(zip(titles, traced.values(), strict=True))
        axes = "time, s", "relative duality gap"
        yield _chart("convergence", caption, panels, _traces, study, backends, axes)
    if times := study.times_by_tolerance():
        caption = (
            "The geometric mean time to a certified answer at each tolerance. A backend has no "
            "mark where it left any of the data set's problems uncertified."
        )
        means = (mean for lines in times.values() for line in lines.values() for mean in line)
        if widest := max(mean.factor or 0 for mean in means):
            cut = f", cut at a factor of {_LONGEST_BAR}" * (widest > _LONGEST_BAR)
            caption += f" Bars are 95% intervals from repeated timings{cut}."
        titled = dict(zip(map(_title, shortened(list(times), 60)), times.values(), strict=True))
        yield _chart("tolerance", caption, titled, _times, study, backends, ("tol", "time, s"))


def _title(text: str) -> str:
    return textwrap.fill(text, 30)


def _chart(
    name: str,
    caption: str,
    panels: Mapping[str, Mapping[str, Any]],
    plot: Callable[[Any, Mapping[str, Any], _Looks], None],
    study: Study,
    backends: _Looks,
    axis_labels: tuple[str, str],
) -> Chart:
    """A grid of log-log panels on the same scales, each of which `plot` fills."""
    shown = dict(islice(panels.items(), _MOST_PANELS))
    caption += f" {len(shown)} of {len(panels):,} panels are shown." * (len(panels) > len(shown))
    caption += f" The fastest {MOST_SERIES} are shown." * (len(study.backends) > MOST_SERIES)

    def draw(whole: Any) -> None:
        figure, narrow = whole.figure, is_narrow(whole)
        columns = 1 if narrow else min(len(shown), _COLUMNS)
        rows = math.ceil(len(shown) / columns)
        grow(whole, _PANEL_HEIGHT * rows)
        whole.remove()
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for place, (title, lines) in enumerate(shown.items()):
            axes = grid[place]
            axes.set(xscale="log", yscale="log")
            axes.set_title(title, fontsize="medium")
            plot(axes, lines, backends)
            if place + columns >= len(shown):
                axes.set_xlabel(axis_labels[0])
                axes.tick_params(labelbottom=True)
            if place % columns == 0:
                axes.set_ylabel(axis_labels[1])
        for axes in grid[len(shown) :]:
            axes.remove()
        _label_powers_of_ten(grid[0].xaxis, 3 if narrow or columns == _COLUMNS else 5)
        _label_powers_of_ten(grid[0].yaxis, 7)
        drawn = {backend for lines in shown.values() for backend in lines}
        for backend, look in backends.items():
            if backend in drawn:
                grid[0].plot([], [], label=backend, **look)
        legend(grid[0], below=True)

    return Chart(name, caption, draw, 0.7)


def _label_powers_of_ten(axis: Any, most: int) -> None:
    """Widen the axis until it has two of them, and label about `most` at the most."""
    first, last = axis.get_view_interval()
    low, high = sorted((first, last))
    if math.floor(math.log10(high)) <= math.ceil(math.log10(low)):
        ends = 10.0 ** math.floor(math.log10(low)), 10.0 ** math.ceil(math.log10(high))
        getattr(axis.axes, f"set_{axis.axis_name}lim")(ends if first < last else ends[::-1])
    axis.set_major_locator(LogLocator(numticks=most + 1))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def _traces(axes: Any, lines: Mapping[str, Sequence[Attempt]], backends: _Looks) -> None:
    tol = min(own[0].run.tol for own in lines.values())
    axes.axhline(tol, color=GREY, linestyle="--", linewidth=0.8)

    def plot(points: Array, look: Mapping[str, Any]) -> None:
        axes.plot(points[:, 0], np.clip(points[:, 1], tol / _BELOW_TOL, _LARGEST_GAP), **look)

    for backend, look in backends.items():
        if backend in lines:
            tightest, *looser = lines[backend]
            trace = np.array(tightest.result.trace)
            # The answer is mostly that of the last certificate, and needs no second mark.
            marked = [*range(len(trace) - 2), -1] if len(trace) <= _MOST_MARKED else [-1]
            plot(trace, look | {"markevery": marked})
            ends = [a.result.trace[-1] for a in looser if a.result.trace and a.time < np.inf]
            if ends:
                faint = {"marker": "", "linestyle": "-", "linewidth": 0.6, "alpha": 0.4}
                plot(np.array([trace[-1], *ends]), look | faint)
                plot(np.array(ends), look | {"linestyle": "", "fillstyle": "none"})


def _times(axes: Any, lines: Mapping[str, Sequence[MeanTime]], backends: _Looks) -> None:
    for backend, look in backends.items():
        if means := lines.get(backend):
            tols, seconds, factors = np.array([(m.tol, m.seconds, m.factor or 1) for m in means]).T
            factors = np.minimum(factors, _LONGEST_BAR)
            errors = seconds - seconds / factors, seconds * factors - seconds
            axes.errorbar(tols, seconds, errors, elinewidth=1, **look)
    axes.xaxis.set_inverted(True)  # so that the work grows to the right
