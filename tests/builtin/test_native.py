import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import oracle
from commands import assert_ctrl_c_stops
from sample_plugins import Cauchy
from svrbench import SVR, Gram, Penalty, Problem
from svrbench_plugins.backends.native import Native

pytestmark = pytest.mark.filterwarnings("error", "ignore:C is too small")


def true_gap(svr, train, y, *penalty):
    beta = np.bincount(svr.support_, svr.dual_coef_[0], len(y))
    assert abs(beta.sum()) <= 1e-11 * np.abs(beta).sum()
    assert np.abs(beta).max() <= penalty[2]
    return oracle.gap(train, y, beta, svr.intercept_[0], *penalty)


@pytest.mark.parametrize("seed", range(150))
def test_the_claimed_gap_holds_on_random_problems(seed):
    rng = np.random.default_rng(seed)
    features = rng.choice([1, 2, 5, 20, 80])
    x, y = oracle.wave(rng.choice([5, 30, 100, 400]), features, seed)
    if rng.random() < 0.3:
        x, y = np.round(x), np.round(2 * y) + np.arange(len(y)) % 2  # ties and repeated rows
    model, kernel = rng.choice(oracle.MODELS), rng.choice(oracle.KERNELS[:-1])
    params = {"C": 10 ** rng.uniform(-3, 3), "epsilon": rng.choice([0, 0.01, 0.1]), "lam": 0.1}
    gamma, cache_size = 10 ** rng.uniform(-2, 0.5) / features, rng.choice([2, 1024])

    svr = SVR(model=model, kernel=kernel, gamma=gamma, coef0=1, tol=1e-8, **params)
    svr.set_params(cache_size=cache_size).fit(x, y)

    train = oracle.matrix(kernel, x, x, gamma, coef0=1)
    assert svr.gap_ <= 1e-8
    assert true_gap(svr, train, y, *oracle.penalty(model, **params)) == pytest.approx(
        svr.gap_, abs=1e-9
    )


@pytest.mark.parametrize("cache_size", [1, 1024])
@pytest.mark.parametrize(
    ("model", "kernel", "features"),
    [
        ("l1", "rbf", 4),
        ("l2", "rbf", 4),
        ("glmm", "laplacian", 4),
        ("l1", "rbf", 80),
        ("l1", "poly", 3),
        ("l2", "linear", 9),
    ],
)
def test_thousands_of_rows_in_any_memory(model, kernel, features, cache_size):
    x, y = oracle.wave(3500, features)
    gamma = 1 / features
    svr = SVR(model=model, kernel=kernel, gamma=gamma, coef0=1, tol=1e-8, cache_size=cache_size)
    train = oracle.matrix(kernel, x, x, gamma, coef0=1)
    assert true_gap(svr.fit(x, y), train, y, *oracle.penalty(model, 1, 0.1, 1 / 9)) < 1.1e-8
    assert (np.abs(y - svr.predict(x))[svr.support_] > 0.099).all()


class DefiniteCauchy(Cauchy):
    definite = True


@pytest.mark.parametrize("kernel", ["rbf", DefiniteCauchy])
def test_memory_stays_within_the_budget(kernel):
    x, y = oracle.wave(6000, 4)  # its matrix would take 288 MB
    SVR(kernel=kernel).fit(x[:2500], y[:2500])
    tracemalloc.start()
    try:
        SVR(kernel=kernel, cache_size=20).fit(x, y).predict(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (25 + 5 * os.cpu_count()) * 2**20


@pytest.mark.parametrize(("kernel", "rows"), [("rbf", 80), ("linear", 3000)])
def test_each_row_may_have_its_own_tube_ridge_and_bounds(kernel, rows):
    (x, y), rng = oracle.wave(rows), np.random.default_rng(0)
    tube, ridge, lower, upper = rng.uniform(0, 1, (4, rows)) * (rng.random((4, rows)) < 0.7)
    upper[(lower == 0) & (upper == 0)] = 1
    gram = Gram(lambda a, b: oracle.matrix(kernel, a, b, 0.3), x)
    problem = Problem(gram, y, 0.3 * tube, ridge, -lower, 5 * upper)

    beta = cp.Variable(rows)
    quadratic = (
        cp.sum_squares(x.T @ beta) if kernel == "linear" else cp.quad_form(beta, gram.dense(), True)
    )
    value = (quadratic + ridge @ beta**2) / 2 - y @ beta + problem.tube @ cp.abs(beta)
    constraints = [cp.sum(beta) == 0, problem.lower <= beta, beta <= problem.upper]
    expected = cp.Problem(cp.Minimize(value), constraints).solve("CLARABEL")

    beta.value = Native().solve(problem, tol=1e-9).beta
    assert value.value == pytest.approx(expected, rel=1e-7)
    assert all(constraint.value() for constraint in constraints)


def test_copies_of_rows_take_no_more_steps_than_weights():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 8)), rng.normal(size=400)
    counts = rng.integers(1, 4, 400)
    svr = SVR(C=100, gamma=0.5, epsilon=0.3, tol=1e-8)
    weighted = svr.fit(x, y, sample_weight=counts).n_iter_
    assert svr.fit(x.repeat(counts, axis=0), y.repeat(counts)).n_iter_ < 2 * weighted


def test_a_warm_start_saves_steps():
    x, y = oracle.wave(600)
    problem = Problem.of(Penalty(0.1, 0, 10), Gram(Cauchy(), x), y)
    nearby = Native().solve(replace(problem, tube=1.02 * problem.tube), tol=1e-6)
    cold, warm = (Native().solve(problem, tol=1e-6, start=s) for s in (None, nearby.beta))
    assert problem.certify(warm.beta).meets(1e-6)
    assert warm.iterations < 0.8 * cold.iterations
    assert Native().solve(problem, tol=1e-6, start=warm.beta).iterations == 0


@pytest.mark.parametrize("unit", [1e-30, 1e-8, 1e8, 1e30])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_units_beyond_float32_change_nothing(kernel, unit):
    x, y = oracle.wave(200)
    expected = SVR(kernel=kernel, tol=1e-9).fit(x, y).predict(x)
    svr = SVR(kernel=kernel, C=unit**-2 if kernel == "linear" else 1, tol=1e-9)
    found = (
        svr.set_params(C=svr.C * unit, epsilon=0.1 * unit).fit(x * unit, y * unit).predict(x * unit)
    )
    np.testing.assert_allclose(found / unit, expected, atol=1e-4)


def test_clusters_too_far_apart_for_float32():
    x, y = oracle.wave(300)
    x[::2] += 3e7
    svr = SVR(gamma=1, C=10, tol=1e-8).fit(x, y)
    assert true_gap(svr, oracle.matrix("rbf", x, x, 1), y, 0.1, 0, 10) < 1.1e-8


def test_a_gap_below_rounding_ends_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="rounding"):
        svr = SVR(C=100, tol=1e-30).fit(*oracle.wave(300))
    assert svr.gap_ < 1e-10


def test_the_answer_does_not_depend_on_the_threads():
    code = (
        "import numpy as np, svrbench; x = np.random.default_rng(0).normal(size=(3000, 4));"
        "print(hash(tuple(svrbench.SVR().fit(x, np.sin(3 * x[:, 0])).dual_coef_[0])))"
    )
    environments = [os.environ | {"NUMBA_NUM_THREADS": threads} for threads in "13"]
    assert (
        len({subprocess.check_output([sys.executable, "-c", code], env=e) for e in environments})
        == 1
    )


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_fit():
    code = (
        "import numpy as np, svrbench; x = np.random.default_rng(0).normal(size=(200_000, 9));"
        "svrbench.SVR().fit(x[:50], x[:50, 0]); print(flush=True);"
        "svrbench.SVR(C=1e4).fit(x[:, 1:], x[:, 0])"
    )
    assert_ctrl_c_stops(code)


def test_l2_is_solved_when_its_free_rows_outgrow_a_block():
    x, y = oracle.wave(6000, 4)  # a block of 120 MB holds 4,500 rows
    svr = SVR(model="l2", gamma=0.25, epsilon=0.001, tol=1e-8, cache_size=120).fit(x, y)
    assert len(svr.support_) > 5000
    assert true_gap(svr, oracle.matrix("rbf", x, x, 0.25), y, 0.001, 1, np.inf) < 1.1e-8
