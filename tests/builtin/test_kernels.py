import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVR as ScikitSVR

import oracle
from svrbench import SVR, InputError, sweep
from svrbench.gram.pairwise.trace import trace
from svrbench.registry import installed

X, Y = oracle.wave()


def kernel(name, **params):
    return installed().find("kernel", name)(**params)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gaussian", np.exp(-(cdist(X, X) ** 2) / (2 * 1.5**2))),
        ("exponential", np.exp(-cdist(X, X) / (2 * 1.5**2))),
        ("Laplacian", np.exp(-cdist(X, X) / 1.5)),
    ],
)
def test_sigma_follows_the_thesis(name, expected):
    np.testing.assert_allclose(kernel(name, sigma=1.5).resolve(X)(X, X), expected, rtol=1e-12)


def test_gamma_and_sigma_together_are_refused():
    with pytest.raises(InputError, match="Give only one"):
        kernel("rbf", gamma=1, sigma=1)


def test_the_manhattan_laplacian_is_scikit_learns():
    found = kernel("laplacian", gamma=0.4, metric="manhattan")(X, X)
    np.testing.assert_allclose(found, laplacian_kernel(X, gamma=0.4), rtol=1e-12)


@pytest.mark.parametrize("rule", ["scale", "auto"])
def test_gamma_rules_are_scikit_learns(rule):
    expected = ScikitSVR(gamma=rule).fit(3 * X + 1, Y)._gamma
    assert kernel("rbf", gamma=rule).resolve(3 * X + 1).gamma == pytest.approx(expected)


@pytest.mark.parametrize("name", [*oracle.KERNELS[1:], "matern"])
def test_the_default_width_follows_a_change_of_units(name):
    expected = kernel(name).resolve(X)(X, X)
    np.testing.assert_allclose(kernel(name).resolve(50 * X)(50 * X, 50 * X), expected, atol=1e-11)


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_matern_is_scikit_learns_and_runs_fused(nu):
    expected = Matern(length_scale=2.5, nu=nu)(X)
    for matern in kernel("matern", gamma=0.4, nu=nu), kernel("matern", sigma=2.5, nu=nu):
        np.testing.assert_allclose(matern(X, X), expected, rtol=1e-11)
        assert trace(matern.profile) is not None


def test_an_svr_with_matern_is_libsvms_on_scikit_learns_matrix():
    matrix = Matern(length_scale=2.0, nu=1.5)(X)
    expected = ScikitSVR(kernel="precomputed", tol=1e-8).fit(matrix, Y).predict(matrix)
    found = SVR(kernel="matern", gamma=0.5, tol=1e-9).fit(X, Y).predict(X)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_matern_refuses_any_other_smoothness():
    with pytest.raises(InputError, match=r"nu of matern must be 0\.5, 1\.5 or 2\.5, not 2\."):
        kernel("matern", nu=2)


def test_the_nu_of_matern_and_of_a_model_can_be_set_apart():
    params = {"matern.nu": 2.5, "sklearn-nu.nu": 0.3}
    (row,) = sweep(models="sklearn-nu", kernels="matern", params=params, dry_run=True).iloc
    assert (row["matern.nu"], row["sklearn-nu.nu"], row.skip) == (2.5, 0.3, "")


def test_a_bare_sweep_has_six_kernels_and_no_baseline():
    planned = sweep(dry_run=True)
    assert set(planned.kernel) == set(oracle.KERNELS)
    assert set(planned.model) == {"l1", "l2", "glmm", "sklearn"}
