import numpy as np
import pytest
from scipy.stats import norm

from svrbench.tuning.proposals import expected_improvement


@pytest.mark.parametrize(("mean", "deviation"), [(0.5, 1.0), (2.0, 0.3), (-1.0, 0.4)])
def test_expected_improvement_is_the_mean_excess_over_the_best(mean, deviation):
    integral = norm(mean, deviation).expect(lambda value: value - 0.5, lb=0.5)
    found = expected_improvement(np.array([mean]), np.array([deviation]), 0.5)
    assert found == pytest.approx([integral], rel=1e-5)
