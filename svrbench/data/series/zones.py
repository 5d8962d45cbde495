"""Local time. Lags go by UTC, but the hour and the weekday are those that people see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from svrbench.arrays import Array
from svrbench.data.cells import Cells
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock
from svrbench.data.series.times import as_stamps
from svrbench.errors import InputError, listed

_OFFSET = r":\d\d(?:\.\d+)? ?(?:[aApP][mM])? ?(?:Z|UTC|(?P<h>[-+]\d\d):?(?P<m>\d\d)?)\s*$"
_SUMMER_TIME = 60  # minutes


def zone_of(cells: Cells) -> str | None:
    """The time zone that a typed column declares."""
    return getattr(cells.array.type, "tz", None)


def offsets_of(cells: Cells) -> Array | None:
    """How many minutes each time is ahead of UTC, or None if the column has no zone or offsets."""
    if zone_of(cells):
        return _offsets(pd.DatetimeIndex(cells.array.to_pandas()))
    if not cells.is_text or not pc.any(pc.match_substring_regex(cells.array, _OFFSET)).as_py():
        return None
    found = pc.extract_regex(cells.array, _OFFSET)
    hours, minutes = (Cells(pc.struct_field(found, name)).words for name in "hm")
    sizes = [w.spread(np.array([abs(int(t or 0)) for t in w.texts]), 0) for w in (hours, minutes)]
    signs = hours.spread(np.array([-1 if text[:1] == "-" else 1 for text in hours.texts]), 1)
    return np.asarray(signs * (60 * sizes[0] + sizes[1]), float)


def with_zone(series: Series, clock: Clock) -> Series:
    """The series with what its training rows say of their time zone."""
    if clock.offsets is None:
        return series
    seen = np.unique(clock.offsets[~np.isnan(clock.times)])
    return replace(series, zone=clock.zone, offsets=tuple(map(int, seen)))


def in_zone_of(series: Series, clock: Clock, title: str) -> Clock:
    """The clock of new rows, in the local time that the model was trained in.

    A named zone gives the offset of any moment. Without one, the rows' own offsets must do, so
    they are refused if they are another place's, as when a request has turned its times into UTC.
    """
    if clock.offsets is None or not series.offsets or not series.cycles:
        return clock
    if series.zone:
        stamps = as_stamps(clock.times).tz_localize("UTC").tz_convert(series.zone)
        return replace(clock, offsets=_offsets(stamps), zone=series.zone)
    for offset in np.unique(clock.offsets[~np.isnan(clock.times)]):
        if min(abs(offset - own) for own in series.offsets) > _SUMMER_TIME * bool(offset):
            raise InputError(
                "The model takes the hour and the weekday from local times at "
                f"{listed(map(offset_text, series.offsets))}, and {title} has times at "
                f"{offset_text(offset)}. Write them in the local time of the training rows. If "
                "they are in it already, fit the model again on rows that include them."
            )
    return clock


def offset_text(minutes: float) -> str:
    """An offset as ISO 8601 writes it, such as +05:30."""
    return "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(int(abs(minutes)), 60))


def _offsets(stamps: pd.DatetimeIndex) -> Array:
    ahead = stamps.tz_localize(None) - stamps.tz_convert(None)
    return np.asarray(ahead.total_seconds().fillna(0) / 60, float)
