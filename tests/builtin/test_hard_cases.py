"""Inputs that break SVR solvers. Each must give the right answer or an honest status."""

import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import oracle
from sample_plugins import NotANumber
from svrbench import SVR, FitError, InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore:The kernel is so narrow")
each_backend = pytest.mark.parametrize("backend", oracle.available())


def answers(x, y, **params):
    """The fit of each backend that gives one. Any that falls short of the optimum must say so."""
    fits = {}
    for backend in oracle.available():
        svr = SVR(backend=backend, tol=1e-6, max_iter=20_000, **params)
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                svr.fit(x, y)
        except FitError as error:
            assert backend in str(error)  # noqa: PT017 (only some backends raise)
            continue
        assert [w.category for w in caught] == [ConvergenceWarning] * svr.fit_status_
        assert np.isfinite(svr.predict(x)).all()
        fits[backend] = svr
    return fits


@each_backend
@pytest.mark.parametrize(("spread", "model"), [(0.0, "l1"), (0.0, "ls"), (0.02, "l2")])
def test_targets_inside_the_tube_give_a_constant(backend, spread, model):
    x, y = oracle.wave()
    y = 7.3 + spread * y
    with pytest.warns(UserWarning, match="tube is wider" if spread else "same target"):
        svr = SVR(model=model, backend=backend).fit(x, y)
    assert (svr.n_support_[0], svr.gap_) == (0, 0)
    np.testing.assert_allclose(svr.predict(x), (y.min() + y.max()) / 2)


@each_backend
def test_every_coefficient_at_its_bound_leaves_a_finite_intercept(backend):
    x, y = oracle.wave()
    with pytest.warns(UserWarning, match="C is too small"):
        svr = SVR(backend=backend, C=1e-6, epsilon=0, tol=1e-6).fit(x, y)
    np.testing.assert_allclose(np.abs(svr.dual_coef_), 1e-6, rtol=1e-2)
    assert svr.intercept_[0] == pytest.approx(np.median(y), abs=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("model", ["l1", "l2"])
@pytest.mark.parametrize("C", [1e-3, 1, 1e3, 1e6])
def test_whoever_claims_the_optimum_agrees(C, model, kernel):
    x, y = oracle.wave()
    fits = answers(x, y, model=model, kernel=kernel, C=C, gamma=0.3)
    fits = {backend: svr for backend, svr in fits.items() if not svr.fit_status_}
    assert len(fits) >= (len(oracle.available()) if C <= 1 else 1)
    train, first = oracle.matrix(kernel, x, x, gamma=0.3), next(iter(fits.values()))
    for svr in fits.values():
        beta = np.bincount(svr.support_, svr.dual_coef_[0], len(y))
        penalty = oracle.penalty(model, C, 0.1, 0)
        assert oracle.gap(train, y, beta, svr.intercept_[0], *penalty) < 1.1e-6
        np.testing.assert_allclose(svr.predict(x), first.predict(x), atol=2e-3)


@each_backend
@pytest.mark.parametrize("model", ["l1", "l2"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e7)])
def test_units_offset_and_order_of_the_rows_change_nothing(backend, model, unit, offset):
    x, y = oracle.wave()
    train = oracle.matrix("rbf", x, x, gamma=0.3)
    _, expected = oracle.by_libsvm(train, train, y, *oracle.penalty(model, 1, 0.1, 0))
    order = np.random.default_rng(0).permutation(len(y))
    C = unit if model == "l1" else 1
    svr = SVR(model=model, backend=backend, C=C, epsilon=0.1 * unit, gamma=0.3, tol=1e-6)
    svr.fit(x[order], y[order] * unit + offset)
    np.testing.assert_allclose((svr.predict(x) - offset) / unit, expected, atol=1e-3)


@each_backend
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("disagreement", [0.0, 0.5])
def test_each_row_twice(backend, kernel, disagreement):
    x, y = oracle.wave(40)
    x, y = np.vstack([x, x]), np.concatenate([y, y + disagreement * np.cos(7 * y)])
    train = oracle.matrix(kernel, x, x, gamma=0.3)
    _, expected = oracle.by_libsvm(train, train, y, 0.1, 0, 1)
    svr = SVR(kernel=kernel, backend=backend, gamma=0.3, tol=1e-6).fit(x, y)
    np.testing.assert_allclose(svr.predict(x), expected, atol=1e-3)
    beta = np.bincount(svr.support_, svr.dual_coef_[0], len(y))
    assert oracle.gap(train, y, beta, svr.intercept_[0], 0.1, 0, 1) < 1.1e-6


@each_backend
@pytest.mark.parametrize(
    ("rows", "features", "kernel", "gamma"),
    [
        (100, 2, "linear", 1),
        (60, 3, "rbf", 1e6),
        (40, 1, "rbf", 1),
        (10, 50, "linear", 1),
        (2, 3, "rbf", 1),
    ],
    ids=["rank two", "nearly the identity", "one feature", "wide", "two rows"],
)
def test_awkward_shapes_and_spectra(backend, rows, features, kernel, gamma):
    x, y = oracle.wave(rows, features)
    train = oracle.matrix(kernel, x, x, gamma)
    _, expected = oracle.by_libsvm(train, train, y, 0.1, 0, 1)
    svr = SVR(kernel=kernel, backend=backend, gamma=gamma).fit(x, y)
    np.testing.assert_allclose(svr.predict(x), expected, atol=1e-3)


@each_backend
@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_constant_features_predict_the_median(backend, kernel, value):
    _, y = oracle.wave(31)
    x = np.full((len(y), 3), value)
    with pytest.warns(UserWarning, match="check that the features vary"):
        svr = SVR(kernel=kernel, backend=backend, epsilon=0).fit(x, y)
    assert np.isfinite(getattr(svr.kernel_, "gamma", 0))
    np.testing.assert_allclose(svr.predict(x), np.median(y), atol=1e-6)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 2.0**12), (np.float64, 2.0**40)])
@pytest.mark.parametrize("kernel", ["rbf", "exponential", "laplacian"])
def test_an_offset_leaves_a_radial_kernel_as_it_was(kernel, dtype, offset):
    x, y = oracle.wave()
    x = np.round(x * 256) / 256  # so that the shifted values are exact
    shifted = (x + offset).astype(dtype)
    expected = SVR(kernel=kernel, tol=1e-8).fit(x, y).predict(x)
    found = SVR(kernel=kernel, tol=1e-8).fit(shifted, y).predict(shifted)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def exact_polynomial_gap(svr, x, y, C, epsilon):
    """The relative duality gap of an L1 fit, in fractions, since floats cancel at these sizes."""
    exact = np.vectorize(Fraction, otypes=[object])
    x, y, beta = map(exact, (x, y, np.bincount(svr.support_, svr.dual_coef_[0], len(y))))
    kernel = svr.kernel_
    product = (Fraction(kernel.gamma) * (x @ x.T) + Fraction(kernel.coef0)) ** kernel.degree @ beta
    excess = abs(y - product - Fraction(svr.intercept_[0])) - Fraction(epsilon)
    primal = beta @ product / 2 + Fraction(C) * np.maximum(excess, 0).sum()
    dual = y @ beta - beta @ product / 2 - Fraction(epsilon) * abs(beta).sum()
    return float((primal - dual) / primal)


@pytest.mark.parametrize(
    ("unit", "C", "params"),
    [(1e3, 1, {"gamma": 1.0}), (1, 1e5, {"degree": 9}), (1, 1, {"degree": 9})],
    ids=["unscaled", "degree 9 and a large C", "degree 9"],
)
def test_a_wild_polynomial_never_understates_its_gap(unit, C, params):
    x, y = oracle.wave()
    fits = answers(x * unit, y, kernel="poly", coef0=1, C=C, epsilon=0.1, **params)
    assert "native" in fits
    for backend, svr in fits.items():
        gap = exact_polynomial_gap(svr, x * unit, y, C, 0.1)
        assert gap <= 1.01 * svr.gap_, backend
        assert gap <= 1e-6 or svr.fit_status_, backend


@pytest.mark.parametrize("value", [1e200, np.inf, np.nan])
def test_an_unusable_value_is_named(value):
    x, y = oracle.wave()
    frame = pd.DataFrame(x.copy(), columns=["a", "b", "c"])
    frame.loc[4, "b"] = value
    with pytest.raises(InputError, match="row 5 of column 'b'"):
        SVR().fit(frame, y)
    y[6] = value
    with pytest.raises(InputError, match=r"y has .* row 7"):
        SVR().fit(x, y)


@each_backend
def test_a_kernel_that_is_not_finite_is_named(backend):
    x, y = oracle.wave()
    with pytest.raises(FitError, match="'not-a-number' gave NaN"):
        SVR(kernel=NotANumber, backend=backend).fit(x, y)
    with pytest.raises(FitError, match="'poly' gave NaN or infinite"):
        SVR(kernel="poly", gamma=1.0, degree=9, backend=backend).fit(x * 1e50, y)


@each_backend
def test_an_iteration_limit_is_reported_in_the_solvers_words(backend):
    word = {
        "ecos": "Maximum number of iterations",
        "osqp": "maximum iterations reached",
        "scs": "reached max_iters",
        "clarabel": "MaxIterations",
        "libsvm": "terminated early",
        "native": "stopped at max_iter=2",
    }[backend]
    with pytest.raises((ConvergenceWarning, FitError), match=f"{backend} .*{word}"):
        SVR(backend=backend, max_iter=2).fit(*oracle.wave())


@each_backend
@pytest.mark.parametrize("model", ["l1", "l2"])
def test_a_timestamp_leaves_the_linear_kernel_as_it_was(backend, model):
    x, y = oracle.wave()
    x, offset = np.round(x * 256) / 256, np.array([1.7e9, 0, 0])
    _, weights, intercept = oracle.by_primal(x, y, *oracle.penalty(model, 1, 0.1, 0))
    svr = SVR(model=model, kernel="linear", backend=backend, tol=1e-6).fit(x + offset, y)
    np.testing.assert_allclose(svr.predict(x + offset), x @ weights + intercept, atol=2e-3)
    np.testing.assert_allclose(
        (x + offset) @ svr.coef_[0] + svr.intercept_, svr.predict(x + offset)
    )


@pytest.mark.parametrize("rows", [100, 3000])
def test_a_feature_in_millions_fits_well_but_is_not_certified_beyond_rounding(rows):
    x, _ = oracle.wave(rows, 2)
    y = x.sum(axis=1) + 0.2 * np.cos(40 * x[:, 0])
    with pytest.warns(ConvergenceWarning, match="Scale the data"):
        svr = SVR(kernel="linear").fit(x * [1e6, 1], y)
    assert svr.score(x * [1e6, 1], y) > 0.98
