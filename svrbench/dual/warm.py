"""Start one problem from the answer to a like one on the same Gram matrix."""

import math
from dataclasses import dataclass

import numpy as np

from svrbench.dual.arrays import Array
from svrbench.dual.problem import Penalty


@dataclass(frozen=True, eq=False)
class Earlier:
    """An answer `beta` for `penalty`, with `product` = Kβ."""

    penalty: Penalty
    beta: Array
    product: Array

    def distance(self, penalty: Penalty) -> float:
        """How unlike the two problems are, in powers of e."""
        own = self.penalty
        pairs = (
            (own.box, penalty.box),
            (own.ridge, penalty.ridge),
            (own.tube + 0.1, penalty.tube + 0.1),
        )
        return sum(
            0 if a == b else abs(math.log(a / b)) if 0 < a * b < math.inf else 10 for a, b in pairs
        )

    def start(self, penalty: Penalty) -> tuple[Array, Array]:
        """A feasible β for `penalty`, and its product. Rows at the old bound go to the new one."""
        if penalty.box == math.inf:
            return self.beta, self.product
        largest = (
            self.penalty.box if self.penalty.box < math.inf else np.abs(self.beta).max() or 1.0
        )
        return self.beta / largest * penalty.box, self.product / largest * penalty.box
