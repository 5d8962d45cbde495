"""Widths and sums of kernels, against scikit-learn's Gaussian processes and its SVR."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics.pairwise import laplacian_kernel

import svrbench
from svrbench import SVR, InputError
from svrbench.training.widths.blocks import neighbour_blocks
from svrbench.training.widths.likelihood import Block, Likelihood
from svrbench_plugins.kernels.matern import Matern
from svrbench_plugins.kernels.multiscale import Multiscale

X, Y = make_friedman1(1_300, 12, noise=0.5, random_state=0)
X, Y = (X - X.mean(axis=0)) / X.std(axis=0), (Y - Y.mean()) / Y.std()
NEW = slice(900, None)


@dataclass(frozen=True)
class Cauchy(svrbench.ProfileKernel):
    name = "cauchy"
    width: float = svrbench.param(1.0, above=0)

    def profile(self, distance):
        return 1 / (1 + np.square(distance / self.width))


@dataclass(frozen=True)
class Uncompiled(svrbench.ProfileKernel):
    name = "uncompiled"
    metric = "manhattan"

    def profile(self, distance):
        return np.power(1 + distance / 20, -1.7)


def test_the_likelihood_and_its_gradient_are_scikit_learns():
    x, y, widths = X[:60, :4], Y[:60], np.array([0.7, 1.5, 3, 9])
    kernel = gp.ConstantKernel(2.5) * gp.Matern(widths) + gp.WhiteKernel(0.2)
    peer = GaussianProcessRegressor(kernel + gp.ConstantKernel(1, "fixed"), optimizer=None)
    value, gradient = peer.fit(x, y).log_marginal_likelihood(kernel.theta, eval_gradient=True)

    likelihood = Likelihood([Matern(1.0).pairwise()], 60)
    loss = likelihood.loss(Block(x, y, np.ones(60)), widths[None], np.array([2.5]), 0.2)
    assert loss.value + 30 * np.log(2 * np.pi) == pytest.approx(-value)
    ours = [*loss.by_signals, *loss.by_widths[0], loss.by_noise]
    np.testing.assert_allclose(ours, -gradient, rtol=1e-4)


def test_the_gradient_of_a_sum_with_weights_is_its_slope():
    rng, terms = np.random.default_rng(0), [k.pairwise() for k in (Cauchy(), Uncompiled())]
    block, likelihood = Block(X[:50, :3], Y[:50], rng.uniform(0.5, 2, 50)), Likelihood(terms, 50)

    def loss(logs):
        values = np.exp(logs)
        return likelihood.loss(block, values[3:].reshape(2, 3), values[1:3], values[0])

    found = loss(point := rng.normal(0, 0.5, 9))
    slopes = approx_fprime(point, lambda logs: loss(logs).value, 1e-6)
    ours = [found.by_noise, *found.by_signals, *found.by_widths.ravel()]
    np.testing.assert_allclose(ours, slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "matern", "laplacian", Cauchy, Uncompiled])
@pytest.mark.parametrize("rows", [200, 900])
def test_learned_widths_find_the_columns_that_matter(kernel, rows):
    learned, equal = (
        SVR(model="l2", kernel=kernel, C=30, widths=widths).fit(X[:rows], Y[:rows])
        for widths in ("learned", "equal")
    )
    assert set(learned.widths_.argsort()[:5]) == {0, 1, 2, 3, 4}
    assert 1 - learned.score(X[NEW], Y[NEW]) < 0.6 * (1 - equal.score(X[NEW], Y[NEW]))


@pytest.mark.parametrize("widths", ["learned", tuple(range(1, 13)), np.linspace(1, 3, 12)])
def test_widths_only_rescale_the_rows(widths):
    ours = SVR(C=3, gamma=0.2, widths=widths, tol=1e-9).fit(X[:150], Y[:150])
    peer = svm.SVR(C=3, gamma=0.2, tol=1e-8).fit(X[:150] / ours.widths_, Y[:150])
    np.testing.assert_allclose(ours.predict(X[NEW]), peer.predict(X[NEW] / ours.widths_), atol=1e-4)
    np.testing.assert_array_equal(ours.support_vectors_, X[ours.support_])


def test_gamma_acts_on_widths_that_do_not_depend_on_it():
    one, other = (SVR(gamma=g, widths="learned").fit(X[:150], Y[:150]) for g in (0.05, 0.5))
    np.testing.assert_array_equal(one.widths_, other.widths_)
    assert np.abs(one.predict(X[NEW]) - other.predict(X[NEW])).max() > 0.1


def test_learned_widths_undo_the_features_units():
    units = 10.0 ** np.arange(-5, 7)
    plain = SVR(widths="learned", C=10).fit(X[:200], Y[:200]).score(X[NEW], Y[NEW])
    odd = SVR(widths="learned", C=10).fit(X[:200] * units + 7, Y[:200])
    assert odd.score(X[NEW] * units + 7, Y[NEW]) == pytest.approx(plain, abs=0.01)


def test_sparse_rows_get_the_widths_of_dense_ones():
    x = sparse.random(120, 40, 0.08, "csr", random_state=0)
    y = np.sin(4 * x[:, 0].toarray()[:, 0]) + x[:, 1].toarray()[:, 0]
    one, other = (SVR(widths="learned", C=10, tol=1e-9).fit(rows, y) for rows in (x, x.toarray()))
    np.testing.assert_allclose(one.predict(x), other.predict(x.toarray()), atol=0.02)


def test_a_sum_is_the_sum_of_its_terms():
    a, b = X[:70], X[70:100]
    expected = 0.49 * gp.Matern(2.0)(a, b) + 0.49 * laplacian_kernel(a, b, 0.2 * 0.15)
    expected += 0.02 * laplacian_kernel(a, b, 4 * 0.15)
    kernel = Multiscale(gamma=0.5, ratio=0.3)
    np.testing.assert_allclose(kernel(a, b), expected, rtol=1e-9)
    np.testing.assert_allclose(kernel.pairwise().product(a, b, Y[:30]), expected @ Y[:30])


def test_a_sum_finds_the_effect_of_single_values():
    rng = np.random.default_rng(0)
    shop = rng.integers(60, size=len(Y))
    x, y = np.column_stack([X[:, :5], shop / shop.std()]), Y + 0.5 * rng.normal(size=60)[shop]
    svr = SVR(model="l2", kernel="multiscale", widths="learned", epsilon=0.01)
    assert svr.fit(x[:900], y[:900]).score(x[NEW], y[NEW]) > 0.97
    assert svr.widths_.shape == (3, 6)


@pytest.mark.filterwarnings("ignore:.*constant")
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X[:1], Y[:1]),
        (X[:2], Y[:2]),
        (X[:30], np.ones(30)),
        (np.ones((30, 3)), Y[:30]),
        (np.tile(X[:5], (200, 1)), np.tile(Y[:5], 200)),
        (np.zeros((900, 2)), Y[:900]),
    ],
)
@pytest.mark.parametrize("kernel", ["multiscale", "rbf"])
def test_rows_with_nothing_to_learn_from_still_fit(x, y, kernel):
    svr = SVR(kernel=kernel, widths="learned").fit(x, y)
    assert np.isfinite(svr.predict(x)).all()
    assert svr.fit_status_ == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "poly", "widths": "learned"}, "no function of a distance"),
        ({"kernel": lambda a, b: a @ b.T, "widths": "learned"}, "need a kernel plugin"),
        ({"widths": (1, 2)}, "2 values, and X has 12"),
        ({"widths": [0] * 12}, "above 0"),
        ({"widths": "learnt"}, "'learned'"),
    ],
)
def test_unusable_widths_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        SVR(**options).fit(X[:20], Y[:20])


@pytest.mark.parametrize("seed", range(20))
def test_blocks_of_neighbours_are_disjoint_and_as_many_as_asked(seed):
    rng = np.random.default_rng(seed)
    rows, size, count = rng.integers(1, 900), rng.integers(20, 200), rng.integers(1, 12)
    blocks = neighbour_blocks(z := rng.normal(size=(rows, 1)), size, count, rng)
    assert len(blocks) == min(count, -(-rows // size))
    assert max(map(len, blocks)) <= size
    ends = [
        end for block in sorted(blocks, key=lambda b: z[b].min()) for end in np.sort(z[block, 0])
    ]
    assert ends == sorted(set(ends))


def test_the_unit_of_sample_weights_does_not_change_a_learned_sum():
    svr = SVR(model="l2", kernel="multiscale", widths="learned", tol=1e-9)
    one, other = (svr.fit(X[:100], Y[:100], weight).predict(X[NEW]) for weight in (1, 1 / 128))
    np.testing.assert_allclose(one, other, atol=1e-3)
