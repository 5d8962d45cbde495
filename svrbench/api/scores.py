"""The scores that judge predictions on the test rows."""

import inspect
import itertools
import math
import re
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.errors import InputError, describe, unknown


@dataclass(frozen=True)
class Score:
    """A named function `measure(actual, predicted)`, which is NaN where it is undefined.

    Models are ranked together if their scores have the same `title`, which is the `name` unless
    given. So put in it whatever the measure depends on. To work with weighted rows, the measure
    must also take the keyword `sample_weight`.
    """

    name: str
    measure: Callable[..., float]
    higher_is_better: bool = False
    title: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w+", self.name):  # MLflow would refuse the run
            raise InputError(f"{self.name!r} cannot name a score. Use letters, digits and '_'.")
        object.__setattr__(self, "title", self.title or self.name)

    @staticmethod
    def named(name: str) -> "Score":
        """The score that `--score` knows by this name, such as "mape"."""
        return score_of(name)

    @classmethod
    def pinball(cls, level: float) -> "Score":
        """The mean loss of predicting the quantile at `level`."""
        return cls("pinball", partial(_pinball, level), title=f"pinball loss at {level:g}")

    @property
    def level(self) -> float | None:
        """The quantile that it asks for, if it is a pinball loss."""
        measure: Any = self.measure
        return measure.args[0] if getattr(measure, "func", None) is _pinball else None

    @property
    def sign(self) -> int:
        """1 if higher is better, and else −1."""
        return 1 if self.higher_is_better else -1

    @property
    def takes_weights(self) -> bool:
        """Whether the measure has the keyword `sample_weight`, or takes any keyword."""
        parameters = inspect.signature(self.measure).parameters.values()
        return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)

    def __call__(self, actual: Array, predicted: Array, weights: Array | None = None) -> float:
        """The score of these predictions. A row of weight 0 does not count."""
        with warnings.catch_warnings(action="ignore"):  # of one row or a constant; NaN says as much
            if weights is None:
                return float(self.measure(actual, predicted))
            if not (kept := weights > 0).any():
                return math.nan
            return float(self.measure(actual[kept], predicted[kept], sample_weight=weights[kept]))

    def best_constant(self, actual: Array, weights: Array | None = None) -> float:
        """Of the mean and the percentiles of `actual`, the one that predicts it best."""
        mean = _mean(actual, weights)
        if self in (R2, MSE, RMSE):
            return mean
        constants = [mean, *np.percentile(actual, range(101)).tolist()]
        return max(
            constants, key=lambda c: self.sign * self(actual, np.full_like(actual, c), weights)
        )


def weighted_median(values: Array, weights: Array | None) -> float:
    """The median that `values` would have if each were repeated as often as its weight says."""
    if weights is None:
        return float(np.median(values))
    low, high = (
        np.quantile(s * values, 0.5, weights=weights, method="inverted_cdf") for s in (1, -1)
    )
    return float(low - high) / 2


def _mean(values: Array, weights: Array | None) -> float:
    return float(values.mean() if weights is None else np.average(values, weights=weights))


def _of_errors(
    error: Callable[[Array, Array], Array], summary: Callable[[Array, Array | None], float] = _mean
) -> Callable[..., float]:
    """The measure that is a `summary` of each row's `error`."""
    return lambda actual, predicted, sample_weight=None: summary(
        error(actual, predicted), sample_weight
    )


def _absolute(actual: Array, predicted: Array) -> Array:
    return np.abs(actual - predicted)


def _relative(actual: Array, predicted: Array) -> Array:
    return np.abs(actual - predicted) / np.abs(actual if actual.all() else np.nan)


def _pinball(level: float, actual: Array, predicted: Array, sample_weight: Any = None) -> float:
    errors = actual - predicted
    return _mean(errors * (level - (errors < 0)), sample_weight)


def _r2(actual: Array, predicted: Array, sample_weight: Any = None) -> float:
    if not np.ptp(actual):  # scikit-learn's r2_score gives 0 or 1, which would then be ranked
        return math.nan
    variance = _mean((actual - _mean(actual, sample_weight)) ** 2, sample_weight)
    return 1 - _mean((actual - predicted) ** 2, sample_weight) / variance


R2 = Score("r2", _r2, higher_is_better=True, title="R²")
MSE = Score("mse", _of_errors(lambda a, p: (a - p) ** 2), title="MSE")
RMSE = Score("rmse", _of_errors(_absolute, lambda e, w: math.sqrt(_mean(e**2, w))), title="RMSE")
MAE = Score("mae", _of_errors(_absolute), title="MAE")

ALWAYS_LOGGED = (R2, MSE, RMSE, MAE)
"""Every run has these, whichever score ranks it."""

RELATIVE_SCORES = (
    Score("mape", _of_errors(_relative), title="MAPE"),
    Score("medape", _of_errors(_relative, weighted_median), title="MedAPE"),
)
"""These divide by the target, so they are undefined where it is 0."""

SCORES = (
    *(R2, RMSE, MSE, MAE),
    *RELATIVE_SCORES,
    Score("medae", _of_errors(_absolute, weighted_median), title="MedAE"),
)
"""Those that `--score` can name, besides pinball. A new one needs only its line here."""


def score_of(given: Any) -> Score:
    """The score that a user means by a name, a function of (actual, predicted) or a `Score`."""
    if isinstance(given, Score):
        return given
    if callable(given):
        return _of_function(given)
    name, _, level = str(given).strip().casefold().partition(":")
    if name == "pinball":
        if not re.fullmatch(r"|0?\.\d*[1-9]\d*", level):
            raise InputError(
                f"Give pinball a level between 0 and 1, as in pinball:0.9, not {level!r}."
            )
        return Score.pinball(float(level or 0.5))
    known = {score.name: score for score in SCORES}
    if name not in known or level:
        raise unknown("score", str(given), [*known, "pinball"])
    return known[name]


def _of_function(function: Callable[..., float]) -> Score:
    """A function as a score. Trying it on exact and on poor predictions shows its direction."""
    inner = getattr(function, "func", function)
    name = re.sub(r"\W+", "", getattr(inner, "__name__", "score"))
    actual = np.arange(1.0, 9.0)
    try:
        exact, poor = (float(function(actual, p)) for p in (actual.copy(), 1.5 * actual[::-1]))
    except Exception as error:
        raise InputError(
            f"The score {name} must map (actual, predicted) to a number, as the functions of "
            f"sklearn.metrics do. It gave {describe(error)}"
        ) from error
    if not abs(exact - poor) > 0:
        raise InputError(
            f"Cannot tell whether a higher {name} is better. Pass svrbench.Score(name, function, "
            "higher_is_better=…)."
        )
    is_known = str(getattr(inner, "__module__", "")).startswith("sklearn.")
    mark = "" if is_known else _fingerprint(function)
    settings = ", ".join(f"{k}={v}" for k, v in getattr(function, "keywords", {}).items())
    return Score(
        f"{name}_score" if name == "lambda" else name,
        function,
        exact > poor,
        " ".join(filter(None, [name, settings, mark])),
    )


def _fingerprint(function: Callable[..., float]) -> str:
    """A short mark that tells apart functions of one name, by their values on errors of all sizes.

    It keeps two lambdas, or a function before and after an edit, from being ranked as one score.
    """
    wave, values = np.sin(np.arange(200)), []
    for scale, base in itertools.product((1e-2, 1, 1e2, 1e4, 1e6), (1.1, 10)):
        actual = scale * np.geomspace(0.1, 10, len(wave))
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # it may overflow
            values.append(f"{float(function(actual, actual * base**wave)):.6g}")
    return f"#{zlib.crc32(repr(values).encode()) >> 8:06x}"
