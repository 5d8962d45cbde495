"""Rank the entries that several data sets have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import LEVEL, critical_difference, mean_ranks
from svrbench.reporting import labels
from svrbench.reporting.accuracy import Comparison


@dataclass(frozen=True, eq=False)
class Ranking:
    """The entries that several data sets have in common, by their mean rank.

    Attributes
    ----------
    places, scores
        Each one's place in each comparison, and its mean score there: (entries, data sets).
    p_value
        Of Friedman's test, where it applies.
    """

    comparisons: Sequence[Comparison]
    places: Index
    ranks: Array
    scores: Array
    p_value: float | None

    @cached_property
    def runs(self) -> list[Run]:
        """Each entry's run on the first data set."""
        return [self.comparisons[0].runs[place] for place in self.places[:, 0].tolist()]

    @cached_property
    def labels(self) -> list[str]:
        """What each entry is called."""
        return labels.problem_labels(self.runs)

    @cached_property
    def critical_difference(self) -> float:
        """By Nemenyi's test, mean ranks differ if they are further apart than this."""
        return critical_difference(*self.scores.shape)

    @cached_property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last entry of each longest run of entries whose ranks are not told apart.

        The post-hoc test counts only once Friedman's has found a difference.
        """
        if self.p_value is not None and self.p_value > LEVEL:
            return [(0, len(self.ranks) - 1)]
        ends = self.ranks.searchsorted(self.ranks + self.critical_difference, "right") - 1
        starts = np.flatnonzero(np.diff(ends, prepend=-1))
        return list(zip(starts.tolist(), ends[starts].tolist(), strict=True))


def across_data_sets(found: Sequence[Comparison]) -> Ranking | None:
    """Each data set counts once, whatever its samples and splits, by its widest comparison."""
    score = mode(one.score for one in found) if found else None
    sources: dict[str, list[Comparison]] = {}
    for one in found:
        if one.score == score and len(one.runs) > 1:
            sources.setdefault(one.runs[0].data.origin, []).append(one)
    used = [
        max(own, key=lambda one: (len(one.runs), one.runs[0].data.n_rows, one.n_splits))
        for own in sources.values()
    ]
    known = [{run.problem_key: i for i, run in enumerate(one.runs)} for one in used]
    shared = [key for key in known[0] if all(key in own for own in known)] if used else []
    if len(used) < 2 or len(shared) < 2:
        return None
    places = np.array([[own[key] for own in known] for key in shared])
    scores = np.column_stack([one.means[own] for one, own in zip(used, places.T, strict=True)])
    ranks, p_value = mean_ranks(used[0].sign * scores)
    order = np.argsort(ranks, kind="stable")
    return Ranking(used, places[order], ranks[order], scores[order], p_value)
