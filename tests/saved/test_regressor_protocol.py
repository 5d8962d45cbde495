"""A saved model works wherever scikit-learn takes a regressor."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import svrbench

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
Y = 3 * X.a + np.sin(X.b)


def fitted(rows=slice(None), **options):
    return svrbench.fit(data=X.assign(y=Y)[rows], target="y", progress=False, **options)


def test_it_is_a_fitted_regressor_that_can_be_copied():
    model = fitted()
    check_is_fitted(model)
    assert is_regressor(model)
    assert model.score(X, Y) == pytest.approx(1 - np.mean((model.predict(X) - Y) ** 2) / np.var(Y))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    refitted = clone(model).fit(X[:30], Y[:30])
    np.testing.assert_allclose(refitted.predict(X), fitted(slice(30)).predict(X), atol=1e-6)
    with pytest.raises(ValueError, match="parameter of FittedModel"):
        model.set_params(C=1)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(FunctionTransformer(), model),
        lambda model: VotingRegressor([("svr", model)]),
        lambda model: TransformedTargetRegressor(model, func=np.negative, inverse_func=np.negative),
        lambda model: GridSearchCV(
            model, {"model": [fitted(params={"C": 0.01}).model, model.model]}
        ),
        FrozenEstimator,
    ],
    ids=["pipeline", "voting", "transformed", "search", "frozen"],
)
def test_scikit_learns_wrappers_predict_as_it_does(wrap):
    model = fitted()
    wrapped = wrap(model).fit(X, Y)
    np.testing.assert_allclose(wrapped.predict(X), model.predict(X), atol=1e-2)
    assert "FittedModel" in repr(wrapped)
    assert "FittedModel" in estimator_html_repr(wrapped)


def test_it_can_be_stacked_and_inspected():
    model = fitted(kernel="linear", params={"C": 10})
    assert StackingRegressor([("svr", model)]).fit(X, Y).score(X, Y) > 0.95
    found = partial_dependence(model, X, ["a"], grid_resolution=2)
    slope = np.diff(found.average[0]) / np.diff(found.grid_values[0])
    assert slope == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("is_routed", [False, True])
def test_weights_reach_it_through_cross_validation(is_routed):
    model, weights = fitted(), 1.0 + 9 * (X.b > 0).to_numpy()
    with sklearn.config_context(enable_metadata_routing=is_routed):
        found = cross_val_predict(model, X, Y, cv=KFold(2), params={"sample_weight": weights})
    expected = model.fit(X[:30], Y[:30], weights[:30]).predict(X[30:])
    np.testing.assert_allclose(found[30:], expected)


def test_fitting_loading_and_predicting_do_not_import_scikit_learn():
    X.assign(y=Y).to_csv("t.csv", index=False)
    code = (
        "import sys, svrbench; svrbench.fit(data='t.csv', target='y').save('m.svr');"
        "svrbench.load('m.svr').predict('t.csv'); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
