"""Start one problem from the answer to a like one on the same rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.dual.penalty import Penalty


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

    def spread_over(self, rows: Index, count: int) -> "WarmStart":
        """This answer on `rows`, as a start for all `count` rows. Any origin row stays last."""
        beta = np.zeros(count + len(self.beta) - len(rows))
        beta[rows], beta[count:] = self.beta[: len(rows)], self.beta[len(rows) :]
        return replace(self, beta=beta, product=None)

    def distance(self, penalty: Penalty) -> float:
        """How unlike the two problems are. It is infinite if this answer cannot start the other."""
        own = self.penalty
        if _mean(own.level) != _mean(penalty.level):
            return math.inf
        return (
            log_distance(_mean(own.box), _mean(penalty.box))
            + log_distance(_mean(own.ridge), _mean(penalty.ridge))
            + log_distance(_mean(own.tube) + 0.1, _mean(penalty.tube) + 0.1)
            + log_distance(own.nu or 0, penalty.nu or 0)
        )

    def start(self, penalty: Penalty) -> tuple[Array, Array | None]:
        """A β for `penalty`, and its product. Rows at the old bound go to the new one."""
        old, new = _mean(self.penalty.box), _mean(penalty.box)
        if math.inf in (old, new):
            return self.beta, self.product
        return self.beta / old * new, None if self.product is None else self.product / old * new


def _mean(value: float | Array) -> float:
    return float(value.mean()) if isinstance(value, np.ndarray) else value
