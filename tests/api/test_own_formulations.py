"""The contracts that a new formulation is written to: rows, rounds, and a program of its own."""

from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np
import pytest
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning

import oracle
import svrbench
from sample_models import LeastAbsolute, ReweightedHuber
from svrbench import SVR, FitError, InputError, NotApplicableError, Penalty
from svrbench_plugins.backends.native import Native

X, Y = oracle.wave(50)
TRAIN = oracle.matrix("rbf", X, X, 0.4)
PHI = oracle.features(TRAIN)
GENERAL = [name for name in oracle.available() if name != "libsvm"]
ON_CVXPY = [name for name in GENERAL if name != "native"]


def model(**methods):
    return type("Own", (svrbench.Model,), {"name": "own", **methods})


def fitted(own, weights=None, **options):
    return SVR(model=own, **{"gamma": 0.4, "tol": 1e-7, **options}).fit(X, Y, weights)


@pytest.mark.parametrize("backend", GENERAL)
def test_each_row_has_its_own_tube_ridge_and_bounds(backend):
    """Every third target is censored, so that a prediction above it costs nothing."""
    rng = np.random.default_rng(0)
    tube, ridge, box = rng.uniform(0.05, 0.4, (3, len(Y)))
    lower = np.where(np.arange(len(Y)) % 3, -2.0, 0.0)
    own = model(penalty_for=lambda self, data: Penalty(tube, ridge, box, lower=lower))

    def loss(r):
        excess, slack = cp.Variable(len(Y)), cp.pos
        beyond = r - excess
        return (
            box @ slack(beyond - tube) - lower @ slack(-beyond - tube) + excess**2 @ (0.5 / ridge)
        )

    _, expected = oracle.by_own_loss(PHI, Y, loss)
    svr = fitted(own, backend=backend)
    np.testing.assert_allclose(svr.predict(X), expected, atol=1e-3)
    r = Y - expected
    assert list(svr.support_) == list(np.flatnonzero((r > tube) | ((r < -tube) & (lower < 0))))


@pytest.mark.parametrize("nu", [None, 0.4])
@pytest.mark.parametrize("backend", ["native", "clarabel", "libsvm"])
def test_a_row_that_a_model_weighs_at_zero_is_left_out(backend, nu):
    kept = np.arange(len(Y)) % 4 > 0
    own = model(penalty_for=lambda self, data: Penalty(0.1 * (not nu), box=1, weights=kept, nu=nu))
    peer = svm.NuSVR(nu=nu, gamma=0.4, tol=1e-9) if nu else svm.SVR(gamma=0.4, tol=1e-9)
    peer.fit(X[kept], Y[kept])
    svr = fitted(own, backend=backend, tol=1e-6)
    np.testing.assert_allclose(svr.predict(X), peer.predict(X), atol=2e-3)
    assert kept[svr.support_].all()


@pytest.mark.parametrize("backend", ["native", "osqp", "libsvm"])
def test_rounds_settle_on_the_optimum_of_the_loss_that_they_stand_for(backend):
    _, expected = oracle.by_own_loss(PHI, Y, lambda r: cp.sum(oracle.loss(r, 0, 0.2, 1.0)))
    svr = fitted(ReweightedHuber, backend=backend)
    assert svr.fit_status_ == 0
    np.testing.assert_allclose(svr.predict(X), expected, atol=3e-3)


def test_rounds_that_do_not_settle_are_inaccurate():
    class Hasty(ReweightedHuber):
        max_rounds = 2

    with pytest.warns(ConvergenceWarning, match="had not settled after 2 rounds"):
        svr = fitted(Hasty)
    assert (svr.fit_status_, svr.gap_ > 1e-4) == (1, True)


@pytest.mark.parametrize("kernel", ["rbf", lambda a, b: oracle.matrix("rbf", a, b, 0.4)])
def test_a_model_sees_its_rows_and_each_answer(kernel):
    seen = []

    def next_penalty(self, data, last):
        seen.append((data, last))
        return Penalty(ridge=2.0) if last.number == 1 else None

    weights = np.arange(len(Y)) % 3.0
    own = model(penalty=lambda self: Penalty(ridge=1.0), next_penalty=next_penalty)
    svr, kept = fitted(own, weights, kernel=kernel), weights > 0
    data, last = seen[-1]
    assert [(each.number, each.penalty.ridge) for _, each in seen] == [(1, 1.0), (2, 2.0)]
    np.testing.assert_array_equal(
        [data.y, data.target, data.weights], [Y[kept]] * 2 + [weights[kept]]
    )
    np.testing.assert_allclose(last.residual, (Y - svr.predict(X))[kept], atol=1e-12)
    np.testing.assert_array_equal(data.x, X[kept])
    assert last.intercept == svr.intercept_[0]
    with pytest.raises(ValueError, match="read-only"):
        data.y[0] = 0


def test_a_round_that_fell_short_is_not_hidden_by_a_later_one():
    @dataclass(frozen=True)
    class PoorAtFirst(Native):
        def solve(self, problem, *, tol, start=None):
            return super().solve(problem, tol=0.1 if start is None else tol, start=start)

    own = model(
        penalty=lambda self: Penalty(ridge=1.0),
        next_penalty=lambda self, data, last: Penalty(ridge=0.01) if last.number == 1 else None,
    )
    with pytest.warns(ConvergenceWarning, match="above tol"):
        fitted(own, backend=PoorAtFirst)


def test_a_backend_that_ignores_the_budget_is_not_certified():
    @dataclass(frozen=True)
    class Careless(Native):
        def solve_nu(self, problem, *, tol, start=None):
            return self.solve(problem.widened(0.05), tol=tol)

    with pytest.warns(ConvergenceWarning, match="breaks the constraints"):
        fitted("nu", nu=0.2, backend=Careless)


@pytest.mark.parametrize(
    ("methods", "error", "message"),
    [
        ({}, InputError, "must implement penalty"),
        ({"penalty_for": lambda self, data: 3}, FitError, "Return svrbench.Penalty"),
        ({"penalty": lambda self: Penalty(box=[1, 2])}, InputError, "50 training rows"),
        ({"penalty": lambda self: Penalty([0, 1], box=[1])}, InputError, "one length"),
        ({"penalty": lambda self: Penalty(X, box=1)}, InputError, "shape"),
        ({"penalty": lambda self: Penalty(Y, box=1)}, InputError, "tube and ridge of 0 or more"),
        ({"penalty": lambda self: Penalty(box=1, lower=0.5)}, InputError, "lower bound of 0"),
        ({"penalty": lambda self: Penalty(box=1, weights=0 * Y)}, InputError, "not all 0"),
        ({"penalty": lambda self: Penalty(ridge=1, nu=0.5)}, InputError, "a finite box"),
    ],
)
def test_a_faulty_model_is_told_what_is_wrong(methods, error, message):
    with pytest.raises(error, match=message):
        fitted(model(**methods))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("backend", ON_CVXPY)
def test_a_models_own_program_runs_on_each_cvxpy_backend(backend, kernel):
    rows = X + 2 * (kernel == "linear")
    svr = SVR(model=LeastAbsolute, kernel=kernel, gamma=0.4, backend=backend).fit(rows, Y)
    peer = svm.SVR(kernel=kernel, epsilon=0, gamma=0.4, tol=1e-9).fit(rows, Y)
    np.testing.assert_allclose(svr.predict(rows), peer.predict(rows), atol=2e-3)
    assert (svr.gap_, svr.fit_status_) == (None, 0)


def test_a_program_is_refused_where_it_cannot_run():
    class Conic(LeastAbsolute):
        def fit(self, data, gram, solve):
            solve(cp.Problem(cp.Minimize(cp.norm2(cp.Variable(3) - 1))))

    class KeepsItsIntercept(LeastAbsolute):
        def fit(self, data, gram, solve):
            return super().fit(replace(data, fit_intercept=True), gram, solve)

    with pytest.raises(NotApplicableError, match="which native cannot run"):
        fitted(LeastAbsolute)
    with pytest.raises(NotApplicableError, match="osqp cannot express this program"):
        fitted(Conic, backend="osqp")
    with pytest.raises(FitError, match="must return 50 coefficients and an intercept"):
        fitted(Conic, backend="clarabel")
    with pytest.raises(NotApplicableError, match="cannot do without its intercept"):
        fitted(KeepsItsIntercept, backend="clarabel", fit_intercept=False)


def test_a_program_that_its_solver_does_not_finish_is_inaccurate():
    with pytest.warns(ConvergenceWarning, match="scs did not converge"):
        assert fitted(LeastAbsolute, backend="scs", max_iter=5).fit_status_ == 1
