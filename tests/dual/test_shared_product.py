"""Fits on one Gram matrix hand their product Kβ on, and the certificate must stay true."""

from dataclasses import dataclass

import numpy as np
import pytest

import oracle
from svrbench import Gram, Solution, TrainingData
from svrbench.evaluation.results import Status
from svrbench.gram.pairwise import Profile
from svrbench.training.dual_fit import fit_dual
from svrbench_plugins.backends.native import Native
from svrbench_plugins.models.l1 import L1


def rbf_gram(x):
    return Gram(Profile("sqeuclidean", lambda squares: np.exp(-0.3 * squares), "rbf"), x)


def data_of(x, y):
    return TrainingData(x, y, y, np.ones(len(y)), np.ones(len(y)))


def test_rounding_is_allowed_for_along_a_chain_of_warm_starts():
    x, y = oracle.wave(400)
    gram, answer, drifts = rbf_gram(x), None, []
    squares = np.square(x.astype(np.longdouble)[:, None] - x).sum(axis=2)
    exact = np.exp(-0.3 * squares)
    for step in range(30):
        model = L1(epsilon=0.05 * (1 + step % 3), C=1.0 + step % 4)
        fit = fit_dual(model, data_of(x, y), gram, Native(), tol=1e-6, earlier=answer, audit=True)
        answer = fit.answer
        error = (answer.product - exact @ answer.beta).astype(float)
        assert np.mean(np.square(error / gram.rounding())) < 1
        drifts.append(answer.drift)
    assert drifts[9] > drifts[0]


@dataclass(frozen=True)
class Misleading(Native):
    """Leaves behind a false product, by which a poor answer looks perfect."""

    def solve(self, problem, *, tol, start=None):
        beta = np.sign(problem.y - np.median(problem.y)) / 2
        problem.gram.begin_fit((beta, problem.y - problem.tube * np.sign(beta), 1.0))
        assert problem.certify(beta).meets(tol)
        return Solution(beta)


@pytest.mark.parametrize("rows", [50, 400])
def test_a_false_product_is_found_out(rows):
    x, y = oracle.wave(rows)
    gram = rbf_gram(x)
    fit = fit_dual(L1(), data_of(x, y), gram, Misleading(), tol=1e-6, audit=True)
    assert fit.status is Status.INACCURATE
    assert fit.gap > 0.1


def test_a_rank_that_is_too_high_is_not_probed_again():
    calls = []

    def counted(a, b):
        calls.append(len(a))
        return oracle.matrix("laplacian", a, b, 0.3)

    gram = Gram(counted, oracle.wave(200)[0])
    assert gram.factor(50) is None
    calls.clear()
    assert gram.factor(30) is None
    assert not calls
    assert gram.factor().shape == (200, 200)


def test_rounding_is_allowed_for_in_a_cached_matrix_on_many_features():
    rng = np.random.default_rng(0)
    x, v = rng.normal(size=(2000, 200)) / 30, rng.normal(size=2000)
    v -= v.mean()
    gram, precise = rbf_gram(x), x.astype(np.longdouble)
    gram.cache_rows(100)
    exact = [np.exp(-0.3 * np.square(row - precise).sum(axis=1)) @ v for row in precise[:50]]
    error = (gram.dot(v)[:50] - exact).astype(float)
    assert np.mean(np.square(error / gram.rounding()[:50])) < 1
