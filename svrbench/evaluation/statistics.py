"""Statistics of ranks over data sets, and of timings."""

import math

import numpy as np
from scipy import stats

from svrbench.arrays import Array

LEVEL = 0.05


def mean_ranks(signed_scores: Array) -> tuple[Array, float | None]:
    """Each entry's mean rank (1 is best) and Friedman's p.

    `signed_scores` has shape (entries, data sets), and higher is better.
    The test needs three entries, and some data set on which they differ.
    """
    ranks = stats.rankdata(-signed_scores, axis=0).mean(axis=1)
    can_test = len(signed_scores) >= 3 and np.ptp(signed_scores, axis=0).any()
    return ranks, float(stats.friedmanchisquare(*signed_scores).pvalue) if can_test else None


def critical_difference(entries: int, data_sets: int) -> float:
    """The difference in mean rank beyond which Nemenyi's test tells two entries apart."""
    critical = stats.studentized_range.isf(LEVEL, entries, math.inf)
    return float(critical * math.sqrt(entries * (entries + 1) / (12 * data_sets)))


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


def pareto_front(costs: Array, signed_scores: Array) -> list[int]:
    """The points that no other beats in both, from the cheapest up."""
    front: list[int] = []
    for index in np.lexsort((-signed_scores, costs)):
        if not front or signed_scores[index] > signed_scores[front[-1]]:
            front.append(int(index))
    return front
