"""A model's loss, as the numbers that make up its dual problem."""

import math
from dataclasses import KW_ONLY, dataclass, fields

import numpy as np

from svrbench.arrays import Array
from svrbench.errors import InputError


@dataclass(frozen=True, repr=False)
class Penalty:
    """A model's loss. All but `nu` may be one number, or an array with one for each training row.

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
    lower, upper
        A bound on the coefficients, in place of the one that `box` and `level` give. With a
        `lower` of 0, a prediction that is too high costs nothing.
    weights
        Multiplies a row's loss, on top of any weight that the user gave it. At 0 the row is left
        out of the fit.
    nu
        If it is given, the fit also chooses by how much to widen every tube, as ν-SVR does: by the
        least amount at which Σ|β| is at most `nu` Σ box. That needs finite bounds.
    """

    tube: float | Array = 0.0
    ridge: float | Array = 0.0
    box: float | Array = math.inf
    level: float | Array = 0.5
    _: KW_ONLY
    lower: float | Array | None = None
    upper: float | Array | None = None
    weights: float | Array = 1.0
    nu: float | None = None

    def __post_init__(self) -> None:
        self._store_arrays()
        tube, ridge, box, level = self.tube, self.ridge, self.box, self.level
        if not _all(_is_size(tube) & _is_size(ridge) & (box > 0)):
            raise InputError(
                f"{self} needs a finite tube and ridge of 0 or more, and a box above 0."
            )
        if not _all((level > 0) & (level < 1)):
            raise InputError(f"{self} needs a level above 0 and below 1.")
        lower, upper = self.bounds
        if not _all((lower <= 0) & (upper >= 0)):
            raise InputError(f"{self} needs a lower bound of 0 or less, and an upper of 0 or more.")
        is_bounded = upper - lower < math.inf
        if not _all((ridge > 0) | is_bounded):
            raise InputError(f"{self} is unbounded. Give it a ridge or a finite box.")
        if not _all((level == 0.5) | (box < math.inf)):
            raise InputError(
                f"{self} has a level but no box, and a level acts only by making the box uneven. "
                "Give it a finite box, or leave the level at 0.5."
            )
        if not _all(_is_size(self.weights)) or _all(self.weights == 0):
            raise InputError(f"{self} needs finite weights of 0 or more, and not all 0.")
        if self.nu is not None and not (0 < self.nu <= 1 and _all(is_bounded)):
            raise InputError(f"{self} needs a nu above 0 and at most 1, and a finite box.")

    def __repr__(self) -> str:
        shown = (
            f"{item.name}={_in_brief(value)}"
            for item in fields(self)
            if (value := getattr(self, item.name)) is not item.default or not item.kw_only
        )
        return f"Penalty({', '.join(shown)})"

    @property
    def bounds(self) -> tuple[float | Array, float | Array]:
        """(lower, upper) for the coefficient of a row of weight 1."""
        return (
            2 * (self.level - 1) * self.box if self.lower is None else self.lower,
            2 * self.level * self.box if self.upper is None else self.upper,
        )

    def by_row(self, rows: int, weights: Array | None) -> tuple[Array, Array, Array, Array]:
        """(tube, ridge, lower, upper) for each of `rows` rows, which have the user's `weights`."""
        if (lengths := self._lengths()) and lengths != {rows}:
            raise InputError(
                f"{self} has arrays of length {min(lengths)}, and there are {rows} training rows. "
                "Give one number for each row, or one for all."
            )
        weight = self.weights * (np.ones(rows) if weights is None else weights)
        lower, upper = self.bounds
        if not _all(self.weights > 0):
            counts = weight > 0
            weight = np.where(counts, weight, 1.0)
            lower, upper = np.where(counts, lower, 0.0), np.where(counts, upper, 0.0)
        return np.full(rows, self.tube, float), self.ridge / weight, lower * weight, upper * weight

    def _lengths(self) -> set[int]:
        return {len(value) for value in vars(self).values() if isinstance(value, np.ndarray)}

    def _store_arrays(self) -> None:
        """Keep a copy of each sequence as an array, since a model may go on to change its own."""
        for name, value in vars(self).items():
            if value is not None and not isinstance(value, float | int):
                array = np.array(value, np.float64)
                if array.ndim > (0 if name == "nu" else 1) or not array.size:
                    raise InputError(f"A penalty's {name} cannot have the shape {array.shape}.")
                object.__setattr__(self, name, array if array.ndim else float(array))
        if len(lengths := self._lengths()) > 1:
            raise InputError(f"A penalty's arrays must have one length, not {sorted(lengths)}.")


def _is_size(value: float | Array) -> bool | np.ndarray:
    return (value >= 0) & (value < math.inf)


def _all(holds: bool | np.ndarray) -> bool:
    """`np.all`, which on a single value takes a noticeable part of a small fit's time."""
    return holds if isinstance(holds, bool) else bool(holds.all())


def _in_brief(value: float | Array) -> str:
    return f"<{value.min():g} to {value.max():g}>" if isinstance(value, np.ndarray) else str(value)
