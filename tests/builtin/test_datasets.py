import numpy as np
import pytest

from svrbench.registry import installed

FORMULAS = {
    "linear-equation": lambda x: 3 * x[0] - 2 * x[1] + 3 * x[2] - 10,
    "quadratic": lambda x: np.polyval([3, 2, 1], x[0]),
    "sinc": lambda x: np.sin(x[0]) / x[0],
    "friedman1": lambda x: (
        10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_generator_is_its_formula_plus_noise(name):
    x, y = installed().find("dataset", name)(n_samples=4000, noise=2).load()
    noise = y - FORMULAS[name](x.T)
    assert (noise.mean(), noise.std()) == pytest.approx((0, 2), abs=0.1)


def test_outliers_spoil_their_share_of_the_rows():
    x, y = installed().find("dataset", "outliers")(n_samples=4000, noise=0, share=0.2).load()
    noise = y - FORMULAS["friedman1"](x.T)
    spoilt = np.abs(noise) > 1e-9
    assert (spoilt.mean(), noise[spoilt].std()) == pytest.approx((0.2, 15), rel=0.05)
