"""What a model asks for, what a backend is given, and what it gives back."""

import math
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.spread import robust_spread
from svrbench.errors import InputError

if TYPE_CHECKING:
    from svrbench.dual.certificate import Certificate
    from svrbench.dual.gap_watch import GapWatch
    from svrbench.gram.matrix import Gram

gap_listener: ContextVar["GapWatch | None"] = ContextVar("gap_listener", default=None)
"""Hears of each solve and of each certificate, in a sweep or while a fit's progress is shown."""


@dataclass(frozen=True)
class Penalty:
    """A model, as the numbers in `Problem`.

    Parameters
    ----------
    tube
        Errors smaller than this cost nothing.
    ridge
        Beyond the tube, the loss is quadratic with curvature 1 / ridge. At 0 it is linear.
    box
        The loss's greatest slope, and so the bound on each coefficient.
    level
        At 0.5 the loss is symmetric. Otherwise its greatest slope is 2 level box for a prediction
        that is too low, and 2 (1 − level) box for one that is too high. So any other level needs a
        finite box.
    """

    tube: float = 0.0
    ridge: float = 0.0
    box: float = math.inf
    level: float = 0.5

    def __post_init__(self) -> None:
        if not (0 <= self.tube < math.inf and 0 <= self.ridge < math.inf and self.box > 0):
            raise InputError(
                f"{self} needs a finite tube and ridge of 0 or more, and a box above 0."
            )
        if not 0 < self.level < 1:
            raise InputError(f"{self} needs a level above 0 and below 1.")
        if self.ridge == 0 and self.box == math.inf:
            raise InputError(f"{self} is unbounded. Give it a ridge or a finite box.")
        if self.level != 0.5 and self.box == math.inf:
            raise InputError(
                f"{self} has a level but no box, and a level acts only by making the box uneven. "
                "Give it a finite box, or leave the level at 0.5."
            )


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
        """The problem of a model. A weight above 0 multiplies its row's loss."""
        w = np.ones(len(y)) if weights is None else weights
        tube = np.full(len(y), float(penalty.tube))
        lower, upper = (2 * share * penalty.box * w for share in (penalty.level - 1, penalty.level))
        return cls(gram, y, tube, penalty.ridge / w, lower, upper)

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

    @property
    def is_trivial(self) -> bool:
        """Whether a constant passes through every row's tube, so that β = 0 is the answer."""
        return bool((self.y - self.tube).max() <= (self.y + self.tube).min())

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
        """Judge `beta` as the core will. A backend may use this to decide when to stop."""
        from svrbench.dual.certificate import certify  # here, so that plugins load without Numba

        listener = gap_listener.get()
        return listener.certify(self, beta) if listener else certify(self, beta)


@dataclass(frozen=True, eq=False)
class Solution:
    """A backend's answer: β of shape (n,), the solver's word on how it ended, and its steps."""

    beta: Array
    message: str = ""
    iterations: int = 0
