"""The figures that judge predictions on the test rows."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svrbench.arrays import Array
from svrbench.errors import InputError


@dataclass(frozen=True)
class Score:
    """A named figure `measure(actual, predicted)`, which is NaN where it is undefined.

    Models are ranked together if their scores have the same `title`, which is the `name` unless
    given. So put in it whatever the measure depends on.
    """

    name: str
    measure: Callable[[Array, Array], float]
    higher_is_better: bool = False
    title: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w+", self.name):  # MLflow would refuse the run
            raise InputError(f"{self.name!r} cannot name a score. Use letters, digits and '_'.")
        object.__setattr__(self, "title", self.title or self.name)

    @property
    def sign(self) -> int:
        """1 if higher is better, and else −1."""
        return 1 if self.higher_is_better else -1

    def best_constant(self, actual: Array) -> float:
        """Of the mean and the percentiles of `actual`, the one that predicts it best."""
        others = [] if self.measure is _r2 else np.percentile(actual, range(101)).tolist()
        constants = [float(actual.mean()), *others]
        return max(
            constants, key=lambda c: self.sign * self.measure(actual, np.full(len(actual), c))
        )


def _mse(actual: Array, predicted: Array) -> float:
    return float(np.mean((actual - predicted) ** 2))


def _r2(actual: Array, predicted: Array) -> float:
    # scikit-learn's r2_score gives a constant target 0 or 1, which would then be ranked.
    return 1 - _mse(actual, predicted) / float(actual.var()) if np.ptp(actual) else math.nan


R2 = Score("r2", _r2, higher_is_better=True, title="R²")
MSE = Score("mse", _mse)
RMSE = Score("rmse", lambda actual, predicted: math.sqrt(_mse(actual, predicted)))
MAE = Score("mae", lambda actual, predicted: float(np.mean(np.abs(actual - predicted))))
