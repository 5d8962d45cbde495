"""A model that predicts one value for every row comes with the reason."""

import numpy as np
import pandas as pd
import pytest

import oracle
import svrbench
from svrbench import SVR

X, Y = oracle.wave(100)
NEW = oracle.wave(50, seed=1)[0]


@pytest.mark.parametrize(
    ("params", "y", "cause", "remedy"),
    [
        ({}, Y * 1e-3, "tube is wider than the data.*Lower epsilon", {"epsilon": 1e-4}),
        ({"model": "l2"}, Y * 1e-3, "tube is wider than the data", {"epsilon": 1e-4}),
        ({"gamma": 1e6}, Y, "kernel is so narrow.*Lower gamma", {"gamma": 1}),
        ({"gamma": 1e-9}, Y, "hardly tell the rows apart.*Raise gamma", {"gamma": 1}),
        ({}, Y * 1e6, "C is too small.*Raise C", {"C": 1e6}),
    ],
)
def test_the_estimator_names_the_cause_and_its_advice_works(params, y, cause, remedy, recwarn):
    with pytest.warns(UserWarning, match=cause):
        svr = SVR(**params).fit(X, y)
    assert np.ptp(svr.predict(NEW)) < 1e-3 * np.ptp(y)
    assert svr.set_params(**remedy).fit(X, y).predict(NEW).std() > 0.3 * y.std()
    assert not recwarn


def test_features_that_explain_nothing_are_not_blamed_on_a_parameter():
    x = np.linspace(-1, 1, 41)[:, None]
    with pytest.warns(UserWarning, match="No function that this kernel can form"):
        SVR(model="ls", kernel="linear", tol=1e-10).fit(x, x[:, 0] ** 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_a_model_that_varies_is_not_called_constant(seed):
    rng = np.random.default_rng(seed)
    x, y = oracle.wave(rng.choice([10, 200]), rng.choice([1, 3, 30]), seed)
    y[0] *= rng.choice([1, 1e6])  # an outlier must not make the rest look flat
    svr = SVR(kernel=rng.choice(oracle.KERNELS), C=10 ** rng.uniform(-1, 1)).fit(x, y)
    assert np.ptp(svr.predict(rng.normal(size=x.shape))) > 1e-3


@pytest.mark.parametrize("copies", [1, 2])
def test_a_sweep_names_a_gamma_that_is_too_large(copies):
    table = pd.DataFrame(X, columns=list("abc")).assign(y=Y)
    found = svrbench.sweep(
        data=pd.concat([table] * copies),
        test_data=pd.DataFrame(NEW, columns=list("abc")).assign(y=NEW[:, 0]),
        target="y",
        models=["l1", "sklearn"],
        kernels="rbf",
        backends="native",
        params={"gamma": [1, 1e6]},
        jobs=1,
        progress=False,
    )
    assert list(found.message[found.gamma == 1]) == ["", ""]
    assert list(found.message[found.gamma > 1].str.contains("Lower gamma")) == [True, True]
