"""What a backend is given, and what it gives back."""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.penalty import Penalty
from svrbench.dual.spread import robust_spread

if TYPE_CHECKING:
    from svrbench.dual.certificate import Certificate
    from svrbench.dual.gap_watch import GapWatch
    from svrbench.gram.matrix import Gram

gap_listener: ContextVar["GapWatch | None"] = ContextVar("gap_listener", default=None)
"""Hears of each solve and of each certificate, in a sweep or while a fit's progress is shown."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise F(β) = ½ βᵀKβ − yᵀβ + Σ tubeᵢ |βᵢ| + ½ Σ ridgeᵢ βᵢ².

    The constraints are Σβ = 0 and lower ≤ β ≤ upper. Every array has shape (n,), and the bounds,
    which may be infinite, have zero between them.
    """

    gram: "Gram"
    y: Array
    tube: Array
    ridge: Array
    lower: Array
    upper: Array

    @classmethod
    def of(
        cls, penalty: Penalty, gram: "Gram", y: Array, weights: Array | None = None
    ) -> "Problem":
        """The problem of a penalty, apart from any `nu`. A weight multiplies its row's loss."""
        return cls(gram, y, *penalty.by_row(len(y), weights))

    @property
    def penalties(self) -> tuple[Array, Array, Array, Array]:
        """(tube, ridge, lower, upper)."""
        return self.tube, self.ridge, self.lower, self.upper

    @cached_property
    def mean(self) -> float:
        """The mean of the targets."""
        return float(self.y.mean())

    @cached_property
    def centred(self) -> Array:
        """The targets less their mean."""
        return self.y - self.mean

    @cached_property
    def spread(self) -> float:
        """How much the targets vary, outliers aside."""
        return robust_spread(self.y)

    @cached_property
    def is_two_sided(self) -> bool:
        """Whether every coefficient may take either sign."""
        return bool(self.lower.max() < 0 < self.upper.min())

    @property
    def is_trivial(self) -> bool:
        """Whether some constant has no loss on any row, so that β = 0 is the answer."""
        floors, ceilings = self.y - self.tube, self.y + self.tube
        if not self.is_two_sided:
            floors[self.upper == 0], ceilings[self.lower == 0] = -np.inf, np.inf
        return bool(floors.max() <= ceilings.min())

    def finite_bounds(self) -> tuple[Array, Array]:
        """(lower, upper), with any infinite bound replaced by one that the answer never reaches.

        A row's loss is at least ½ ridge β², and all the losses sum to less than a constant's.
        """
        from svrbench.dual.loss import loss_sums

        zeros = np.zeros(len(self.y))
        loss, _ = loss_sums(zeros, self.centred, zeros, *self.penalties)
        with np.errstate(divide="ignore"):
            reach = 2 * np.sqrt(2 * loss / self.ridge)
        return np.maximum(self.lower, -reach), np.minimum(self.upper, reach)

    def certify(self, beta: Array) -> "Certificate":
        """Return the `Certificate` of `beta`. A backend may use this to decide when to stop."""
        from svrbench.dual.certificate import certify  # here, so that plugins load without Numba

        listener = gap_listener.get()
        return listener.certify(self, beta) if listener else certify(self, beta)


@dataclass(frozen=True, eq=False)
class NuProblem(Problem):
    """A `Problem` with one more constraint: Σ|β| ≤ `budget`, over the first `rows` rows.

    In the primal, the model may widen the tubes of those rows by any t ≥ 0, at a cost of
    `budget` · t. There is one further row if the model has no intercept.
    """

    budget: float
    rows: int

    def spent(self, beta: Array) -> float:
        """The sum that `budget` limits."""
        return float(np.abs(beta[: self.rows]).sum())

    def widened(self, widening: float) -> Problem:
        """The problem with no budget, and with tubes that are wider by `widening`."""
        tube = self.tube.copy()
        tube[: self.rows] += widening
        return Problem(self.gram, self.y, tube, self.ridge, self.lower, self.upper)

    def best_widening(self, residual: Array) -> float:
        """The t that minimises the primal for these residuals, together with any intercept.

        The rows above the tube must spend half the budget, and so must those below it. That places
        each edge of the tube on its own.
        """
        from svrbench.dual.loss import edge

        r, tube, ridge, lower, upper = (a[: self.rows] for a in (residual, *self.penalties))
        if self.rows < len(self.y):
            caps = np.where(r > 0, upper, -lower)
            return max(edge(np.abs(r) - tube, ridge, caps, self.budget), 0.0)
        sides = (r, upper), (-r, -lower)
        return max(sum(edge(s - tube, ridge, caps, self.budget / 2) for s, caps in sides) / 2, 0.0)


@dataclass(frozen=True, eq=False)
class Solution:
    """A backend's answer: β of shape (n,), a message on how it ended, and its iterations."""

    beta: Array
    message: str = ""
    iterations: int = 0
