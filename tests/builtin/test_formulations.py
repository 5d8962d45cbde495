"""`nu`, `mape`, `expectile` and doing without the intercept, against their primals."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import NuSVR

import oracle
from svrbench import SVR, Backend, NotApplicableError
from svrbench_plugins.backends.native import Native

C, GAMMA, TOL = 2.0, 0.4, 1e-6
GENERAL = [name for name in oracle.available() if name != "libsvm"]


def table(rows=40, seed=0):
    """Positive targets, with weights. Some rows are repeated, and some have only their features."""
    x, y = oracle.wave(rows, seed=seed)
    x[:8], y[:5] = x[-8:], y[-8:-3]
    return x, np.exp(y / 2), np.random.default_rng(seed).uniform(0.3, 3, rows)


def outside(residual, tube):
    return cp.pos(cp.abs(residual) - tube)


def nu_loss(r, y, w):
    tube = cp.Variable(nonneg=True)
    return C * (0.4 * w.sum() * tube + w @ outside(r, tube))


FORMULATIONS = {
    "nu": ({"nu": 0.4}, nu_loss),
    "mape": (
        {"epsilon": 0.05},
        lambda r, y, w: C * np.average(y, weights=w) * w @ outside(cp.multiply(r, 1 / y), 0.05),
    ),
    "expectile": (
        {"expectile": 0.9},
        lambda r, y, w: C * w @ (0.9 * cp.square(cp.pos(r)) + 0.1 * cp.square(cp.neg(r))),
    ),
    "l1": ({"epsilon": 0.1}, lambda r, y, w: C * w @ outside(r, 0.1)),
    "l2": ({"epsilon": 0.1}, lambda r, y, w: C / 2 * w @ cp.square(outside(r, 0.1))),
    "ls": ({}, lambda r, y, w: C / 2 * w @ cp.square(r)),
    "quantile": ({"quantile": 0.8}, lambda r, y, w: 2 * C * w @ cp.maximum(0.8 * r, -0.2 * r)),
}
WITH = [(model, True) for model in ("nu", "mape", "expectile")]
WITHOUT = [(model, False) for model in FORMULATIONS]
ON_LIBSVM = [("nu", True), ("expectile", True), ("expectile", False), ("ls", False)]


def fitted(model, x, y, weights=None, **options):
    options = {"C": C, "gamma": GAMMA, "tol": TOL, **FORMULATIONS[model][0], **options}
    return SVR(model=model, **options).fit(x, y, weights)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("model", "fit_intercept"), WITH + WITHOUT)
def test_every_backend_finds_the_optimum_of_the_primal(model, fit_intercept, kernel):
    x, y, w = table()
    phi = oracle.features(oracle.matrix(kernel, x, x, GAMMA))
    loss = FORMULATIONS[model][1]
    _, expected = oracle.by_own_loss(phi, y, lambda r: loss(r, y, w), fit_intercept)
    counts = set()
    for backend in GENERAL + ["libsvm"] * ((model, fit_intercept) in ON_LIBSVM):
        svr = fitted(model, x, y, w, kernel=kernel, backend=backend, fit_intercept=fit_intercept)
        assert svr.gap_ <= TOL, backend
        np.testing.assert_allclose(svr.predict(x), expected, atol=2e-3, err_msg=backend)
        assert fit_intercept or svr.intercept_[0] == 0
        counts.add(len(svr.support_))
    assert max(counts) - min(counts) <= 5  # the repeated rows may share a coefficient in any way


@pytest.mark.parametrize(("model", "fit_intercept"), [("mape", True), ("l1", False)])
def test_libsvm_says_what_it_cannot_express(model, fit_intercept):
    with pytest.raises(NotApplicableError, match="one tube for all rows"):
        fitted(model, *table(), backend="libsvm", fit_intercept=fit_intercept)


class BySearch(Native):
    """A backend that has never heard of ν."""

    name = "by-search"
    solve_nu = Backend.solve_nu


@pytest.mark.parametrize("backend", ["native", "clarabel", BySearch])
@pytest.mark.parametrize(
    ("kernel", "cost", "nu", "weighted"),
    [
        ("rbf", 1, 0.5, False),
        ("rbf", 30, 0.3, True),
        ("rbf", 2**-7, 0.5, False),  # no support vector is free, so the tube is not unique
        ("rbf", 1, 0.01, False),
        ("rbf", 1, 1.0, True),
        ("rbf", 1000, 0.9, False),  # no tube reaches the budget
        ("linear", 1, 0.3, True),
        ("linear", 2**-10, 0.5, False),
    ],
)
def test_nu_is_scikit_learns(backend, kernel, cost, nu, weighted):
    x, y = oracle.wave(80)
    weights = table(80)[2] if weighted else None
    params = {"kernel": kernel, "C": cost, "nu": nu, "gamma": GAMMA}
    expected = NuSVR(tol=1e-9, **params).fit(x, y, weights)
    svr = SVR(model="nu", backend=backend, tol=1e-8, **params).fit(x, y, weights)
    new = oracle.wave(30, seed=1)[0]
    np.testing.assert_allclose(svr.predict(new), expected.predict(new), atol=2e-3)
    assert abs(len(svr.support_) - len(expected.support_)) <= (backend != "clarabel")


@pytest.mark.parametrize(
    ("rows", "params"),
    [
        (2400, {"nu": 0.3}),  # several working sets
        (2400, {"nu": 0.6, "C": 10, "kernel": "linear"}),  # the interior-point method
        (2400, {"nu": 0.2, "cache_size": 0.5}),  # more violators than a block holds
        (300, {"nu": 0.37, "C": 1e-3}),  # the kernel hardly matters
    ],
)
def test_native_finds_the_tube_by_itself(rows, params):
    class OnItsOwn(Native):
        name = "on-its-own"

        def solve(self, problem, *, tol, start=None):
            raise AssertionError("The core searched for the tube.")

    x, y = oracle.wave(rows)
    svr = SVR(model="nu", backend=OnItsOwn, gamma=GAMMA, tol=TOL, **params).fit(x, y)
    beta, cost = np.bincount(svr.support_, svr.dual_coef_[0], rows), params.get("C", 1)
    train = oracle.matrix(params.get("kernel", "rbf"), x, x, GAMMA)
    # At its own tube it is an optimal ε-SVR, and it spends the whole budget.
    assert oracle.gap(train, y, beta, svr.intercept_[0], svr.tube_, 0, cost) < 10 * TOL
    assert np.abs(beta).sum() == pytest.approx(cost * params["nu"] * rows, rel=10 * TOL)


@pytest.mark.parametrize("tol", [1e-1, 1e-2, 1e-4])
@pytest.mark.parametrize("model", ["nu", "expectile"])
def test_the_gap_bounds_the_distance_from_the_optimum_of_the_whole_formulation(model, tol):
    x, y, w = table(120)
    train = oracle.matrix("rbf", x, x, GAMMA)
    loss = FORMULATIONS[model][1]
    best, _ = oracle.by_own_loss(oracle.features(train), y, lambda r: loss(r, y, w))
    svr = fitted(model, x, y, w, tol=tol)
    beta = np.bincount(svr.support_, svr.dual_coef_[0], len(y))
    own_loss = cp.Problem(cp.Minimize(loss(cp.Constant(y - svr.predict(x)), y, w))).solve()
    quadratic = beta @ train @ beta / 2
    dual = y @ beta - quadratic
    if model == "nu":
        assert np.abs(beta).sum() <= C * 0.4 * w.sum() * (1 + 1e-9)
    else:
        dual -= np.sum(beta**2 / (C * w * np.where(beta > 0, 3.6, 0.4)))
    primal = quadratic + own_loss
    assert dual - 1e-6 <= best <= primal + 1e-6
    assert (primal - dual) / primal <= svr.gap_ + 1e-7 <= tol + 1e-7


@pytest.mark.parametrize(("model", "fit_intercept"), [*WITH, ("nu", False), ("l2", False)])
def test_a_weight_counts_as_that_many_copies(model, fit_intercept):
    x, y, _ = table()
    copies = np.arange(len(y)) % 4
    weighted = fitted(model, x, y, copies, fit_intercept=fit_intercept)
    repeated = fitted(model, x.repeat(copies, 0), y.repeat(copies), fit_intercept=fit_intercept)
    np.testing.assert_allclose(weighted.predict(x), repeated.predict(x), atol=2e-3)


@pytest.mark.parametrize("kernel", ["precomputed", "sigmoid"])
def test_no_intercept_on_a_stored_or_repaired_matrix(kernel):
    x, y, _ = table()
    train = oracle.matrix("rbf" if kernel == "precomputed" else kernel, x, x, GAMMA)
    values, vectors = np.linalg.eigh(train)
    flipped = (vectors * np.abs(values)) @ vectors.T
    expected = flipped @ np.linalg.solve(flipped + np.eye(len(y)) / C, y)
    rows = train if kernel == "precomputed" else x
    svr = fitted("ls", rows, y, kernel=kernel, coef0=0.0, fit_intercept=False)
    np.testing.assert_allclose(svr.predict(rows), expected, atol=2e-3)


def test_no_intercept_in_working_sets():
    x, y = oracle.wave(2500)
    svr = SVR(gamma=GAMMA, fit_intercept=False).fit(x, y + 3)
    beta = np.bincount(svr.support_, svr.dual_coef_[0], len(y))
    train = oracle.matrix("rbf", x, x, GAMMA)
    assert oracle.gap(train, y + 3, beta, 0.0, 0.1, 0, 1.0) <= 1e-5


@pytest.mark.parametrize("expectile", [0.001, 0.999])
@pytest.mark.parametrize("cost", [0.01, 1000])
def test_an_extreme_expectile_settles_where_the_weighted_errors_balance(expectile, cost):
    x, y = oracle.wave(150)
    svr = SVR(model="expectile", expectile=expectile, C=cost, tol=1e-9).fit(x, y)
    r = y - svr.predict(x)
    assert svr.fit_status_ == 0
    assert expectile * r[r > 0].sum() == pytest.approx((expectile - 1) * r[r < 0].sum(), rel=0.01)


def test_mape_refuses_a_zero_target_unless_its_weight_is_zero():
    x, y, w = table()
    y[3] = 0
    with pytest.raises(ValueError, match="some targets are 0"):
        fitted("mape", x, y)
    w[3] = 0
    assert fitted("mape", x, y, w).fit_status_ == 0


def test_mape_takes_negative_targets():
    x, y, _ = table()
    np.testing.assert_allclose(
        fitted("mape", x, -y).predict(x), -fitted("mape", x, y).predict(x), atol=2e-3
    )


@pytest.mark.parametrize("model", ["nu", "mape", "expectile"])
def test_a_constant_target_gives_that_constant(model):
    x = table()[0]
    with pytest.warns(UserWarning, match="same target"):
        svr = fitted(model, x, np.full(len(x), 3.0))
    np.testing.assert_allclose(svr.predict(x), 3)
