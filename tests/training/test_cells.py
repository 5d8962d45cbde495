"""Local models, against the exact fit and against scikit-learn's fits of the same cells."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_friedman1

from svrbench import SVR, InputError
from svrbench.training.cells.tree import grow

X, Y = make_friedman1(5_000, 5, noise=1, random_state=0)
X, Y = (X - X.mean(axis=0)) / X.std(axis=0), (Y - Y.mean()) / Y.std()
SEEN, NEW = slice(3_000), slice(3_000, None)


@pytest.mark.parametrize("seed", range(12))
def test_cells_cover_all_rows_evenly_and_shares_sum_to_one(seed):
    rng = np.random.default_rng(seed)
    rows, size = rng.integers(300, 3_000), rng.integers(10, 290)
    x = rng.normal(size=(rows, 3)) if seed % 3 else rng.integers(seed % 2 + 1, size=(rows, 2)) * 1.0
    tree, members = grow(x, size, 1.0)
    assert len(members) == tree.count == -(-rows // size)
    assert set(np.concatenate(members)) == set(range(rows))
    assert max(map(len, members)) <= 2 * size + 5
    total = np.zeros(rows)
    for _, reached, shares in tree.shares(x + rng.normal(0, seed % 2, x.shape)):
        total[reached] += shares
    np.testing.assert_allclose(total, 1)


def test_it_is_a_broad_fit_plus_a_blend_of_exact_local_ones():
    x, y, peer = X[:900], Y[:900], {"gamma": 0.2, "tol": 1e-9}
    ours = SVR(cell_size=100, gamma=0.2, tol=1e-11).fit(x, y)
    sample = np.random.default_rng(0).permutation(900)[:300]
    broad = svm.SVR(**peer).fit(x[sample], y[sample])
    (tree, members), left = grow(x, 100, 1.0), y - broad.predict(x)
    expected = broad.predict(X[NEW])
    for cell, rows, shares in tree.shares(X[NEW]):
        local = svm.SVR(**peer).fit(x[members[cell]], left[members[cell]])
        expected[rows] += shares * local.predict(X[NEW][rows])
    np.testing.assert_allclose(ours.predict(X[NEW]), expected, atol=1e-3)
    assert ours.gap_ <= 1e-11
    np.testing.assert_array_equal(ours.support_vectors_, x[ours.support_])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "l2", "kernel": "laplacian"},
        {"model": "glmm", "kernel": "multiscale", "widths": "learned"},
        {"model": "quantile", "kernel": "linear"},
    ],
)
def test_it_is_about_as_good_as_the_exact_fit(options):
    local, exact = (SVR(cell_size=n, **options).fit(X[SEEN], Y[SEEN]) for n in (500, None))
    assert (local.cells_.tree.count, local.fit_status_) == (6, 0)
    assert 1 - local.score(X[NEW], Y[NEW]) < 1.15 * (1 - exact.score(X[NEW], Y[NEW]))


def test_predictions_do_not_jump():
    """Along a line, a jump would keep its size as the steps shrink."""
    svr = SVR(cell_size=50, C=10).fit(X[SEEN], Y[SEEN])
    lines = (np.linspace(-1.7, 1.7, n)[:, None] * [1, -1, 1, 0.5, 1] for n in (20_000, 200_000))
    coarse, fine = (np.abs(np.diff(svr.predict(line))).max() for line in lines)
    assert fine < 0.15 * coarse


def test_few_rows_are_one_exact_fit():
    local, exact = (SVR(cell_size=n).fit(X[:200], Y[:200]) for n in (200, None))
    np.testing.assert_array_equal(local.predict(X[NEW]), exact.predict(X[NEW]))


def test_rows_of_weight_zero_are_left_out():
    weights = np.arange(900) % 3
    kept = np.flatnonzero(weights)
    weighted = SVR(cell_size=100).fit(X[:900], Y[:900], weights)
    without = SVR(cell_size=100).fit(X[kept], Y[kept], weights[kept])
    np.testing.assert_allclose(weighted.predict(X[NEW]), without.predict(X[NEW]), atol=1e-9)


def test_sparse_rows_give_the_model_of_dense_ones():
    x = sparse.random(400, 30, 0.08, "csr", random_state=0)
    y = np.sin(3 * x @ np.linspace(-1, 1, 30))
    one, other = (SVR(cell_size=100, tol=1e-10).fit(rows, y) for rows in (x, x.toarray()))
    np.testing.assert_allclose(one.predict(x), other.predict(x.toarray()), atol=1e-3)


def test_one_cell_that_falls_short_is_reported():
    with pytest.warns(match="above tol"):
        svr = SVR(cell_size=100, max_iter=3, C=100).fit(X[:400], Y[:400])
    assert svr.fit_status_ == 1


@pytest.mark.parametrize("options", [{"cell_size": 3}, {"cell_size": 50, "kernel": np.inner}])
def test_unusable_cells_are_refused(options):
    with pytest.raises(InputError, match="cell_size"):
        SVR(**options).fit(X[:99], Y[:99])
