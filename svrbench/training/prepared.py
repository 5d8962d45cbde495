"""One split's numbers. Workers import this, so it loads no table library."""

from dataclasses import dataclass
from typing import Any

from svrbench.arrays import Array, Index
from svrbench.training.transforms import in_own_units, transformed


@dataclass(frozen=True)
class TargetScale:
    """A target y is fitted as (`function`(y) − `offset`) / `unit`."""

    function: str = "none"
    offset: float = 0.0
    unit: float = 1.0

    def fitted(self, y: Array) -> Array:
        """Targets on this scale."""
        return (transformed(self.function, y) - self.offset) / self.unit

    def own(self, values: Array) -> Array:
        """Values on this scale, in the target's own units."""
        return in_own_units(self.function, values * self.unit + self.offset)


@dataclass(frozen=True, eq=False)
class Split:
    """Rows ready to fit.

    `y_train` is on the scale `target`, and `y_test` in the target's own units. `columns` has, for
    each feature, the position of its column in the table.
    """

    x_train: Any
    y_train: Array
    x_test: Any
    y_test: Array
    target: TargetScale
    columns: Index
    weights: Array | None = None
