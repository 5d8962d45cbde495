"""Measure how much the targets vary, in a way that outliers do not move."""

import numpy as np

from svrbench.arrays import Array
from svrbench.errors import InputError

_MOST_SPREADS = 1e13  # float64 then keeps three digits of the other targets beside it


def robust_spread(y: Array) -> float:
    """The upper quartile of the distances from the median, or 0 if all values are equal.

    Values that equal the median are left out, since many targets are zero in most rows.
    """
    distances = np.abs(y - _order_statistic(y, 0.5))
    distances = distances[distances > 0]
    return _order_statistic(distances, 0.75) if len(distances) else 0.0


def value_range(values: Array) -> float:
    """The greatest value less the least. `np.ptp` takes a noticeable part of a small fit's time."""
    return float(values.max() - values.min())


def check_precision(y: Array, box: float | Array) -> None:
    """Refuse a target that no coefficient within `box` reaches, and that rounds away the others."""
    span = value_range(y) / _MOST_SPREADS
    largest = box.max() if isinstance(box, np.ndarray) else box
    if span > largest and span > robust_spread(y):
        farthest = int(np.abs(y - _order_statistic(y, 0.5)).argmax())
        raise InputError(
            f"The target of training row {farthest + 1} is so far from the others that rounding "
            "would erase them. If it marks a missing value, remove such rows."
        )


def _order_statistic(values: Array, share: float) -> float:
    """The lower quantile. `np.quantile` takes a noticeable part of a small fit's time."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
