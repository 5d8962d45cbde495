import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss
from sklearn.svm import NuSVR

import oracle
import svrbench
from commands import call
from svrbench import SVR


def spreading(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, (rows, 3))
    return x, x @ [1, -2, 0.5] + (0.3 + x[:, 0]) * rng.normal(size=rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("backend", ["native", "clarabel"])
@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_the_training_loss_is_that_of_linear_quantile_regression(level, backend):
    x, y = spreading(400)
    ours = SVR(model="quantile", kernel="linear", backend=backend, C=1e4, tol=1e-7)
    ours.set_params(epsilon=0, model_params={"quantile": level})
    losses = [
        mean_pinball_loss(y, regressor.fit(x, y).predict(x), alpha=level)
        for regressor in (ours, QuantileRegressor(quantile=level, alpha=0))
    ]
    assert losses[0] == pytest.approx(losses[1], rel=1e-6)


def test_held_out_coverage_is_the_level_asked():
    params = {"quantile": [0.1, 0.5, 0.9], "C": [1, 1e4]}
    options = {"models": "quantile", "kernels": "linear", "backends": "native", "repeats": 5}
    table = svrbench.sweep(data=spreading(2000), **options, params=params, warm_start=True)
    assert set(table.status) == {"optimal"}
    coverage = table.groupby(["quantile", "C"]).coverage.mean()
    np.testing.assert_allclose(coverage, coverage.index.get_level_values(0), atol=0.03)


def test_each_level_is_ranked_on_its_own_and_lowest_first():
    flags = "--model quantile --kernel rbf --backend native --param quantile=0.2,0.8"
    out = call(f"sweep --data sinc {flags} --param C=0.001,1").stdout
    assert out.count("Ranked by pinball loss at") == 2
    firsts = [line for line in out.splitlines() if line.startswith("1 ")]
    assert [" C=1 " in line for line in firsts] == [True, True]


def test_the_nu_baseline_is_scikit_learns():
    x, y = oracle.wave()
    model = svrbench.fit(data=(x, y), model="sklearn-nu", params={"nu": 0.3}, scale="none")
    np.testing.assert_allclose(model.predict(x), NuSVR(nu=0.3).fit(x, y).predict(x), atol=1e-9)


def test_each_level_is_tuned_on_its_own_and_set_against_the_best_constant():
    rng = np.random.default_rng(0)
    options = {"data": (rng.normal(size=(2000, 1)), rng.normal(size=2000)), "trials": 2}
    options |= {"models": "quantile", "kernels": "linear"}
    table = svrbench.tune(**options, params={"quantile": [0.5, 0.95]})
    assert list(table["quantile"]) == [0.5, 0.95]
    # For normal noise, the best constant's pinball loss is the density at the quantile.
    np.testing.assert_allclose(table.constant_score, norm.pdf(norm.ppf([0.5, 0.95])), rtol=0.15)
    with pytest.raises(svrbench.InputError, match="changes the score"):
        svrbench.tune(**options, params={"quantile": "0.5:0.9"})
