"""Rank the entries that several data sets have in common."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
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
    left_out
        The data sets that take no part, since they have under two of the entries.
    """

    comparisons: Sequence[Comparison]
    places: Index
    ranks: Array
    scores: Array
    p_value: float | None
    left_out: Sequence[Comparison] = ()

    @property
    def n_unshared(self) -> int:
        """How many entries are not ranked, since one of the data sets lacks them."""
        keys = {run.entry_key for one in self.comparisons for run in one.runs}
        return len(keys) - len(self.ranks)

    @cached_property
    def runs(self) -> list[Run]:
        """Each entry's run on the first data set."""
        return [self.comparisons[0].runs[place] for place in self.places[:, 0].tolist()]

    @cached_property
    def labels(self) -> list[str]:
        """What each entry is called."""
        return labels.entry_labels(self.runs)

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
    """Return the ranking, if at least two data sets have two entries in common."""
    candidates = _one_for_each_data_set(found)
    used, keys = _with_shared_entries(candidates)
    if len(used) < 2:
        return None
    known = [{run.entry_key: i for i, run in enumerate(one.runs)} for one in used]
    shared = [key for key in known[0] if key in keys]
    places = np.array([[own[key] for own in known] for key in shared])
    scores = np.column_stack([one.means[own] for one, own in zip(used, places.T, strict=True)])
    ranks, p_value = mean_ranks(used[0].sign * scores)
    order = np.argsort(ranks, kind="stable")
    left_out = [one for one in candidates if one not in used]
    return Ranking(used, places[order], ranks[order], scores[order], p_value, left_out)


def _one_for_each_data_set(found: Sequence[Comparison]) -> list[Comparison]:
    """Of each data set's comparisons by the commonest score, that with the most rows and entries.

    Rows come first, so that a pilot on a sample never stands for the whole table.
    """
    score = mode(one.score for one in found) if found else None
    sources: dict[str, list[Comparison]] = {}
    for one in found:
        if one.score == score and len(one.runs) > 1:
            sources.setdefault(one.runs[0].data.origin, []).append(one)
    return [
        max(own, key=lambda one: (one.runs[0].data.n_rows, len(one.runs), one.n_splits))
        for own in sources.values()
    ]


def _with_shared_entries(found: Sequence[Comparison]) -> tuple[list[Comparison], set[Hashable]]:
    """Return the comparisons that have at least two entries in common, and those entries' keys.

    Those with the commonest entries are taken first, so an unrelated sweep spoils nothing.
    """
    keys: dict[Comparison, set[Hashable]] = {
        one: {run.entry_key for run in one.runs} for one in found
    }
    uses = Counter(key for own in keys.values() for key in own)
    shared, used = set(uses), set()
    for one in sorted(found, key=lambda one: nlargest(2, map(uses.__getitem__, keys[one])))[::-1]:
        if len(shared & keys[one]) > 1:
            shared &= keys[one]
            used.add(one)
    return [one for one in found if one in used], shared
