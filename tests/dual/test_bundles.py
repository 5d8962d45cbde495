import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from svrbench.gram.pairwise import Profile, Term, WeightedSum
from svrbench.gram.pairwise.bundles import Bundled, bundled

_METRICS = {"dot": np.dot, "sqeuclidean": "sqeuclidean", "manhattan": "cityblock"}


def _table(rows=150):
    """Numbers between categories. Some rows have no level, and some levels have any value."""
    rng = np.random.default_rng(0)
    small, large, signed = (np.eye(n + 1)[rng.integers(n + 1, size=rows), 1:] for n in (2, 40, 9))
    numbers = rng.normal([0, 1e6, 0], size=(rows, 3))
    x = np.hstack([small, numbers[:, :2], large, signed * numbers[:, 2:], numbers[:, :1]])
    x[-1] = x[0]
    return x


@pytest.mark.parametrize("metric", _METRICS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_bundled_rows_are_measured_as_dense_ones(metric, form):
    x, profile = _table(), Profile(metric, lambda value: value + 0.0, "identity")
    a, b, expected = form(x[:80]), form(x[70:]), cdist(x, x, _METRICS[metric])
    assert bundled(a, b)[0].shape[1] <= 10
    assert profile.matrix(a, b) == pytest.approx(expected[:80, 70:], rel=1e-13, abs=0)
    assert profile.matrix(a, b, np.float32) == pytest.approx(expected[:80, 70:], rel=1e-5)
    assert profile.square(form(x)) == pytest.approx(expected, rel=1e-13, abs=0)
    v = np.linspace(1, 2, 80)
    assert profile.product(a, b, v) == pytest.approx(expected[:80, 70:] @ v, rel=1e-13)


def test_each_level_of_a_bundle_keeps_its_own_width():
    x = _table()
    widths = np.random.default_rng(1).uniform(0.5, 5, (2, x.shape[1]))
    kernels = [Profile(m, lambda d: np.exp(-d), m) for m in ("sqeuclidean", "manhattan")]
    total = WeightedSum([Term(0.5, k, w) for k, w in zip(kernels, widths, strict=True)], "sum")
    parts = zip(widths, ("sqeuclidean", "cityblock"), strict=True)
    expected = sum(np.exp(-cdist(x / w, x / w, metric)) for w, metric in parts) / 2
    assert total.matrix(x, x) == pytest.approx(expected, rel=1e-8)


def test_features_that_share_rows_are_not_bundled():
    x = sparse.random(200, 2000, density=0.01, format="csr", random_state=0)
    assert not isinstance(bundled(x, x)[0], Bundled)
