import numpy as np
import pytest

import oracle
from svrbench.gram.pairwise import Profile
from svrbench.registry import installed


@pytest.mark.parametrize("name", oracle.KERNELS)
def test_the_definite_built_in_kernels_need_no_sample(name):
    kernel = installed().find("kernel", name)().resolve(oracle.wave()[0])
    assert kernel.pairwise().is_proved_definite == (name != "sigmoid")


def formula(rng, depth):
    """A random function of the metric, from the operations that can be traced."""
    if depth == 0:
        return lambda value: value
    f, g = formula(rng, depth - 1), formula(rng, rng.integers(depth))
    c = rng.choice([-1.0, -0.2, 0.2, 1.0])
    return rng.choice(
        [
            lambda value: c * f(value),
            lambda value: c + f(value),
            lambda value: f(value) + g(value),
            lambda value: f(value) * g(value),
            lambda value: f(value) / g(value),
            lambda value: np.exp(c * f(value)),
            lambda value: np.sqrt(f(value)),
        ]
    )


@pytest.mark.parametrize("metric", ["dot", "sqeuclidean", "euclidean", "manhattan"])
def test_a_formula_that_is_proved_definite_has_no_negative_eigenvalue(metric):
    rng, proved = np.random.default_rng(0), 0
    x = rng.uniform(-0.5, 0.5, size=(40, 3))
    for _ in range(1000):
        kernel = Profile(metric, formula(rng, rng.integers(1, 4)), "random")
        if kernel.is_proved_definite:
            proved += 1
            values = np.linalg.eigvalsh(kernel.square(x))
            assert values[0] >= -1e-12 * values[-1]
    assert 20 < proved < 900
