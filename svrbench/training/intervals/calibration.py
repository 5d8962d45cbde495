"""From out-of-fold errors to intervals: split conformal prediction with normalised errors.

Each error is divided by the size that its row leads one to expect. A quantile of those ratios,
times the expected size at a new row, is half the width of that row's interval.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from svrbench.api.parameters import Parameter
from svrbench.arrays import Array, Index, Rows, effective_count
from svrbench.errors import InputError
from svrbench.wording import counted

MOST_ERRORS = 2_000
LEVEL = Parameter("interval", kinds=(float,), limits={"above": 0, "below": 1})


@dataclass(frozen=True, eq=False)
class Calibration:
    """Prepared `rows`, their `actual` targets, and what was `predicted` by fits without them.

    Targets are whole, with any trend, and have had any transform.

    Attributes
    ----------
    weights
        A row of weight w counts as w copies of it.
    blocks
        Rows whose errors depend on each other have the same number.
    scales
        What to multiply each feature by, so that rows which the model finds alike lie close.
    """

    rows: Rows
    actual: Array
    predicted: Array
    weights: Array
    blocks: Index
    scales: Array

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cached sizes, whose kernels cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_sizes"}

    def take(self, chosen: Any) -> Self:
        """With only some of its rows."""
        names = "rows", "actual", "predicted", "weights", "blocks"
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def in_units(self, unit: float, offset: Array | float) -> Self:
        """For targets that are multiplied by `unit`, and then have `offset` added."""
        actual, predicted = (unit * values + offset for values in (self.actual, self.predicted))
        return replace(self, actual=actual, predicted=predicted)

    @property
    def count(self) -> float:
        """How many errors of equal weight would say as much as its own."""
        return effective_count(self.weights)

    def has_level(self, level: float) -> bool:
        """Whether it has enough errors for intervals of this level."""
        return level * (self.count + 1) <= self.count + 1e-9

    def margins(self, x: Rows, predicted: Array, level: float) -> Array:
        """Half the width of the interval around each prediction, for the prepared rows `x`."""
        count = self.count
        if not self.has_level(level := LEVEL.read(level)):
            unit = 10 ** len(str(int(count) + 1))
            highest = math.floor(unit * count / (count + 1) + 1e-9) / unit
            worth = f", which their weights make worth {count:.3g}" * (len(set(self.weights)) > 1)
            lower = f"Ask for at most {highest:g}, or fit" if count else "Fit"
            raise InputError(
                f"The model was calibrated on {counted(len(self.actual), 'error')}{worth}. That is "
                f"too few for an interval of {level:g}. {lower} it on more rows."
            )
        ratios = np.abs(self.actual - self.predicted) / self._sizes.own
        order = np.argsort(ratios)
        # The new row counts as one more, whose error may be the largest.
        shares = np.cumsum(self.weights[order]) / self.weights.sum() * count / (count + 1)
        ratio = ratios[order[min(int(shares.searchsorted(level - 1e-9)), len(order) - 1)]]
        return np.asarray(ratio * self._sizes.at(x, predicted))

    @cached_property
    def _sizes(self) -> Any:
        from svrbench.training.intervals.error_sizes import ErrorSizes  # it loads Numba

        return ErrorSizes(self)
