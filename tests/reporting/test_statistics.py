import numpy as np
import pytest
from scipy import stats

from svrbench.evaluation import statistics
from svrbench.evaluation.statistics import (
    Splits,
    holm,
    mean_ranks,
    pareto_front,
    performance_ratios,
    timing_factor,
)

A = np.array([0.62, 0.66, 0.58, 0.64, 0.60])
B = A - np.array([0.01, 0.03, 0.02, 0.00, 0.04])


def test_the_corrected_test_matches_a_worked_example():
    # The differences have mean 0.02 and variance 0.00025, so the error is
    # √((1/5 + 1/4) · 0.00025) = 0.0106066 and t = 1.88562. With 4 degrees of freedom,
    # P(|T| > t) = 1 − u (3 − u²) / 2, where u = t / √(t² + 4) = 0.685994.
    splits = Splits(5, ratio=1 / 4)
    assert splits.against_first(np.array([A, B]))[1] == pytest.approx(0.13242, abs=1e-5)
    assert splits.margin(np.array([A - B]))[0] == pytest.approx(2.776445 * 0.0106066, rel=1e-5)


def test_without_overlap_it_is_the_paired_t_test():
    found = Splits(5, ratio=0).against_first(np.array([A, B]))[1]
    assert found == pytest.approx(stats.ttest_rel(A, B).pvalue)


def test_holm_matches_a_worked_example():
    # Sorted, they are multiplied by 4, 3, 2 and 1, and may never fall.
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])


def test_all_pairs_count_and_bonferroni_is_never_bolder(monkeypatch):
    scores = np.random.default_rng(0).normal(np.arange(6)[::-1, None], 0.4, (6, 8))
    pairs = [(i, j) for i in range(6) for j in range(i + 1, 6)]
    raw = np.array([stats.ttest_rel(scores[i], scores[j]).pvalue for i, j in pairs])
    np.testing.assert_allclose(Splits(8, 0).against_first(scores)[1:], holm(raw)[:5])
    monkeypatch.setattr(statistics, "MOST_FOR_HOLM", 3)
    np.testing.assert_allclose(Splits(8, 0).against_first(scores)[1:], np.minimum(15 * raw[:5], 1))


def test_identical_entries_cannot_be_told_apart():
    assert list(Splits(5, 0.25).against_first(np.array([A, A]))) == [1, 1]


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


def test_among_20_equal_models_a_winner_is_declared_no_more_often_than_the_level():
    """Each is a regression on its own feature, and all features are equally informative."""
    rng, rows, tested, experiments = np.random.default_rng(0), 100, 20, 600
    findings = {"corrected": 0, "plain": 0}
    for _ in range(experiments):
        y = rng.normal(size=rows)
        x = y + rng.normal(size=(20, rows))
        scores = np.empty((20, 10))
        for split in range(10):
            test, train = np.split(rng.permutation(rows), [tested])
            slopes = x[:, train] @ y[train] / (x[:, train] ** 2).sum(axis=1)
            scores[:, split] = -((y[test] - slopes[:, None] * x[:, test]) ** 2).mean(axis=1)
        scores = scores[np.argsort(-scores.mean(axis=1))]
        for name, ratio in ("corrected", tested / (rows - tested)), ("plain", 0):
            # Beating even one other counts, which is a harder test than beating them all.
            findings[name] += (Splits(10, ratio).against_first(scores) <= statistics.LEVEL).any()
    assert findings["corrected"] / experiments <= statistics.LEVEL < findings["plain"] / experiments


@pytest.mark.parametrize("counts", [(3, 3), (3, 10), (4,)])
def test_an_interval_of_timings_holds_the_truth_nineteen_times_in_twenty(counts):
    rng, held = np.random.default_rng(0), 0
    for _ in range(1500):
        rounds = [rng.normal(0, 0.1 * place, count) for place, count in enumerate(counts, 1)]
        error = rounds[0].mean() - sum(own.mean() for own in rounds[1:])
        held += np.exp(abs(error)) <= timing_factor(*rounds)
    assert 0.93 < held / 1500 < 0.98
