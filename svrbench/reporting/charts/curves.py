"""A score as a curve over a swept parameter."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svrbench.reporting import labels
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.charts.accuracy import visible
from svrbench.reporting.charts.style import MOST_SERIES, Palette, is_narrow, legend, logarithmic
from svrbench.reporting.document import Chart
from svrbench.reporting.ranking import Ranking

_MOST_CURVES = 4
_MOST_MARKED = 25

_Looks = dict[str, dict[str, Any]]


def within(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Over each parameter of a model or a kernel, at the best of the other settings."""
    shown = np.flatnonzero(visible(comparison))
    swept = [i for i in shown.tolist() if not comparison.runs[i].search]
    names = [labels.family(comparison.runs[i]) for i in swept]
    settings = [
        {**comparison.runs[i].model.values, **comparison.runs[i].kernel.values} for i in swept
    ]
    looks = {name: palette.family(comparison.runs[i]) for name, i in zip(names, swept, strict=True)}
    note = f"On {comparison.data}, for each model and kernel at the best of its other settings."
    scores = comparison.means[swept].tolist()
    yield from _charts(comparison.score, names, settings, scores, note, looks)


def across(ranking: Ranking, palette: Palette) -> Iterator[Chart]:
    """Over each parameter of a generated data set, if the data sets differ in nothing else."""
    runs = [comparison.runs[0] for comparison in ranking.comparisons]
    settings = [dict(run.dataset.values) for run in runs]
    if len({run.dataset.name for run in runs}) == len(labels.varying(settings)) == 1:
        names = [name for name in ranking.labels for _ in runs]
        scores, note = ranking.scores.ravel().tolist(), f"On {runs[0].params['dataset']}."
        looks, variants = {}, Counter[str]()
        for name, run in zip(ranking.labels, ranking.runs, strict=True):
            looks[name] = palette.family(run, variants[labels.family(run)])
            variants[labels.family(run)] += 1
        score = ranking.comparisons[0].score
        yield from _charts(score, names, settings * len(ranking.labels), scores, note, looks)


def _charts(
    score: str,
    names: Sequence[str],
    settings: Sequence[dict[str, Any]],
    scores: Sequence[float],
    note: str,
    looks: _Looks,
) -> Iterator[Chart]:
    """The points come best first, so the first at each value is the best there."""
    for parameter in labels.varying(settings)[:_MOST_CURVES]:
        curves: dict[str, dict[float, float]] = {}
        for name, own, value in zip(names, settings, scores, strict=True):
            if type(own.get(parameter)) in (int, float):
                curves.setdefault(name, {}).setdefault(own[parameter], value)
        lines = {name: pd.Series(c).sort_index() for name, c in curves.items() if len(c) > 1}
        if lines:
            cut = f" The best {MOST_SERIES} are shown." * (len(lines) > MOST_SERIES)
            draw = partial(_draw, dict(list(lines.items())[:MOST_SERIES]), looks, parameter, score)
            yield Chart(f"{parameter}-curve", f"{score} against {parameter}. {note}{cut}", draw)


def _draw(
    lines: dict[str, "pd.Series[float]"], looks: _Looks, parameter: str, score: str, axes: Any
) -> None:
    values = np.unique(np.concatenate([line.index for line in lines.values()]))
    positive = values[values > 0]
    is_wide = values[0] >= 0 and positive[-1] > 20 * positive[0]
    # A log scale has no place for 0, so then a few values are simply set side by side.
    is_ordinal = is_wide and values[0] == 0 and len(values) <= 10
    for name, line in lines.items():
        x = np.searchsorted(values, line.index) if is_ordinal else line.index
        look = looks[name] | ({"marker": ""} if len(line) > _MOST_MARKED else {})
        axes.plot(x, line.to_numpy(), label=name, **look)
    if is_ordinal:
        axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
        axes.tick_params(axis="x", labelrotation=90 * is_narrow(axes))
    elif is_wide and values[0] > 0:
        logarithmic(axes, "x")
    axes.set(xlabel=parameter, ylabel=score)
    legend(axes)
