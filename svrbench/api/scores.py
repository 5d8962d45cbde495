"""The figures that judge predictions on the test rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svrbench.dual.arrays import Array


@dataclass(frozen=True)
class Score:
    """A named figure `measure(actual, predicted)`, which is NaN where it is undefined."""

    name: str
    measure: Callable[[Array, Array], float]
    higher_is_better: bool = False


def _mse(actual: Array, predicted: Array) -> float:
    return float(np.mean((actual - predicted) ** 2))


def _r2(actual: Array, predicted: Array) -> float:
    # scikit-learn's r2_score gives a constant target 0 or 1, which would then be ranked.
    return 1 - _mse(actual, predicted) / float(actual.var()) if np.ptp(actual) else math.nan


R2 = Score("r2", _r2, higher_is_better=True)
MSE = Score("mse", _mse)
RMSE = Score("rmse", lambda actual, predicted: math.sqrt(_mse(actual, predicted)))
MAE = Score("mae", lambda actual, predicted: float(np.mean(np.abs(actual - predicted))))
