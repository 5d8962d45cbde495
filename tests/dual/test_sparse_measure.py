import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from svrbench.gram.pairwise import Profile

_METRICS = {"dot": np.dot, "sqeuclidean": "sqeuclidean", "manhattan": "cityblock"}


@pytest.mark.parametrize("metric", _METRICS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_rows_are_measured_as_dense_ones(metric, offset):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 12)) * (rng.random((30, 12)) < 0.2)
    x[:, 0] = offset + rng.normal(size=30)  # a feature that all rows have, perhaps far from zero
    x[3], x[25] = 0, x[2]
    expected, rows = cdist(x[:20], x[10:], _METRICS[metric]), sparse.csr_matrix(x)
    measure = Profile(metric, lambda value: value, "identity").measure
    for left, right in (rows[:20], rows[10:]), (x[:20], rows[10:]), (rows[:20], x[10:]):
        assert measure(left, right) == pytest.approx(expected, rel=1e-11, abs=0)
