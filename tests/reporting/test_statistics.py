import numpy as np
import pytest

from svrbench.evaluation.statistics import (
    critical_difference,
    mean_ranks,
    pareto_front,
    performance_ratios,
    timing_factor,
)


@pytest.mark.parametrize(("entries", "critical"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_matches_nemenyis_table(entries, critical):
    expected = critical * np.sqrt(entries * (entries + 1) / (6 * 14))
    assert critical_difference(entries, 14) == pytest.approx(expected, rel=1e-3)


def test_friedman_matches_a_worked_example():
    # The rank sums are 5, 7 and 12, so χ² = 12 / (4·3·4) · 218 − 3·4·4 = 6.5, and p = exp(−χ²/2).
    ranks, p = mean_ranks(np.array([[9, 9, 9, 5], [5, 5, 5, 9], [1, 1, 1, 1]]))
    assert (list(ranks), p) == ([1.25, 1.75, 3], pytest.approx(np.exp(-3.25)))
    assert mean_ranks(np.ones((3, 4)))[1] is None


def test_a_failure_is_never_within_any_factor_of_the_best():
    ratios = performance_ratios(np.array([[1, 6, np.inf, np.inf], [2, 2, 5, np.inf]]))
    assert ratios.tolist() == [[1, 3, np.inf, np.inf], [2, 1, 1, np.inf]]


def test_the_pareto_front_is_what_nothing_dominates():
    costs, merits = np.random.default_rng(0).normal(size=(2, 60))
    beaten = ((costs[:, None] > costs) & (merits[:, None] < merits)).any(axis=1)
    assert sorted(pareto_front(costs, merits)) == list(np.flatnonzero(~beaten))


@pytest.mark.parametrize("counts", [(3, 3), (3, 10), (4,)])
def test_an_interval_of_timings_holds_the_truth_nineteen_times_in_twenty(counts):
    rng, held = np.random.default_rng(0), 0
    for _ in range(1500):
        rounds = [rng.normal(0, 0.1 * place, count) for place, count in enumerate(counts, 1)]
        error = rounds[0].mean() - sum(own.mean() for own in rounds[1:])
        held += np.exp(abs(error)) <= timing_factor(*rounds)
    assert 0.93 < held / 1500 < 0.98
