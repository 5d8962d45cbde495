"""One split's numbers. Workers import this, so it loads no table library."""

from dataclasses import dataclass
from typing import Any

from svrbench.arrays import Array


@dataclass(frozen=True, eq=False)
class Split:
    """Rows ready to fit. `y_test` is in the target's own units: `y_train * y_unit + y_offset`."""

    x_train: Any
    y_train: Array
    x_test: Any
    y_test: Array
    y_offset: float
    y_unit: float
    weights: Array | None = None
