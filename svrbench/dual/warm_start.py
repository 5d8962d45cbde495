"""Start one problem from the answer to a like one on the same rows."""

import math
from dataclasses import dataclass

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.problem import Penalty


def log_distance(a: float, b: float) -> float:
    """How far apart two settings are, in powers of e."""
    return 0 if a == b else abs(math.log(a / b)) if 0 < a * b < math.inf else 10


@dataclass(frozen=True, eq=False)
class WarmStart:
    """An answer `beta` for `penalty`, with `product` = Kβ if K is still the same.

    `on_repair` tells whether that K was the repair of the kernel's own matrix. `drift` is the
    product's, as in `Certificate`, so that its rounding is allowed for along a chain of fits.
    """

    penalty: Penalty
    beta: Array
    product: Array | None
    on_repair: bool = False
    drift: float = 1.0

    def distance(self, penalty: Penalty) -> float:
        """How unlike the two problems are. It is infinite if this answer cannot start the other."""
        own = self.penalty
        if own.level != penalty.level:
            return math.inf
        return (
            log_distance(own.box, penalty.box)
            + log_distance(own.ridge, penalty.ridge)
            + log_distance(own.tube + 0.1, penalty.tube + 0.1)
        )

    def start(self, penalty: Penalty) -> tuple[Array, Array | None]:
        """A feasible β for `penalty`, and its product. Rows at the old bound go to the new one."""
        old, new = self.penalty.box, penalty.box
        if new == math.inf:
            return self.beta, self.product
        if old == math.inf:
            old = (np.abs(self.beta).max() or 1.0) / (2 * min(penalty.level, 1 - penalty.level))
        return self.beta / old * new, None if self.product is None else self.product / old * new
