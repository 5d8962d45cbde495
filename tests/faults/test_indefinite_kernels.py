"""A Gram matrix with negative eigenvalues is repaired or refused, and never certified as it is."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import oracle
import svrbench
from svrbench import SVR, FitError, NotApplicableError


def declared_definite(function):
    members = {"name": "claimed", "definite": True, "__call__": lambda _, a, b: function(a, b)}
    return dataclass(frozen=True)(type("Claimed", (svrbench.Kernel,), members))


def min_over_max(a, b):
    """Definite on positive rows only."""
    return np.minimum(a[:, None], b).sum(axis=2) / np.maximum(a[:, None], b).sum(axis=2)


def rbf(a, b):
    return oracle.matrix("rbf", a, b, 0.5)


def test_a_kernel_that_scaling_makes_indefinite_fails_by_name():
    x, y = oracle.wave(120)
    table = pd.DataFrame(x - x.min() + 1, columns=list("abc")).assign(y=y)
    options = {"data": table, "target": "y", "progress": False}
    kernel = declared_definite(min_over_max)
    found = svrbench.sweep(models=["l1", "ls"], kernels=kernel, backends="native", **options)
    assert set(found.status) == {"failed"}
    assert found.message.str.contains("declared definite, but is indefinite").all()
    with pytest.raises(FitError, match="indefinite"):
        svrbench.fit(kernel=kernel, **options)
    assert svrbench.fit(kernel=kernel, scale="none", **options).about["status"] == "optimal"


def false_claim(rng):
    """A kernel that is indefinite on most rows, or only on a few that no sample need hold."""
    size = 10 ** rng.uniform(-1, 1)

    def rare(a, b):
        return rbf(a, b) - 30 * size * np.outer(a[:, 0] > 2, b[:, 0] > 2) * np.outer(
            a[:, 1], b[:, 1]
        )

    return rng.choice(
        [
            rare,
            rare,
            lambda a, b: np.tanh(size * a @ b.T + 1),
            lambda a, b: np.exp(-(cdist(a, b) ** 4) / size),
            lambda a, b: rbf(a, b) - size * np.outer(a[:, 0], b[:, 0]),
            lambda a, b: 1 + size * cdist(a, b),
            lambda a, b: rbf(a, b) - 1e-7 * size * np.outer(a[:, 0], b[:, 0]),
        ]
    )


@pytest.mark.parametrize("backend", oracle.available())
def test_no_answer_with_negative_curvature_is_called_optimal(backend):
    outcomes = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x, y = oracle.wave(rng.choice([20, 60, 160]), 2, seed)
        function, model = false_claim(rng), rng.choice([*oracle.MODELS, "quantile"])
        svr = SVR(kernel=declared_definite(function), model=model, backend=backend)
        svr.set_params(C=10 ** rng.uniform(-1, 2), max_iter=5_000)
        try:
            with warnings.catch_warnings(action="ignore"):
                svr.fit(x, y)
        except FitError as error:
            outcomes.add("refused" if "indefinite" in str(error) else "failed")
            continue
        if svr.fit_status_ == 0:
            outcomes.add("optimal")
            beta, matrix = svr.dual_coef_[0], function(svr.support_vectors_, svr.support_vectors_)
            rounding = 1e-11 * np.abs(beta) @ np.abs(matrix) @ np.abs(beta)
            assert beta @ matrix @ beta >= -rounding, seed
    assert outcomes >= {"refused", "optimal"}


def test_a_stationary_point_with_positive_curvature_is_not_called_optimal():
    x, y = oracle.wave(300)
    kernel = declared_definite(lambda a, b: np.tanh(a @ b.T))
    with pytest.raises(FitError, match="indefinite"):
        SVR(kernel=kernel, C=0.01).fit(x, y)


def test_curvature_too_slight_for_a_sample_is_caught_in_the_answer():
    x, _ = oracle.wave(40, 1)
    kernel = declared_definite(lambda a, b: 1 - 1e-8 * a @ b.T)
    with pytest.raises(FitError, match="indefinite"):
        SVR(kernel=kernel, C=1e6).fit(x, x[:, 0])


def test_a_definite_kernel_that_computes_in_float32_is_accepted():
    x, y = oracle.wave(400)
    kernel = declared_definite(lambda a, b: rbf(a, b).astype(np.float32))
    found, expected = SVR(kernel=kernel, C=10).fit(x, y), SVR(gamma=0.5, C=10).fit(x, y)
    np.testing.assert_allclose(found.predict(x), expected.predict(x), atol=1e-2)


def with_a_hidden_pair(rows):
    """Data whose last feature marks two rows, both outside the 2,000 that are spread evenly."""
    x, y = oracle.wave(rows, 2)
    untested = np.setdiff1d(np.arange(rows), np.linspace(0, rows - 1, 2000).round(9).astype(int))
    pair, mark = untested[[3, 8]], np.zeros(rows)
    mark[pair] = 1, -1
    y[pair] += 1, -1
    return np.column_stack([x, mark]), y


@dataclass(frozen=True)
class HiddenPair(svrbench.Kernel):
    """Its diagonal is that of a definite kernel, but two rows have a similarity above 1."""

    name = "hidden-pair"
    excess: float = 3.0

    def __call__(self, a, b):
        return rbf(a[:, :2], b[:, :2]) + self.excess * (np.outer(a[:, 2], b[:, 2]) < 0)


@pytest.fixture(scope="module")
def hidden():
    """Rows, targets and LIBSVM's predictions for those rows on the flipped matrix."""
    x, y = with_a_hidden_pair(2050)
    matrix = HiddenPair()(x, x)
    return x, y, oracle.by_libsvm(matrix, matrix, y, *oracle.penalty("l2", 1, 0.1, 0))[1]


def test_the_estimator_repairs_what_the_sample_missed(hidden):
    x, y, expected = hidden
    matrix = HiddenPair()(x, x)
    svr = SVR(model="l2", kernel="precomputed", tol=1e-8).fit(matrix, y)
    assert svr.fit_status_ == 0
    np.testing.assert_allclose(svr.predict(matrix), expected, atol=1e-3)


def test_fit_repairs_what_the_sample_missed(hidden):
    x, y, expected = hidden
    table = pd.DataFrame(x, columns=list("abc")).assign(y=y)
    options = {"target": "y", "scale": "none", "tol": 1e-8, "progress": False}
    model = svrbench.fit(data=table, model="l2", kernel=HiddenPair, **options)
    np.testing.assert_allclose(model.predict(table), expected, atol=1e-3)


def test_a_sweep_shares_the_repair_and_starts_warm_on_it(hidden):
    x, y, expected = hidden
    table = pd.DataFrame(x, columns=list("abc")).assign(y=y)
    found = svrbench.sweep(
        data=table,
        test_data=table.assign(y=expected)[:200],
        target="y",
        scale="none",
        models="l2",
        kernels=HiddenPair,
        backends="native",
        params={"C": [0.01, 0.5, 1]},
        tol=1e-8,
        warm_start=True,
        jobs=1,
        progress=False,
    )
    assert set(found.status) == {"optimal"}
    assert (found.negative_share > 0).all()
    assert found.rmse[found.C == 1].item() < 1e-3


class GivesUp(svrbench.Backend):
    name = "gives-up"

    def solve(self, problem, *, tol, start=None):
        raise FitError("The problem is not convex.")


@pytest.mark.parametrize("backend", ["native", GivesUp])
def test_too_many_rows_to_repair_is_an_error_that_names_the_cause(backend):
    x, y = with_a_hidden_pair(10_001)
    x[:, 2] = np.where(np.arange(len(y)) % 10 == 1, np.sign(x[:, 0]), 0) * (np.arange(len(y)) < 900)

    def kernel(a, b):
        return a[:, :2] @ b[:, :2].T + 3.0 * (np.outer(a[:, 2], b[:, 2]) < 0)

    with pytest.raises(NotApplicableError, match="is indefinite, and its repair is limited"):
        SVR(model="l2", kernel=kernel, backend=backend, max_iter=100_000).fit(x, y)
