"""One split's numbers. Workers import this, so it loads no table library."""

from dataclasses import dataclass

from svrbench.arrays import Array


@dataclass(frozen=True, eq=False)
class Split:
    """Rows ready to fit. `y_test` is in the target's own units: `y_train * y_unit + y_offset`."""

    x_train: Array
    y_train: Array
    x_test: Array
    y_test: Array
    y_offset: float
    y_unit: float
