"""One split's numbers. Workers import this, so it loads no table library."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array, Index
from svrbench.training.sparse_rows import dense_table, rows_for
from svrbench.training.transforms import TargetTransform


@dataclass(frozen=True)
class TargetScale:
    """A target y is fitted as (`transform`(y) − `line` − `offset`) / `unit`.

    `line` is 0, or holds a trend's value for each test row.
    """

    transform: TargetTransform = field(default_factory=TargetTransform)
    offset: float = 0.0
    unit: float = 1.0
    line: Array | float = 0.0

    def fitted(self, y: Array) -> Array:
        """Targets on this scale."""
        return (self.transform(y) - self.line - self.offset) / self.unit

    def own(self, values: Array) -> Array:
        """Values on this scale, in the target's own units."""
        return self.transform.inverse(values * self.unit + self.offset + self.line)

    def units(self, y: Array) -> Array:
        """At each of these targets, the step in its own units for a step of 1 on this scale."""
        return self.unit * self.transform.inverse_slopes(y)


@dataclass(frozen=True, eq=False)
class Split:
    """Rows ready to fit.

    `y_train` is on the scale `target`; `target_train` and `y_test` are in the target's own units.
    `columns` has, for each feature, the position of its column in the table. The features of a
    large table with many categories are CSR matrices. Without `fit_intercept`, nothing is centred.
    """

    x_train: Any
    y_train: Array
    x_test: Any
    y_test: Array
    target: TargetScale
    columns: Index
    weights: Array | None = None
    target_train: Array | None = None
    fit_intercept: bool = True

    def for_kernel(self, kernel: Kernel | None) -> Self:
        """This split with its rows in a form that `kernel` takes, if there is one."""
        if kernel is None or (x_train := rows_for(kernel, self.x_train)) is self.x_train:
            return self
        return replace(self, x_train=x_train, x_test=dense_table(self.x_test))
