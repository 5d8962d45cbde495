"""The baselines that are no SVR."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from threadpoolctl import threadpool_limits

import svrbench
from svrbench.registry import installed

X, Y = make_friedman1(1_500, 6, noise=0.5, random_state=0)
NEW, NEW_Y = X[1_000:], Y[1_000:]


@pytest.fixture(autouse=True)
def one_thread():
    """Boosting's threads wait for each other at each split, which is slow on busy cores."""
    with threadpool_limits(1):
        yield


def regressor(name, **params):
    return installed().built_in("model", name)(**params).regressor(None)


def error(fitted):
    return np.sqrt(np.mean((fitted.predict(NEW) - NEW_Y) ** 2))


def test_ridge_chooses_the_penalty_that_explicit_leave_one_out_does():
    x, y = X[:12], Y[:12]
    grid = {"alpha": np.logspace(-6, 6, 25)}
    search = GridSearchCV(Ridge(), grid, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    found = regressor("ridge").fit(x, y).predict(NEW)
    np.testing.assert_allclose(found, search.fit(x, y).predict(NEW))


def test_ridge_keeps_a_penalty_that_is_given():
    x, y = X[:50] - X[:50].mean(axis=0), Y[:50]
    expected = np.linalg.solve(x.T @ x + 7 * np.eye(6), x.T @ y)
    np.testing.assert_allclose(regressor("ridge", alpha=7).fit(x, y).coef_, expected)


@pytest.mark.parametrize(("rows", "ratio"), [(40, 0.8), (1_000, 1)])
def test_boosting_beats_scikit_learns_defaults(rows, ratio):
    theirs = HistGradientBoostingRegressor().fit(X[:rows], Y[:rows])
    assert error(regressor("boosting").fit(X[:rows], Y[:rows])) < ratio * error(theirs)


def test_boosting_does_not_mind_the_unit_of_the_weights():
    weights = np.arange(1.0, 61)
    one, other = (
        regressor("boosting", n_estimators=20).fit(X[:60], Y[:60], sample_weight=w).predict(NEW)
        for w in (weights, weights / 2**20)
    )
    np.testing.assert_allclose(one, other)


@pytest.mark.parametrize(
    "columns",
    [
        lambda x: x,
        lambda x: x[:, [0, 1, 0, 1, 1]],
        lambda x: np.c_[x[:, :2], 1 - x[:, 0], np.full(len(x), 0.1)],
        lambda x: np.zeros((len(x), 2)),
    ],
    ids=["plain", "repeated", "dependent", "constant"],
)
@pytest.mark.parametrize("rows", [4, 50])
def test_pls_with_too_many_components_is_least_squares(columns, rows):
    x, y, new = columns(X[:rows]), Y[:rows], columns(NEW)
    found = regressor("pls", n_components=30).fit(x, y).predict(new)
    np.testing.assert_allclose(found, LinearRegression().fit(x, y).predict(new), atol=1e-6)


def test_each_is_tuned_and_all_but_pls_take_weights():
    table = pd.DataFrame(X[:60], columns=list("abcdef")).assign(y=Y[:60], w=1 + np.arange(60) % 3)
    options = {"data": table, "target": "y", "models": "ridge,boosting,forest,pls", "jobs": 2}
    options |= {"params": {"n_estimators": 20}, "progress": False}
    weighted = svrbench.sweep(**options, weights="w").set_index("model")
    assert weighted.status.to_dict() == {
        **dict.fromkeys(["ridge", "boosting", "forest"], "uncertified"),
        "pls": "skipped",
    }
    tuned = svrbench.tune(**options, drop="w", trials=3, inner_folds=2).set_index("model")
    assert set(tuned.status) == {"uncertified"}
    assert 1e-4 <= tuned.alpha["ridge"] <= 1e4
    assert 4 <= tuned.max_leaf_nodes["boosting"] <= 255


def test_ridge_on_many_rows_is_fitted_to_all_of_them():
    from sklearn import linear_model

    from svrbench_plugins.models.baselines.ridge import Ridge as Plugin

    rng = np.random.default_rng(0)
    x = rng.normal(size=(6_000, 8))
    y = x @ rng.normal(size=8) + rng.normal(size=6_000)
    ours, peer = Plugin().regressor(None).fit(x, y), linear_model.RidgeCV().fit(x, y)
    np.testing.assert_allclose(ours.predict(x), peer.predict(x), atol=0.01)
