"""Arithmetic on times, which are days since 1970 or plain numbers."""

import numpy as np
import pandas as pd

from svrbench.arrays import Array, Index
from svrbench.data.durations import DAY, Duration

MILLISECONDS_IN_A_DAY = 1000 * DAY
_ROUNDING_UNITS = 16


def before(times: Array, duration: Duration, counts: Array | int = 1) -> Array:
    """The times that lie `counts` durations earlier, raised so that rounding hides no row there.

    Months are calendar months, and the last day of one leads to the last day of another.
    """
    if duration.unit == "months":
        earlier = _months_before(times, np.asarray(counts * duration.amount).astype(np.intp))
    else:
        earlier = times - counts * duration.amount / (DAY if duration.unit == "seconds" else 1)
    rounding: Array = np.spacing(np.maximum(np.abs(times), counts * duration.length))
    return earlier + _ROUNDING_UNITS * rounding


def _months_before(times: Array, months: Index) -> Array:
    def first_day(month: Index) -> Array:
        return month.astype("datetime64[M]").astype("datetime64[D]").astype(float)

    days = np.floor(times)
    month = days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    last = first_day(month - months + 1) - 1
    same = np.minimum(first_day(month - months) + days - first_day(month), last)
    return np.where(days + 1 == first_day(month + 1), last, same) + (times - days)


def as_stamps(times: Array) -> pd.DatetimeIndex:
    """Days since 1970 as timestamps without a zone, to the millisecond."""
    return pd.DatetimeIndex(np.round(times * MILLISECONDS_IN_A_DAY).astype("datetime64[ms]"))


def shown(time: float, *, is_dated: bool) -> str:
    """A time for a message, with no more digits than it needs."""
    if not is_dated:
        return f"{time:.12g}"
    stamp = np.datetime64(round(time * MILLISECONDS_IN_A_DAY), "ms")
    return str(np.datetime_as_string(stamp, unit="auto")).replace("T", " ")
