"""The test of the rows' errors, on predictions that are made up."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, median_absolute_error

from svrbench.api.scores import score_of
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.verdict import Mark, judge

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/false_verdicts.py"))
HUGE_TABLE = 10**12  # its test rows have hardly trained each other


def verdict_on(errors, score="mse", *, units=None, weights=None, in_time=False, repeats=1):
    """The verdict on entries with these errors, of shape (entries, rows)."""
    rows, score = np.arange(len(errors[0])), score_of(score)
    actual = 5 + np.sin(rows)
    units = rows if units is None else units
    shared = Predictions(rows, actual, actual, weights, 0, 0, units, in_time)
    entries = [[replace(shared, predicted=actual + own)] * repeats for own in errors]
    means = np.array([entry[0].score(score) for entry in entries])
    return judge(score, means, entries, None, HUGE_TABLE)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("kind", SIMULATION["KINDS"])
@pytest.mark.parametrize(
    ("design", "learner"), [("one split", "linear"), ("5 folds", "neighbours")]
)
def test_one_of_20_equal_models_is_seldom_dropped(kind, design, learner):
    rate = SIMULATION["drop_rate"](kind, design, learner=learner, rows=100, draws=30)
    assert rate <= 0.05 + 0.02  # two standard errors of so few draws


def test_a_worse_one_among_20_is_mostly_dropped():
    assert SIMULATION["drop_rate"]("plain", "5 repeats", handicap=1, draws=20) >= 0.9


def test_on_few_rows_the_bounds_are_those_of_the_paired_t_test():
    errors = np.array([[0.1], [1], [0.12]]) * (3 + noise(3, 9) / 2)
    verdict = verdict_on(errors)
    # Each one-sided test is at 0.05 / 2.
    interval = stats.ttest_rel(errors[1] ** 2, errors[0] ** 2).confidence_interval(0.95)
    assert (verdict.least[1], verdict.most[1]) == pytest.approx(interval)
    own = stats.ttest_1samp(errors[0] ** 2, 0).confidence_interval()
    assert verdict.margins[0] == pytest.approx((own.high - own.low) / 2)


@pytest.mark.parametrize("score", ["r2", "rmse", "mse", "mae", "mape", "pinball:0.9"])
@pytest.mark.parametrize("explosion", [1e3, 1e12])
def test_one_exploding_error_does_not_hide_that_an_entry_is_worse(score, explosion):
    errors = noise(200) * np.array([[1], [1.5]])
    errors[1, 7] = explosion
    assert stats.ttest_rel(errors[1] ** 2, errors[0] ** 2).pvalue > 0.3
    assert list(verdict_on(errors, score).is_level) == [True, False]


def test_an_entry_that_loses_on_most_rows_and_makes_up_for_it_stays_level():
    errors = np.array([np.full(200, 1.0), np.full(200, 1.1)])
    errors[0, :4] = 3.3
    assert np.mean(errors[1] ** 2) > np.mean(errors[0] ** 2)
    assert verdict_on(errors).is_level.all()


@pytest.mark.parametrize("score", ["mse", "medae"])
def test_copies_and_repeats_of_a_row_are_no_further_evidence(score):
    errors = np.array([noise(41), 1.15 * noise(41)[::-1]])
    once = verdict_on(errors, score)
    copied = verdict_on(np.tile(errors, 30), score, units=np.tile(np.arange(41), 30), repeats=3)
    assert (copied.rows.n_units, list(copied.is_level)) == (41, [True, True])
    np.testing.assert_allclose(copied.most, once.most)
    assert verdict_on(np.tile(errors, 30), score).most[1] < 0.7 * once.most[1]  # as separate units


def test_a_weight_counts_as_that_many_copies():
    errors, weights = noise(2, 60), np.arange(60) % 4
    weighted = verdict_on(errors, weights=weights.astype(float))
    copied = verdict_on(errors.repeat(weights, axis=1), units=np.arange(60).repeat(weights))
    np.testing.assert_allclose([weighted.most, weighted.margins], [copied.most, copied.margins])


def test_errors_that_persist_make_longer_stretches():
    brief, lasting = noise(2, 900), noise(2, 30).repeat(30, axis=1)
    assert verdict_on(brief, in_time=True).rows.n_units == 60
    assert verdict_on(lasting, in_time=True).rows.n_units <= 15


@pytest.mark.parametrize(
    ("name", "function", "tolerance"),
    [("medae", median_absolute_error, 1e-9), ("mae", mean_absolute_error, 0.1)],
)
def test_the_bootstrap_of_any_function_agrees_with_the_built_in_score(name, function, tolerance):
    errors = noise(2, 300) * np.array([[1], [1.6]])
    built_in, own = verdict_on(errors, name), verdict_on(errors, function)
    assert (own.is_bootstrap, list(own.is_level)) == (True, [True, False])
    np.testing.assert_allclose(
        [own.most, own.margins], [built_in.most, built_in.margins], tolerance
    )


def test_two_solvers_answers_to_one_problem_are_level():
    verdict = verdict_on(noise(500) * np.array([[1], [1], [1 + 1e-7]]))
    assert verdict.is_level.all()
    assert verdict.is_close.all()


def test_one_unit_gives_no_verdict():
    assert verdict_on(noise(2, 50), units=np.zeros(50, int)) is None


def test_a_far_worse_entry_that_few_units_cannot_drop_is_undecided_and_not_level():
    sizes = np.array([[1, 1, 1, 1, 1], [1.1, 0.9, 1.2, 0.9, 1], [1.5, 2, 3, 6, 9]])
    verdict = verdict_on(sizes.repeat(30, axis=1), units=np.arange(5).repeat(30))
    assert verdict.marks == [Mark.LEVEL, Mark.LEVEL, Mark.UNDECIDED]


@pytest.mark.parametrize("explosion", [1e3, 1e12])
def test_one_exploding_error_does_not_blind_the_bootstrap(explosion):
    errors = noise(200) * np.array([[1], [1.5]])
    errors[1, 7] = explosion
    assert verdict_on(errors, mean_absolute_error).marks == [Mark.LEVEL, Mark.WORSE]


def test_the_bootstrap_seldom_drops_an_equal_entry_among_very_unequal_groups():
    rng = np.random.default_rng(0)
    units = np.arange(30).repeat([200, 100, 50] + [2] * 27)
    draws = (rng.lognormal(0, 0.5, (5, 30))[:, units] for _ in range(60))
    dropped = [verdict_on(own, "medae", units=units).is_worse.mean() for own in draws]
    assert np.mean(dropped) <= 0.05


@pytest.mark.parametrize(("score", "end", "perfect"), [("r2", 1, 1), ("mse", 0, 0)])
def test_an_interval_stops_at_the_perfect_score(score, end, perfect):
    verdict = verdict_on(np.array([[0, 0.01, 0.01, 0.3]]), score)
    mean = perfect + (verdict.to_perfect if score == "mse" else -verdict.to_perfect)
    assert verdict.margins[0] > verdict.to_perfect
    assert verdict.interval(0, mean)[end] == perfect


def test_the_data_that_would_decide_does_decide():
    errors = np.array([[1, 1, 1], [1.02, 1.1, 1.4]])
    times = int(np.ceil(verdict_on(errors).times_as_many(np.array([1]))))
    assert not verdict_on(errors).is_worse[1]
    assert verdict_on(np.tile(errors, times)).is_worse[1]
    assert times <= 3
