import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from svrbench import FitError
from svrbench.compiling.compiled import in_parallel
from svrbench.gram.pairwise import Pairwise, Profile
from svrbench.gram.pairwise.trace import trace

FUSED = [
    lambda d: d,
    lambda d: np.exp(-0.3 * d),
    lambda d: (1 + d + d**2 / 3) * np.exp(-d / 4),
    lambda d: 2 - 1 / (1 + np.square(d)) ** 0.5,
    lambda d: (0.1 * d - 1) ** 7 + (d * d + 1) ** -2 - d**0,
]
IN_NUMPY = [np.tanh, lambda d: np.where(d > 1, d, 0), lambda d: (1 + d * d) ** -0.3]
MEASURES = {
    "dot": lambda a, b: a @ b.T,
    "sqeuclidean": lambda a, b: cdist(a, b, "sqeuclidean"),
    "euclidean": cdist,
    "manhattan": lambda a, b: cdist(a, b, "cityblock"),
}


def test_only_plain_arithmetic_is_fused():
    assert all(trace(profile) is not None for profile in FUSED)
    assert all(trace(profile) is None for profile in IN_NUMPY)


@pytest.mark.parametrize("profile", FUSED + IN_NUMPY)
@pytest.mark.parametrize("metric", MEASURES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 257, 3), (301, 1030, 9)])
def test_a_profile_matches_numpy(profile, metric, shape):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=shape[::2]), rng.normal(size=shape[1:])
    v = rng.normal(size=len(b))
    expected, kernel = profile(MEASURES[metric](a, b)), Profile(metric, profile, "test")
    scale = np.abs(expected).max()
    np.testing.assert_allclose(kernel.matrix(a, b), expected, atol=1e-13 * scale, rtol=0)
    np.testing.assert_allclose(kernel.product(a, b, v), expected @ v, atol=1e-12 * scale, rtol=0)
    np.testing.assert_allclose(kernel.diagonal(a), np.diag(profile(MEASURES[metric](a, a))))


@pytest.mark.parametrize("metric", MEASURES)
def test_sparse_rows_match_dense_ones(metric):
    a = sparse.random(40, 300, 0.05, "csr", random_state=0)
    kernel = Profile(metric, FUSED[1], "test")
    expected = kernel.matrix(a.toarray(), a.toarray())
    np.testing.assert_allclose(kernel.matrix(a, a), expected, rtol=1e-12)
    np.testing.assert_allclose(kernel.matrix(a.toarray(), a), expected, rtol=1e-12)


def test_the_exponential_is_exact_to_rounding():
    x = np.concatenate([np.linspace(-599, 700, 20_001), [0.0, -1e9]])
    found = Profile("dot", np.exp, "exp").matrix(np.ones((1, 1)), x[:, None])[0]
    # Rounding x itself already moves exp(x) by |x| units in the last place.
    assert (np.abs(found - np.exp(x)) <= (4 + np.abs(x)) * 2.3e-16 * np.exp(x)).all()


def test_a_wrong_shape_names_the_kernel():
    with pytest.raises(FitError, match=r"'rowwise' returned shape \(3,\)"):
        Pairwise(lambda a, b: a.sum(axis=1), "rowwise").matrix(np.eye(3), np.eye(3))


@pytest.mark.parametrize("bad", range(4))
def test_an_error_in_any_thread_reaches_the_caller(bad):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / (item - bad), range(4))


@pytest.mark.parametrize("metric", MEASURES)
@pytest.mark.parametrize("shape", [(5, 2), (6, 1), (49, 40), (259, 3), (530, 300)])
def test_the_whole_matrix_is_right_and_exactly_symmetric(metric, shape):
    x = np.random.default_rng(0).normal(size=shape) / shape[1] ** 0.5
    found, expected = Profile(metric, FUSED[2], "test").square(x), FUSED[2](MEASURES[metric](x, x))
    np.testing.assert_allclose(found, expected, atol=1e-13 * np.abs(expected).max(), rtol=0)
    assert (found == found.T).all()


@pytest.mark.parametrize("layout", ["spread", "offset", "clusters", "twins"])
def test_distances_on_many_features_keep_their_digits(layout):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 200))
    if layout == "offset":
        x += 1e6
    elif layout == "clusters":
        x += 1e4 * rng.normal(size=(3, 200))[rng.integers(3, size=300)]
    elif layout == "twins":
        x[150:] = x[:150] + np.geomspace(1e-12, 1, 150)[:, None] * x[150:]
    exact = np.array([np.square(row - x.astype(np.longdouble)).sum(axis=1) for row in x], float)
    found = Profile("sqeuclidean", FUSED[0], "test").square(x)
    np.testing.assert_allclose(found, exact, rtol=3e-15, atol=0)


def test_an_overflow_in_the_whole_matrix_names_the_kernel():
    with pytest.raises(FitError, match="'steep' gave NaN or infinite"):
        Profile("dot", np.exp, "steep").square(np.full((10, 2), 30.0))
