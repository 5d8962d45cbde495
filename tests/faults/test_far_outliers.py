"""One far outlier in the target neither loosens the certificate nor makes a model look constant."""

import numpy as np
import pytest
from sklearn import svm

import oracle
from svrbench import SVR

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
