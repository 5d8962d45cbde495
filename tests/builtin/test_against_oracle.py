import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import oracle
from svrbench import SVR

pytestmark = pytest.mark.filterwarnings("error")
PARAMS = {"C": 2.0, "epsilon": 0.15, "lam": 0.3}
# The others go far beyond the gap that they are asked for. `native` stops on it.
TOL = dict.fromkeys(oracle.BACKENDS, 1e-6) | {"native": 1e-10}


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize("backend", oracle.available())
@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("model", oracle.MODELS)
def test_every_combination_matches_libsvm(model, kernel, backend, weighted):
    (x, y), (x_test, _) = oracle.wave(), oracle.wave(seed=1)
    weights = np.random.default_rng(2).uniform(0.2, 3, len(y)) if weighted else None
    train, test = (oracle.matrix(kernel, a, x, gamma=0.3, coef0=0.5) for a in (x, x_test))
    beta, expected = oracle.by_libsvm(train, test, y, *oracle.penalty(model, **PARAMS), weights)

    svr = SVR(model=model, kernel=kernel, backend=backend, gamma=0.3, coef0=0.5, **PARAMS)
    svr.set_params(tol=TOL[backend]).fit(x, y, sample_weight=weights)

    np.testing.assert_allclose(svr.predict(x_test), expected, atol=2e-4)
    support = np.arange(len(y)) if kernel == "sigmoid" else np.flatnonzero(beta)
    np.testing.assert_array_equal(svr.support_, support)


@pytest.mark.parametrize("backend", oracle.available())
@pytest.mark.parametrize("model", oracle.MODELS)
def test_the_dual_solves_the_primal(model, backend):
    x, y = oracle.wave()
    _, weights, intercept = oracle.by_primal(x, y, *oracle.penalty(model, **PARAMS))
    svr = SVR(model=model, kernel="linear", backend=backend, tol=TOL[backend], **PARAMS).fit(x, y)
    np.testing.assert_allclose(svr.coef_[0], weights, atol=1e-4)
    assert svr.intercept_[0] == pytest.approx(intercept, abs=1e-4)


def test_least_squares_is_kernel_ridge_with_a_free_constant():
    x, y = oracle.wave()
    train = oracle.matrix("rbf", x, x, gamma=0.3) + 1e7
    expected = KernelRidge(alpha=1 / 2, kernel="precomputed").fit(train, y).predict(train)
    svr = SVR(model="ls", C=2, gamma=0.3, tol=1e-10).fit(x, y)
    np.testing.assert_allclose(svr.predict(x), expected, atol=1e-4)


def test_poly_with_a_negative_constant_is_repaired():
    (x, y), (x_test, _) = oracle.wave(), oracle.wave(seed=1)
    train, test = (oracle.matrix("poly", a, x, gamma=0.3, coef0=-1) for a in (x, x_test))
    _, expected = oracle.by_libsvm(train, test, y, 0.1, 0, 1)
    svr = SVR(kernel="poly", gamma=0.3, coef0=-1, tol=1e-8).fit(x, y)
    np.testing.assert_allclose(svr.predict(x_test), expected, atol=2e-4)
