import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVR as ScikitSVR

import oracle
from svrbench import InputError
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


@pytest.mark.parametrize("name", oracle.KERNELS[1:])
def test_the_default_width_follows_a_change_of_units(name):
    expected = kernel(name).resolve(X)(X, X)
    np.testing.assert_allclose(kernel(name).resolve(50 * X)(50 * X, 50 * X), expected, atol=1e-11)
