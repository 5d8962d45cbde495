import numpy as np
import pytest

import oracle
from svrbench import Gram, InputError, Penalty, Problem
from svrbench.dual.certificate import certify
from svrbench.dual.polish import polish

X, Y = oracle.wave()
K = oracle.matrix("rbf", X, X, 0.3)
PENALTIES = [oracle.penalty(model, 2.0, 0.15, 0.3) for model in oracle.MODELS]


def problem_of(penalty):
    return Problem.of(Penalty(*penalty), Gram(lambda a, b: oracle.matrix("rbf", a, b, 0.3), X), Y)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("penalty", PENALTIES)
def test_the_gap_is_primal_minus_dual_at_the_best_intercept(penalty, seed):
    beta = np.random.default_rng(seed).uniform(-0.5, 0.5, len(Y))
    beta -= beta.mean()
    found = certify(problem_of(penalty), beta)
    assert found.gap == pytest.approx(oracle.gap(K, Y, beta, found.intercept, *penalty))
    tube, ridge, _ = penalty
    objective = beta @ K @ beta / 2 - Y @ beta + tube * np.abs(beta).sum() + ridge * beta @ beta / 2
    assert found.objective == pytest.approx(objective)
    losses = [
        oracle.loss(Y - K @ beta - found.intercept - shift, *penalty).value.sum()
        for shift in (0, -1e-4, 1e-4)
    ]
    assert losses[0] <= min(losses) + 1e-11


@pytest.mark.parametrize("fault", [lambda beta: beta + 1e-3, lambda beta: beta * 1.001])
def test_an_answer_off_the_constraints_is_not_accepted(fault):
    beta, _ = oracle.by_libsvm(K, K, Y, 0.1, 0, 1)
    problem = problem_of((0.1, 0, 1))
    assert certify(problem, beta).meets(1e-6)
    found = certify(problem, fault(beta))
    assert not found.is_feasible(1e-6)
    assert abs(found.beta.sum()) < 1e-10
    assert np.abs(found.beta).max() <= 1


def test_a_small_projection_keeps_the_zeros():
    beta, _ = oracle.by_libsvm(K, K, Y, 0.1, 0, 1)
    found = certify(problem_of((0.1, 0, 1)), beta + 1e-7 * (beta != 0))
    np.testing.assert_array_equal(found.beta == 0, beta == 0)


@pytest.mark.parametrize("penalty", PENALTIES[:4])
def test_the_polish_recovers_exact_zeros(penalty):
    beta, _ = oracle.by_libsvm(K, K, Y, *penalty)
    problem = problem_of(penalty)
    raw = certify(problem, beta + 2e-5 * np.random.default_rng(0).normal(size=len(Y)))
    polished = polish(problem, raw)
    np.testing.assert_array_equal(polished.beta == 0, beta == 0)
    assert polished.gap < 1e-10


def test_the_polish_does_not_rescue_a_bad_answer():
    problem = problem_of(PENALTIES[0])
    raw = certify(problem, 0.01 * (Y - Y.mean()))
    assert polish(problem, raw) is raw


@pytest.mark.parametrize("values", [{}, {"tube": -1, "box": 1}, {"box": 0}, {"ridge": np.nan}])
def test_a_penalty_without_a_solution_is_refused(values):
    with pytest.raises(InputError):
        Penalty(**values)
