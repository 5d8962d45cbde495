"""Functions that make a skewed target or a skewed column more symmetric."""

from collections.abc import Callable

import numpy as np

from svrbench.arrays import Array

_LARGEST_LOG = 300.0  # so that a wild prediction, and its square, stay finite
_SKEWED = 1.0
_BENDS = 2.0 ** np.arange(-6, 3)  # in standard deviations
_SAMPLED_ROWS = 20_000

_Function = Callable[[Array], Array]


def _odd(function: _Function) -> _Function:
    return lambda values: np.sign(values) * function(np.abs(values))


_TARGET_FUNCTIONS: dict[str, tuple[_Function, _Function]] = {
    "none": (lambda y: y, lambda v: v),
    "log": (np.log, lambda v: np.exp(np.minimum(v, _LARGEST_LOG))),
    "log1p": (np.log1p, lambda v: np.expm1(np.clip(v, 0, _LARGEST_LOG))),
    "sqrt": (np.sqrt, lambda v: np.maximum(v, 0) ** 2),
}
_TARGET_FUNCTIONS |= {
    f"signed {name}": (_odd(_TARGET_FUNCTIONS[name][0]), _odd(_TARGET_FUNCTIONS[name][1]))
    for name in ("log1p", "sqrt")
}
TARGET_FUNCTIONS = tuple(_TARGET_FUNCTIONS)


def target_function(transform: str, y: Array) -> str:
    """The function that `transform` stands for on these training targets.

    With zeros, the logarithm is of 1 + y. A transform that a search chose must still work if the
    rows of the final fit bring a negative target, so each function has a signed form.
    """
    if transform == "none" or (lowest := y.min()) > 0:
        return transform
    return "signed " * int(lowest < 0) + {"log": "log1p"}.get(transform, transform)


def transformed(function: str, y: Array) -> Array:
    """The targets as they are fitted."""
    return _TARGET_FUNCTIONS[function][0](y)


def in_own_units(function: str, values: Array) -> Array:
    """The inverse of `transformed`."""
    return _TARGET_FUNCTIONS[function][1](values)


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
