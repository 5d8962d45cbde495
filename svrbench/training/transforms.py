"""Functions that make a skewed target or a skewed column more symmetric."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from svrbench.api.parameters import read_fields
from svrbench.arrays import Array

_LARGEST_LOG = 300.0  # so that a wild prediction, and its square, stay finite
_SKEWED = 1.0
_BENDS = 2.0 ** np.arange(-6, 3)  # in standard deviations
_SAMPLED_ROWS = 20_000


@dataclass(frozen=True)
class TargetTransform:
    """The function `name` of (target + `shift`). Its inverse gives no less than `floor`."""

    name: Literal["none", "sqrt", "log"] = "none"
    shift: float = 0.0
    floor: float = 0.0

    def __post_init__(self) -> None:
        read_fields(self)

    @classmethod
    def learn(cls, name: Any, y: Array) -> Self:
        """With the least shift that these training targets need.

        For the logarithm of a zero, that is half the smallest other target, in any unit. A negative
        target is met only where a search chose the transform without seeing that row.
        """
        if name == "none" or (lowest := float(y.min())) > 0:
            return cls(name)
        step = (y[y > lowest].min() - lowest) / 2 if y.max() > lowest else 1.0
        return cls(name, (step if name == "log" else 0.0) - lowest, lowest)

    def __call__(self, y: Array) -> Array:
        if self.name == "none":
            return y
        # A row of weight 0 may lie below all that count.
        shifted = np.maximum(y + self.shift, np.finfo(float).tiny if self.name == "log" else 0)
        return np.log(shifted) if self.name == "log" else np.sqrt(shifted)

    def inverse(self, values: Array) -> Array:
        """Transformed values in the target's own units."""
        if self.name == "none":
            return values
        is_log = self.name == "log"
        shifted = np.exp(np.minimum(values, _LARGEST_LOG)) if is_log else np.maximum(values, 0) ** 2
        return np.maximum(shifted - self.shift, self.floor)

    def inverse_slopes(self, y: Array) -> Array:
        """The slope of `inverse` where it gives `y`. A root's 0 takes the next least slope."""
        if self.name == "none":
            return np.ones(len(y))
        shifted = y + self.shift
        shifted = np.maximum(shifted, shifted.min(initial=np.inf, where=shifted > 0))
        return np.asarray(shifted if self.name == "log" else 2 * np.sqrt(shifted))


def is_skewed_target(y: Array) -> bool:
    """Whether a root or a logarithm may suit `y`: it is not negative, and has a long upper tail."""
    return bool(0 <= 2 * y.min() < y.max() and _skewness(y) > 0.2)


def is_skewed_column(values: Array) -> bool:
    """Whether these numbers, of which some may be missing, have a long tail on one side."""
    known = _sample(values[~np.isnan(values)])
    return len(np.unique(known)) > 2 and abs(_skewness(known)) > _SKEWED


def log_scale(values: Array) -> tuple[float, ...]:
    """The (anchor, bend) under which `on_log_scale` is least skewed, or () if it is not needed."""
    if not is_skewed_column(values):
        return ()
    sample = _sample(values)
    anchor = float(values.min() if _skewness(sample) > 0 else values.max())
    scales = [(anchor, float(bend)) for bend in _BENDS * sample.std()]
    return min(scales, key=lambda scale: abs(_skewness(on_log_scale(sample, scale))))


def on_log_scale(values: Array, scale: tuple[float, ...]) -> Array:
    """asinh((values − anchor) / bend): linear near the anchor, and logarithmic far from it."""
    return np.arcsinh((values - scale[0]) / scale[1]) if scale else values


def _sample(values: Array) -> Array:
    """Evenly spread quantiles of many values, which do not depend on their order."""
    return np.sort(values)[:: len(values) // _SAMPLED_ROWS + 1]


def _skewness(values: Array) -> float:
    centred = values - values.mean()
    return float(np.mean((centred / (centred.std() or 1.0)) ** 3))
