"""One far outlier in the target neither loosens the certificate nor makes a model look constant."""

import numpy as np
import pytest
from sklearn import svm

import oracle
from svrbench import SVR, InputError

pytestmark = pytest.mark.filterwarnings("error")

X, Y = oracle.wave(200)
NEW = oracle.wave(50, seed=1)[0]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("outlier", [9_999_999, -1e9, 1e12])
def test_the_other_rows_are_fitted_as_closely_as_ever(kernel, outlier):
    y = np.append(outlier, Y[1:])
    expected = svm.SVR(kernel=kernel, tol=1e-6).fit(X, y).predict(NEW)
    np.testing.assert_allclose(SVR(kernel=kernel).fit(X, y).predict(NEW), expected, atol=0.02)


def test_a_target_that_is_mostly_zero_gets_no_false_warning():
    y = np.where(X[:, 0] > np.quantile(X[:, 0], 0.85), 1.0, 0.0)
    y[0] = 1e5
    assert np.ptp(SVR().fit(X, y).predict(X)) > 0.5


def test_a_fill_value_that_would_erase_the_other_targets_is_refused():
    with pytest.raises(InputError, match="training row 1 "):
        SVR().fit(X, np.append(1e20, Y[1:]))


@pytest.mark.parametrize("epsilon", [0.0, 0.01])
def test_a_narrow_peak_among_vanishing_targets_is_no_outlier(epsilon):
    x = np.linspace(-3, 3, 200)[:, None]
    y, options = np.exp(-100 * x[:, 0] ** 2), {"gamma": 50, "epsilon": epsilon}
    expected = svm.SVR(tol=1e-6, **options).fit(x, y).predict(x)
    np.testing.assert_allclose(SVR(**options).fit(x, y).predict(x), expected, atol=0.005)
