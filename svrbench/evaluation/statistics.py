"""Tests and intervals for scores on shared, overlapping splits, and for repeated timings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from svrbench.arrays import Array

LEVEL = 0.05
MOST_FOR_HOLM = 1_000
"""With more entries there are too many pairs to test, and Bonferroni's bound stands in."""


@dataclass(frozen=True)
class Splits:
    """`count` splits, each with `ratio` test rows for one training row.

    Their training rows overlap, so the variance of a mean over them is not s² / count but about
    (1 / count + ratio) s² (Nadeau and Bengio, 2003). If they divide only a few `units`, such as
    groups, then more splits than that only repeat each other.
    """

    count: int
    ratio: float
    units: float = math.inf

    @property
    def _freedom(self) -> float:
        return min(self.count, self.units) - 1

    def margin(self, values: Array) -> Array:
        """Half the 95% interval of each row's mean, for `values` of shape (entries, count)."""
        critical = stats.t.isf(LEVEL / 2, self._freedom)
        return np.asarray(critical * self._error(values.var(axis=1, ddof=1)))

    def against_first(self, scores: Array) -> Array:
        """The p-value of each row's paired difference from the first, adjusted over all pairs.

        The first was picked from these same scores, so every pair has in effect been looked at.
        """
        entries, means = len(scores), scores.mean(axis=1, keepdims=True)
        if entries > MOST_FOR_HOLM:
            p = self._p(cdist(means[:1], means), cdist((scores - means)[:1], scores - means))[0]
            return np.asarray(np.minimum(p * entries * (entries - 1) / 2, 1))
        adjusted = holm(self._p(pdist(means), pdist(scores - means)))
        return np.concatenate([[1.0], adjusted[: entries - 1]])

    def _p(self, difference: Array, distance: Array) -> Array:
        """Two-sided, from two rows' difference in mean and the distance between them, centred."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = difference / self._error(distance**2 / (self.count - 1))
        return np.where(difference == 0, 1.0, 2 * stats.t.sf(t, self._freedom))

    def _error(self, variance: Array) -> Array:
        return np.sqrt((1 / self.count + self.ratio) * variance)


def holm(p: Array) -> Array:
    """Holm's step-down adjustment, which holds the chance of any false finding to the level."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def mean_ranks(merits: Array) -> tuple[Array, float | None]:
    """Each entry's mean rank (1 is best) and Friedman's p, for `merits` of (entries, data sets).

    The test needs three entries, and some data set on which they differ.
    """
    ranks = stats.rankdata(-merits, axis=0).mean(axis=1)
    can_test = len(merits) >= 3 and np.ptp(merits, axis=0).any()
    return ranks, float(stats.friedmanchisquare(*merits).pvalue) if can_test else None


def performance_ratios(times: Array) -> Array:
    """Each time over the best on its problem (Dolan and Moré, 2002), for (backends, problems).

    A failure has an infinite time, and so an infinite ratio.
    """
    best = times.min(axis=0)
    return np.asarray(times / np.where(np.isfinite(best), best, 1))


def timing_factor(*rounds: Array) -> float:
    """The factor, either way, of the 95% interval of a geometric mean time or a ratio of two.

    Each argument has one backend's mean log time in each round of timings, of which there must be
    two or more. The interval is Student's for one backend, and Welch's for two. A round is one
    observation however many problems it has, since noise such as a busy machine is common to them.
    """
    counts = np.array([len(own) for own in rounds])
    variances = np.array([own.var(ddof=1) for own in rounds]) / counts
    if not variances.any():
        return 1.0
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return float(np.exp(stats.t.isf(LEVEL / 2, freedom) * np.sqrt(variances.sum())))


def pareto_front(costs: Array, merits: Array) -> list[int]:
    """The points that no other beats in both, from the cheapest up."""
    front: list[int] = []
    for index in np.lexsort((-merits, costs)):
        if not front or merits[index] > merits[front[-1]]:
            front.append(int(index))
    return front
