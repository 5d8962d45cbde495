"""The charts of one comparison."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svrbench.arrays import Array
from svrbench.evaluation.statistics import pareto_front
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.charts.style import COLOURS, GREY, MANY_POINTS, clipped, legend, series
from svrbench.reporting.document import Chart, number

_MOST_BARS = 15
_MOST_CELLS = 10  # on each side of the heat map


def of(comparison: Comparison) -> Iterator[Chart]:
    """Those that it has enough entries for."""
    score, bars = comparison.score, min(len(comparison.runs), _MOST_BARS)
    hidden = " Entries far worse than a constant are left out." * (not visible(comparison).all())
    spread = "with 95% intervals" if comparison.p_values is not None else "on one split"
    caption = f"The leading entries' {score}, {spread}.{hidden}"
    yield Chart("leaderboard", caption, partial(_leaderboard, comparison), 1.2 + 0.22 * bars)
    cells = _best_by_cell(comparison)
    if cells.size > 1:
        caption = f"The best {score} of each model and kernel. Brighter is better."
        draw = partial(_heat_map, comparison, cells)
        yield Chart("heat-map", caption, draw, 1.1 + 0.4 * len(cells))
    if np.count_nonzero(visible(comparison) & ~np.isnan(comparison.n_support)) > 1:
        caption = f"Accuracy against sparsity. No entry beats one on the front in both.{hidden}"
        yield Chart("sparsity", caption, partial(_sparsity, comparison))
    if sample := comparison.runs[0].results[0].sample:
        caption = f"{comparison.labels[0]}, on {len(sample)} of its test rows."
        yield Chart("predictions", caption, partial(_predictions, comparison))


def visible(comparison: Comparison) -> Any:
    """Which entries to draw: one at an R² of −30 would flatten all the others into a line."""
    merits, baseline = (
        comparison.sign * comparison.means,
        comparison.sign * comparison.baseline.mean(),
    )
    reach = max(abs(merits[0] - baseline), abs(baseline), 0.25)
    return ~(merits < np.minimum(merits[0], baseline) - reach)  # all, without a baseline


def _leaderboard(comparison: Comparison, axes: Any) -> None:
    places = np.flatnonzero(visible(comparison))[:_MOST_BARS]
    is_tested = comparison.p_values is not None
    margins = comparison.splits.margin(comparison.scores[places]) if is_tested else 0 * places
    tied = np.isin(places, comparison.tied)
    groups = [
        (tied, "the best, or not told from it" if is_tested else "one split", COLOURS[0], "o"),
        (~tied, "worse than the best", COLOURS[1], "s"),
    ]
    for chosen, name, colour, marker in groups:
        if chosen.any():
            means, errors = comparison.means[places[chosen]], margins[chosen]
            axes.errorbar(means, places[chosen], xerr=errors, fmt=marker, color=colour, label=name)
    if comparison.has_baseline:
        baseline = comparison.baseline.mean()
        axes.axvline(baseline, color=GREY, ls="--", label=comparison.baseline_name)
    axes.set_yticks(places, [clipped(comparison.labels[place]) for place in places])
    axes.set(xlabel=comparison.score, ylim=(len(places) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    axes.figure.legend(loc="outside upper right", ncols=3)


def _best_by_cell(comparison: Comparison) -> pd.DataFrame:
    names = {kind: [run.params[kind] for run in comparison.runs] for kind in ("model", "kernel")}
    entries = pd.DataFrame({**names, "score": comparison.means})
    cells = entries.pivot_table("score", "model", "kernel", aggfunc="first", sort=False)
    return cells.iloc[:_MOST_CELLS, :_MOST_CELLS]


def _heat_map(comparison: Comparison, cells: pd.DataFrame, axes: Any) -> None:
    merits: Array = comparison.sign * cells.to_numpy()
    lowest = (comparison.sign * comparison.means[visible(comparison)]).min()
    # The scale is never so narrow that a trifling difference goes from dark to bright.
    gain = abs(comparison.means[0] - np.nan_to_num(comparison.baseline.mean()))
    lowest = min(max(lowest, np.nanmin(merits)), np.nanmax(merits) - gain / 4)
    shades = np.clip((merits - lowest) / ((np.nanmax(merits) - lowest) or 1), 0, 1)
    axes.pcolormesh(shades, cmap="cividis", vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), value in np.ndenumerate(cells.to_numpy()):
        ink = "black" if shades[row, column] > 0.5 else "white"
        axes.text(column + 0.5, row + 0.5, number(value, 3), ha="center", va="center", color=ink)
    room = 72 // cells.shape[1]
    axes.set_xticks(
        np.arange(cells.shape[1]) + 0.5, [clipped(name, room) for name in cells.columns]
    )
    axes.set_yticks(np.arange(len(cells)) + 0.5, [clipped(name, 20) for name in cells.index])
    axes.invert_yaxis()
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _sparsity(comparison: Comparison, axes: Any) -> None:
    shown = np.flatnonzero(visible(comparison) & ~np.isnan(comparison.n_support))
    counts, means = comparison.n_support[shown], comparison.means[shown]
    models = np.array([comparison.runs[index].model.name for index in shown.tolist()])
    crowded = len(shown) > MANY_POINTS
    for index, model in enumerate(dict.fromkeys(models)):
        look = series(index) | {"linestyle": "", "alpha": 0.4 if crowded else 0.85}
        own = models == model
        axes.plot(counts[own], means[own], label=model, rasterized=crowded, **look)
    front = pareto_front(counts, comparison.sign * means)
    look = {"color": GREY, "marker": "o", "markersize": 9, "markerfacecolor": "none", "lw": 1}
    axes.step(counts[front], means[front], where="post", label="Pareto front", **look)
    axes.set(xlabel="support vectors", ylabel=comparison.score)
    legend(axes)


def _predictions(comparison: Comparison, axes: Any) -> None:
    actual, predicted = np.array(comparison.runs[0].results[0].sample).T
    ends = [actual.min(), actual.max()]
    axes.plot(ends, ends, color=GREY, linestyle="--", label="exact")
    axes.plot(actual, predicted, "o", color=COLOURS[0], markersize=4, alpha=0.7, label="test rows")
    target = clipped(comparison.runs[0].data.target, 30)
    axes.set(xlabel=f"actual {target}", ylabel=f"predicted {target}")
    axes.locator_params(nbins=6)
    legend(axes)
