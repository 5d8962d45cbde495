"""The Tanimoto kernel, and kernels that ask for unscaled features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import svm

import svrbench
from svrbench_plugins.kernels.tanimoto import Tanimoto

QUIET = {"models": "l1", "backends": "native", "jobs": 1, "progress": False}


def closed_form(a, b):
    dots = a @ b.T
    union = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - dots
    return np.divide(dots, union, out=np.ones_like(dots), where=union != 0)


def bits(rows, width, share=0.2):
    x = (np.random.default_rng(width).random((rows, width)) < share).astype(float)
    x[3] = x[-1] = 0
    return x


def molecules(rows=80):
    x = bits(rows, 12, 0.4)
    x[:, 0] = 1  # a bit that all rows have still counts
    y = x[:, 1] * x[:, 2] + x[:, 3:].sum(axis=1) / 3 + np.sin(np.arange(rows)) / 10
    return x, y


def oracle(x, y, new):
    """Predictions of the default l1 on raw rows, with only the target standardised."""
    svr = svm.SVR(kernel="precomputed", tol=1e-9).fit(closed_form(x, x), (y - y.mean()) / y.std())
    return svr.predict(closed_form(new, x)) * y.std() + y.mean()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("width", "share"), [(1, 0.5), (65, 0.3), (300, 0.001), (2048, 0.03)])
def test_on_bits_it_is_one_less_the_jaccard_distance(form, width, share):
    x = bits(300, width, share)
    expected = 1 - cdist(x > 0, x > 0, "jaccard")
    kernel = Tanimoto().pairwise()
    np.testing.assert_allclose(kernel.square(form(x)), expected, atol=1e-14)
    np.testing.assert_allclose(kernel.matrix(x[:7], form(x)), expected[:7], atol=1e-14)
    np.testing.assert_array_equal(kernel.diagonal(form(x)), 1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("share", [0.02, 0.6])
def test_on_counts_and_signed_numbers_it_has_the_closed_form_and_is_definite(form, share):
    rng = np.random.default_rng(0)
    flags, kernel, v = bits(150, 70, share), Tanimoto().pairwise(), rng.normal(size=150)
    for x in flags * rng.integers(1, 9, flags.shape), flags * rng.normal(size=flags.shape):
        matrix = kernel.square(form(x))
        np.testing.assert_allclose(matrix, closed_form(x, x), atol=1e-13)
        product = kernel.product(form(flags), form(x), v)  # only one side is bits
        np.testing.assert_allclose(product, closed_form(flags, x) @ v, atol=1e-12)
        assert np.linalg.eigvalsh(matrix)[0] > -1e-10


@pytest.mark.parametrize("cache_size", [None, 0.5])
def test_the_estimator_matches_libsvm_whether_or_not_the_matrix_fits_in_its_cache(cache_size):
    x = bits(400, 100)
    y, matrix = x[:, :9].sum(axis=1), closed_form(x, x)
    svr = svrbench.SVR(kernel="tanimoto", tol=1e-9, cache_size=cache_size).fit(x, y)
    expected = svm.SVR(kernel="precomputed", tol=1e-9).fit(matrix, y).predict(matrix)
    np.testing.assert_allclose(svr.predict(x), expected, atol=1e-4)


@pytest.mark.parametrize("spelling", ["numbers", "booleans", "words", "categories"])
def test_a_saved_model_sees_raw_bits_however_they_are_spelt(spelling, recwarn):
    x, y = molecules()
    frame = pd.DataFrame(x.astype(int)).add_prefix("bit")
    frame = {
        "numbers": frame,
        "booleans": frame.astype(bool),
        "words": frame.map(["No", "Yes"].__getitem__),
        "categories": frame.astype("category"),
    }[spelling]
    model = svrbench.fit(data=frame[:60].assign(y=y[:60]), target="y", kernel="tanimoto")
    np.testing.assert_allclose(model.predict(frame[60:]), oracle(x[:60], y[:60], x[60:]), atol=1e-3)
    assert not [warning for warning in recwarn if "new categories" in str(warning.message)]


def test_one_sweep_scales_for_one_kernel_and_not_for_another_and_says_so():
    x, y = molecules()
    data = {"data": (x[:60], y[:60]), "test_data": (x[60:], y[60:]), **QUIET}
    table = svrbench.sweep(**data, kernels="rbf,tanimoto,tanimoto+rbf,laplacian")
    assert list(table.unscaled_features.notna()) == [False, True, True, False]
    assert table.mse[1] == pytest.approx(
        np.mean((oracle(x[:60], y[:60], x[60:]) - y[60:]) ** 2), 1e-3
    )
    alone = svrbench.sweep(**data, kernels="laplacian", force=True)
    assert table.mse[3] == pytest.approx(alone.mse[0])


def test_a_search_resolves_and_fits_on_unscaled_features():
    @dataclass(frozen=True)
    class Picky(svrbench.ProfileKernel):
        name = "picky"
        unscaled_features = True
        width: float | str = svrbench.param("most", search=(0.5, 2))

        def resolve(self, x, weights=None):
            assert set(np.unique(x)) == {0, 100}
            return Picky(x.max()) if self.width == "most" else self

        def profile(self, value):
            return np.exp(-value / self.width)

    x, y = molecules()
    table = svrbench.tune(data=(100 * x, y), kernels=[Picky], trials=3, inner_folds=2, **QUIET)
    assert (table.status[0], 50 <= table.width[0] <= 200) == ("optimal", True)


@pytest.mark.parametrize("unscaled", [True, False])
def test_the_kit_gives_a_kernel_the_rows_that_it_asks_for(unscaled):
    class Hellinger(svrbench.FeatureKernel):
        name = "hellinger"
        unscaled_features = unscaled

        def features(self, x):
            return np.sqrt(x)

    def passes(check):
        try:
            check()
        except svrbench.ConformanceError:
            return False
        return True

    assert all(map(passes, svrbench.checks(Hellinger))) == unscaled
