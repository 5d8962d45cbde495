"""The charts of one comparison."""

import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from svrbench.arrays import Array
from svrbench.evaluation.statistics import pareto_front
from svrbench.evaluation.verdict import Mark
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.charts.style import (
    COLOURS,
    GREY,
    MANY_POINTS,
    Palette,
    clipped,
    grow,
    is_narrow,
    legend,
    shortened,
)
from svrbench.reporting.document import Chart, number

_MOST_BARS = 15
_MOST_CELLS = 10  # on each side of the heat map
_MOST_NAMED_POINTS = 10


def of(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Those that it has enough entries for."""
    score, bars = comparison.score, min(len(comparison.runs), _MOST_BARS)
    hidden = " Entries far worse than a constant are left out." * (not visible(comparison).all())
    caption = f"The leading entries' {score} on {comparison.data}."
    if comparison.is_judged:
        caption += (
            " A bar shows how far the entry may be behind the best, and reaches the solid line "
            "only if it is level with the best."
        )
    yield Chart("leaderboard", caption + hidden, partial(_leaderboard, comparison), 1 + 0.22 * bars)
    for is_tuned, kind in (True, "tuned"), (False, "untuned"):
        cells = _best_by_cell(comparison, is_tuned=is_tuned)
        if cells.size > 1:
            caption = (
                f"The best {kind} {score} of each model and kernel on {comparison.data}. Brighter "
                "is better."
            )
            draw = partial(_heat_map, comparison, cells)
            yield Chart("heat-map", caption, draw, 1.1 + 0.4 * len(cells))
    if np.count_nonzero(visible(comparison) & ~np.isnan(comparison.n_support)) > 1:
        caption = (
            f"Accuracy against sparsity on {comparison.data}. No entry beats one on the front in "
            f"both. The numbers are places in the ranking.{hidden}"
        )
        yield Chart("sparsity", caption, partial(_sparsity, comparison, palette))
    if sample := comparison.runs[0].results[0].sample:
        caption = f"{comparison.labels[0]}, on {len(sample)} test rows of {comparison.data}."
        yield Chart("predictions", caption, partial(_predictions, comparison))


def visible(comparison: Comparison) -> Any:
    """Which entries to draw: one at an R² of −30 would flatten all the others into a line."""
    signed_scores, constant_score = (
        comparison.sign * comparison.means,
        comparison.sign * comparison.constant_score,
    )
    reach = max(abs(signed_scores[0] - constant_score), abs(constant_score), 0.25)
    return ~(
        signed_scores < np.minimum(signed_scores[0], constant_score) - reach
    )  # all, without that score


def _numbered(comparison: Comparison, places: list[int]) -> list[str]:
    """The entries' labels, each after its place in the ranking."""
    names = shortened([comparison.labels[place] for place in places])
    return [f"{place + 1}. {name}" for place, name in zip(places, names, strict=True)]


def _leaderboard(comparison: Comparison, axes: Any) -> None:
    places, verdict = np.flatnonzero(visible(comparison))[:_MOST_BARS], comparison.verdict
    marks = [comparison.mark(at) if comparison.is_judged else Mark.UNTESTED for at in places]
    looks: dict[Mark, dict[str, Any]] = {
        Mark.LEVEL: {"label": "level with the best", "color": "black", "marker": "o"},
        Mark.WORSE: {"label": "worse than the best", "color": GREY, "marker": "s", "mfc": "white"},
        Mark.UNDECIDED: {"label": "undecided", "color": GREY, "marker": "d"},
        Mark.UNTESTED: {"label": "no verdict", "color": GREY, "marker": "x"},
    }
    for mark, look in looks.items():
        if rows := [row for row, own in enumerate(marks) if own is mark]:
            axes.plot(comparison.means[places[rows]], rows, linestyle="", zorder=3, **look)
    if verdict and comparison.is_judged:
        sign, best = comparison.sign, comparison.means[verdict.leader]
        ends = (best - sign * bound[places] for bound in (verdict.least, verdict.most))
        colours = [looks[mark]["color"] for mark in marks]
        axes.hlines(range(len(places)), *ends, colors=colours, linewidth=1.2)
        axes.axvline(best, color="black", linewidth=0.8)
    # The constant would squeeze entries that are all far better than it into one place.
    low, high = axes.get_xlim()
    if 2 * low - high < comparison.constant_score < 2 * high - low or len(places) == 1:
        axes.axvline(comparison.constant_score, color=GREY, ls="--", label=comparison.constant_name)
    axes.set_yticks(range(len(places)), _numbered(comparison, places.tolist()))
    axes.set(xlabel=comparison.score, ylim=(len(places) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    legend(axes, below=True)


def _best_by_cell(comparison: Comparison, *, is_tuned: bool) -> pd.DataFrame:
    """The leading score of each model and kernel, among the searches or among the others."""
    entries = [
        (run.model.name, run.kernel.name, mean)
        for run, mean in zip(comparison.runs, comparison.means, strict=True)
        if bool(run.search) == is_tuned
    ]
    table = pd.DataFrame(entries, columns=["model", "kernel", "score"])
    cells = table.pivot_table("score", "model", "kernel", aggfunc="first", sort=False)
    return cells.iloc[:_MOST_CELLS, :_MOST_CELLS].dropna(how="all").dropna(how="all", axis=1)


def _heat_map(comparison: Comparison, cells: pd.DataFrame, axes: Any) -> None:
    signed_scores: Array = comparison.sign * cells.to_numpy()
    lowest = (comparison.sign * comparison.means[visible(comparison)]).min()
    # The scale is never so narrow that a trifling difference goes from dark to bright.
    gain = abs(comparison.means[0] - np.nan_to_num(comparison.constant_score))
    lowest = min(max(lowest, np.nanmin(signed_scores)), np.nanmax(signed_scores) - gain / 4)
    shades = np.clip((signed_scores - lowest) / ((np.nanmax(signed_scores) - lowest) or 1), 0, 1)
    # A phone has room for few columns, so the others continue in further maps below.
    longest = min(max(map(len, cells.columns)), 14)
    across = min(30 // longest, 4) if is_narrow(axes) else _MOST_CELLS
    parts = [slice(start, start + across) for start in range(0, cells.shape[1], across)]
    filled = [cells.iloc[:, part].notna().any(axis=1).to_numpy() for part in parts]
    heights, figure = [int(rows.sum()) for rows in filled], axes.figure
    grow(axes, 0.4 * (len(parts) - 1 + sum(heights) - len(cells)))
    room = (30 if is_narrow(axes) else 80) // min(cells.shape[1], across)
    kernels = [textwrap.fill(name, room) for name in shortened(list(cells.columns), 4 * room)]
    models = np.array(shortened(list(cells.index), 20))
    axes.remove()
    maps = figure.subplots(len(parts), squeeze=False, height_ratios=heights).flat
    for part, rows, own in zip(parts, filled, maps, strict=True):
        tones = shades[rows, part]
        own.pcolormesh(tones, cmap="cividis", vmin=0, vmax=1, ec="white", linewidth=1.5)
        for (row, column), value in np.ndenumerate(cells.to_numpy()[rows, part]):
            ink = "black" if tones[row, column] > 0.5 else "white"
            text = f"{value:.0e}" if abs(value) >= 1e5 else number(value, 3)
            own.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)
        own.set_xticks(np.arange(tones.shape[1]) + 0.5, kernels[part])
        own.set_yticks(np.arange(len(tones)) + 0.5, models[rows])
        own.set(xlim=(0, min(cells.shape[1], across)), ylim=(len(tones), 0))
        own.grid(False)
        own.tick_params(length=0)
        own.spines[:].set_visible(False)


def _sparsity(comparison: Comparison, palette: Palette, axes: Any) -> None:
    shown = np.flatnonzero(visible(comparison) & ~np.isnan(comparison.n_support))
    counts, means = comparison.n_support[shown], comparison.means[shown]
    models = np.array([comparison.runs[index].model.name for index in shown.tolist()])
    crowded = len(shown) > MANY_POINTS
    for model in sorted(set(models.tolist())):
        look = palette.model(model) | {"linestyle": "", "alpha": 0.4 if crowded else 0.85}
        own = models == model
        axes.plot(counts[own], means[own], label=model, rasterized=crowded, **look)
    front = pareto_front(counts, comparison.sign * means)
    look = {"color": GREY, "marker": "o", "markersize": 9, "markerfacecolor": "none", "lw": 1}
    axes.step(counts[front], means[front], where="post", label="Pareto front", **look)
    axes.set(xlabel="support vectors", ylabel=comparison.score)
    axes.margins(0.08, 0.14)
    spaced = np.linspace(0, len(front) - 1, min(len(front), _MOST_NAMED_POINTS)).round()
    _name_points(comparison, [int(shown[front[int(place)]]) for place in spaced], axes)
    legend(axes)


def _name_points(comparison: Comparison, places: list[int], axes: Any) -> None:
    """Number the points, which come from left to right, and give their names in the legend.

    Each number stands over its point, or as near as the others allow, with a line to it.
    """
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    digits = len(str(max(places) + 1))
    step = min((0.032 if is_narrow(axes) else 0.02) * (digits + 1), 1 / len(places))
    offsets = step * np.arange(len(places))
    wanted = (comparison.n_support[places] - left) / (right - left)
    across = np.clip(isotonic_regression(wanted - offsets).x, step / 2, 1 - offsets[-1] - step / 2)
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 5}
    for place, name, x in zip(places, _numbered(comparison, places), across + offsets, strict=True):
        point = comparison.n_support[place], comparison.means[place]
        y = (point[1] - bottom) / (top - bottom) + 0.075 * comparison.sign
        look = {"textcoords": "axes fraction", "ha": "center", "va": "center", "arrowprops": line}
        axes.annotate(str(place + 1), point, (x, y), **look)
        axes.plot([], [], linestyle="", label=name)


def _predictions(comparison: Comparison, axes: Any) -> None:
    actual, predicted = np.array(comparison.runs[0].results[0].sample).T
    ends = [actual.min(), actual.max()]
    axes.plot(ends, ends, color=GREY, linestyle="--", label="exact")
    axes.plot(actual, predicted, "o", color=COLOURS[0], markersize=4, alpha=0.7, label="test rows")
    target = clipped(comparison.runs[0].data.target, 30)
    axes.set(xlabel=f"actual {target}", ylabel=f"predicted {target}")
    axes.locator_params(nbins=6)
    legend(axes)
