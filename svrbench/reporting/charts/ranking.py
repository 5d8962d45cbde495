"""The critical-difference diagram of the mean ranks over data sets."""

from functools import partial
from typing import Any

import numpy as np

from svrbench.reporting.charts.style import GREY, Palette, shortened
from svrbench.reporting.document import Chart
from svrbench.reporting.ranking import Ranking

_MOST_ENTRIES = 20
_BAR_SPACING = 0.4  # in rows


def critical_difference(ranking: Ranking, palette: Palette) -> Chart:
    """The leading entries on an axis of mean rank, with a bar over those not told apart."""
    count = min(len(ranking.ranks), _MOST_ENTRIES)
    bars = [(first, last) for first, last in ranking.groups if first < min(last, count - 1)]
    caption = (
        "Critical-difference diagram (Demšar, 2006). A thick bar joins entries whose mean ranks "
        "are not told apart at 5%. Nemenyi's test needs a difference of "
        f"{ranking.critical_difference:.2f}, and counts only if Friedman's finds any."
        + f" The best {count} of {len(ranking.ranks):,} are shown."
        * (count < len(ranking.ranks))
    )
    height = 1.1 + 0.24 * (count + _BAR_SPACING * len(bars))
    return Chart(
        "critical-difference", caption, partial(_draw, ranking, palette, count, bars), height
    )


def _draw(
    ranking: Ranking, palette: Palette, count: int, bars: list[tuple[int, int]], axes: Any
) -> None:
    ranks, difference = ranking.ranks[:count], ranking.critical_difference
    top, right = -1.8 - _BAR_SPACING * len(bars), max(ranks[-1], 1 + difference)
    left, right = 1 - 0.04 * right, 1.04 * right
    for row, (rank, run) in enumerate(zip(ranks, ranking.runs, strict=False)):
        axes.plot([left, rank, rank], [row, row, top], color=GREY, linewidth=0.7)
        axes.plot(rank, row, **palette.family(run))
    thick = {"color": "black", "linewidth": 3, "solid_capstyle": "round"}
    for place, (first, last) in enumerate(bars):
        height = top + 1.2 + _BAR_SPACING * place
        axes.plot(ranking.ranks[[first, last]], [height] * 2, gid=f"group-{place}", **thick)
    look = {"color": "black", "marker": "|", "linewidth": 1, "label": "critical difference"}
    axes.plot([1, 1 + difference], [top + 0.5] * 2, **look)
    names = shortened(ranking.labels[:count])
    axes.set_yticks(np.arange(count), [f"{n} ({r:.2f})" for n, r in zip(names, ranks, strict=True)])
    axes.set(xlabel="mean rank (1 is best)", xlim=(left, right), ylim=(count - 0.5, top))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.locator_params(axis="x", nbins=5, integer=True)
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
    axes.figure.legend(loc="outside lower right")
