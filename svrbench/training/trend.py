"""A straight line that carries a model past its training rows, where a kernel alone falls flat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from svrbench.arrays import Array, Rows, dense
from svrbench.data.series.features import lag_name
from svrbench.data.series.settings import Series
from svrbench.training.transforms import TargetTransform

if TYPE_CHECKING:
    from svrbench.training.preparation import Encoding

_BLOCKS = 12  # of time, whose means count as independent, as neighbouring rows do not
_LEAST_T_VALUE = 4.0
_FEWEST_BLOCKS = 6
_FEWEST_ROWS_TO_HOLD = 30
_STEADY, _DRIFTING = 0.5, 0.8  # correlations of a feature with the time or the level
_SAMPLED_ROWS, _MOST_CONTROLS, _ROWS_PER_CONTROL = 20_000, 200, 5


@dataclass(frozen=True)
class Trend:
    """A model is `slope` times one feature, plus a kernel's sum on rows that are `clipped`.

    That feature is a time, or a forecast's level. It and the others that drift are clipped to their
    training ranges, so that later rows stay near the latest training rows, where the kernel has
    something to say.

    Attributes
    ----------
    feature
        Its position among the features.
    offset, unit, log_scale
        Those of its encoding, which is undone for the line.
    least
        For a level, the lowest training target. The level then takes the target's transform.
    centre
        The value at which the line is 0.
    ranges
        The position, the lowest value and the highest value of each feature that drifts.
    """

    feature: int
    offset: float
    unit: float
    log_scale: tuple[float, ...]
    least: float | None = None
    slope: float = 0.0
    centre: float = 0.0
    ranges: tuple[tuple[int, float, float], ...] = ()

    @classmethod
    def learn(
        cls,
        series: Series | None,
        encodings: Sequence["Encoding | None"],
        x: Rows,
        y: Array,
        weights: Array | None,
        transform: TargetTransform,
    ) -> Self | None:
        """The trend of these training rows, if their table has a feature that may carry one."""
        used = [encoding for encoding in encodings if encoding]
        starts = accumulate((encoding.width for encoding in used), initial=0)
        numbers = {e.name: (at, e) for at, e in zip(starts, used, strict=False) if not e.levels}
        if series is None or series.trend not in numbers:
            return None
        rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        (feature, own), least = numbers[series.trend], float(y[rows].min())
        trend = cls(feature, own.offset, own.unit, own.log_scale, least if series.horizon else None)
        order = _column(x, feature)[rows].argsort(kind="stable")
        whole, counted, rows = x, rows, rows[order[:: len(rows) // _SAMPLED_ROWS + 1]]
        x, y = x[rows], transform(y[rows])
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        along = trend._along(x, transform)
        if series.horizon:
            slope = _slope(along, y, weights)
        else:
            slope = _lasting_slope(along, _adjusted(y, along, x, weights), weights)
        if not slope and len(rows) < _FEWEST_ROWS_TO_HOLD:
            return None
        lagged = {lag_name(name, series.horizon) for name in series.lagged if series.horizon}
        drifting = [
            at
            for name, (at, _) in numbers.items()
            if at == feature or name in lagged or _correlation(along, _column(x, at)) > _DRIFTING
        ]
        block = dense(whole[:, drifting])[counted]
        ranges = tuple(zip(drifting, block.min(0).tolist(), block.max(0).tolist(), strict=True))
        return replace(trend, slope=slope, centre=float(along.mean()), ranges=ranges)

    def line(self, x: Rows, transform: TargetTransform) -> Array:
        """The line's value for each row, on the scale of the target's `transform`."""
        return self.slope * (self._along(x, transform) - self.centre)

    def clipped(self, x: Rows) -> Rows:
        """The rows as the kernel takes them."""
        features, lows, highs = map(np.array, zip(*self.ranges, strict=True))
        values = dense(x[:, features])
        held = values.clip(lows, highs)
        if isinstance(x, np.ndarray):
            x = x.copy()
            x[:, features] = held
            return x
        rows, columns = np.nonzero(held != values)
        return x + type(x)(((held - values)[rows, columns], (rows, features[columns])), x.shape)

    def _along(self, x: Rows, transform: TargetTransform) -> Array:
        values = _column(x, self.feature) * self.unit + self.offset
        if self.log_scale:
            values = self.log_scale[0] + self.log_scale[1] * np.sinh(values)
        if self.least is None or transform.name == "none":
            return values
        # A level that has no logarithm counts as the lowest target.
        is_valid = values + transform.shift > 1e-9 * (self.least + transform.shift)
        return transform(np.where(is_valid, values, self.least))


def _column(x: Any, feature: int) -> Array:
    return dense(x[:, feature : feature + 1]).ravel()


def _correlation(one: Array, other: Array) -> float:
    """The size of their correlation, or 0 if one of them is constant."""
    return abs(float(np.corrcoef(one, other)[0, 1])) if np.ptp(one) and np.ptp(other) else 0.0


def _slope(along: Array, y: Array, weights: Array) -> float:
    """The slope of weighted least squares, or 0 if `along` is constant."""
    along, y = (values - np.average(values, weights=weights) for values in (along, y))
    return float((weights * along) @ y / ((weights * along) @ along)) if np.ptp(along) else 0.0


def _adjusted(y: Array, times: Array, x: Rows, weights: Array) -> Array:
    """The target less the linear effect of the features that do not themselves move with time."""
    if x.shape[1] > min(_MOST_CONTROLS, len(y) / _ROWS_PER_CONTROL) or not np.ptp(times):
        return y
    steady = [values for values in dense(x).T if _correlation(times, values) < _STEADY]
    design = np.column_stack([*steady, times])
    design -= np.average(design, axis=0, weights=weights)
    design /= np.where((spreads := design.std(axis=0)) > 1e-9, spreads, np.inf)
    root = np.sqrt(weights)
    centred = y - np.average(y, weights=weights)
    effects = np.linalg.lstsq(design * root[:, None], centred * root, rcond=1e-6)[0]
    return np.asarray(y - design[:, :-1] @ effects[:-1])


def _lasting_slope(times: Array, y: Array, weights: Array) -> float:
    """The slope of `y` over its ascending times, or 0 if it may be chance or does not last.

    It must stand out among the means of a few blocks of time, and their later half must agree.
    """
    blocks = np.unique(times.searchsorted(times) * _BLOCKS // len(times), return_inverse=True)[1]
    if (count := blocks.max() + 1) < _FEWEST_BLOCKS:
        return 0.0
    t, means = (np.bincount(blocks, weights * v) / np.bincount(blocks, weights) for v in (times, y))
    equal, later = np.ones(count), slice(count // 2, None)
    slope = _slope(t, means, equal)
    error = np.sqrt(np.var(means - slope * (t - t.mean())) / np.var(t) / (count - 2))
    lasts = slope * _slope(t[later], means[later], equal[later]) > 0
    return _slope(times, y, weights) if abs(slope) > _LEAST_T_VALUE * error and lasts else 0.0
