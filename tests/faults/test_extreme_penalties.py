"""A penalty that cannot act is refused, and one that is beyond float64 ends the solve promptly."""

import numpy as np
import pytest

import oracle
from svrbench import Gram, InputError, Penalty, Problem
from svrbench_plugins.backends.native import Native


def test_a_level_without_a_box_is_refused():
    with pytest.raises(InputError, match="has a level but no box"):
        Penalty(ridge=1.0, level=0.9)


class CountingGram(Gram):
    """Counts products. The solver takes one in each round, and the rounds are what takes time."""

    products = 0

    def dot(self, v):
        self.products += 1
        assert self.products < 5_000, "the solver is going round in circles"
        return super().dot(v)


@pytest.mark.parametrize("seed", range(16))
def test_native_gives_up_once_only_rounding_moves_it(seed):
    x, y = oracle.wave(90, 1, seed)
    weights = 10 ** np.random.default_rng(seed).uniform(-6, 6, len(y))

    def problem(kind):
        gram = kind(lambda a, b: (a @ b.T) ** 4, x)
        return Problem.of(Penalty(tube=0.1, box=1000), gram, y - y.mean(), weights)

    beta = Native().solve(problem(CountingGram), tol=1e-9).beta
    assert problem(Gram).certify(beta).gap < 1e-2
