"""Add to a forecast's history the rows that follow it, as far as the horizon reaches."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.arrays import Array, Index
from svrbench.data.cells import Cells, Mask
from svrbench.data.durations import DAY
from svrbench.data.read import ParsedTable, read
from svrbench.data.series.clock import time_of_day
from svrbench.data.series.new_rows import new_clock
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock
from svrbench.data.series.times import as_stamps, before
from svrbench.data.series.zones import offset_text, zone_of
from svrbench.data.source import TableSource
from svrbench.errors import InputError, listed

_LEAST_CYCLES = 2  # that a history must span, to show which hours or weekdays it never has


def with_future(
    parsed: ParsedTable, series: Series, target: str, known: list[str]
) -> tuple[ParsedTable, Index]:
    """The table with the rows to forecast, and their places in it.

    Those are the rows after the last target of their series. More are made after them, as far as
    the horizon reaches, unless the model needs the values of columns that are `known` ahead.
    """
    clock, has_target = new_clock(parsed, series), ~np.isnan(parsed.column(target).values)
    if not has_target.any():
        raise InputError(f"{parsed.title} has no value of {target!r}. Give the history.")
    times = pd.Series(np.where(has_target, clock.times, -np.inf)).groupby(clock.groups)
    given = np.flatnonzero(clock.times > times.transform("max").to_numpy())
    if known and not len(given):
        raise InputError(
            f"The model needs {listed(map(repr, known))} at the times that it forecasts. Add a "
            f"row for each of those times to {parsed.title}, with {target!r} left empty."
        )
    lasts, future = _next_times(series, clock, times.idxmax().to_numpy(np.intp))
    if len(given) and (known or not len(lasts)):
        return parsed, given
    if not len(lasts):
        raise InputError(
            f"The next usual time of the series lies beyond the horizon of {series.horizon}. Fit "
            "a model with a longer --horizon."
        )
    raw, new = parsed.raw, _new_cells(parsed, series, clock, lasts, future)
    cells = [_followed_by(own, new.get(at), len(lasts)) for at, own in enumerate(raw.columns)]
    rows = np.append(raw.rows, raw.rows[-1] + 1 + np.arange(len(lasts)))
    source = TableSource(parsed.title, frame=replace(raw, columns=cells, rows=rows))
    places = np.append(given, np.arange(len(raw.rows), len(rows)))
    by_series = np.argsort(clock.groups[np.append(given, lasts)], kind="stable")
    return read(source, parsed.schema, every_row=True).checked(), places[by_series]


def _next_times(series: Series, clock: Clock, lasts: Index) -> tuple[Index, Array]:
    """For each time to add: the one of the `lasts` that it follows, and the time itself.

    The times are local, at the offset of that last row.
    """
    assert series.horizon
    step, starts = series.step, clock.local_times[lasts, None]
    steps = np.arange(1, int((series.horizon.length + series.usual_break) / step.length) + 2)
    future = before(np.repeat(starts, len(steps), axis=1), step, -steps.astype(float))
    is_usual = _is_usual(series, clock, future)
    origins, slack = before(future, series.horizon), series.slack + 1e-3 * step.length
    first = np.where(is_usual, future, np.inf).min(axis=1, keepdims=True)
    is_reached = (origins < first - slack) & (origins <= starts + series.usual_break + slack)
    ends = pd.Series(clock.times).groupby(clock.groups).transform("max").to_numpy()
    is_new = future - starts > (ends - clock.times)[lasts, None] + slack
    which, when = np.nonzero(is_usual & is_reached & is_new)
    return lasts[which], future[which, when]


def _is_usual(series: Series, clock: Clock, local: Array) -> Mask:
    """Which local times fall at an hour and on a weekday that the history has, if it can tell."""
    step, span = round(series.step.length * DAY), np.ptp(clock.times)
    for days in (7, 1) if series.step.unit == "seconds" and step else ():
        if days * DAY % step == 0 and span >= _LEAST_CYCLES * days:
            slots, seen = (
                np.round((own - local.flat[0]) * DAY / step) % (days * DAY // step)
                for own in (local, clock.local_times)
            )
            return np.isin(slots, seen)
    return np.ones(local.shape, bool)


def _new_cells(
    parsed: ParsedTable, series: Series, clock: Clock, lasts: Index, times: Array
) -> dict[int, Any]:
    """By the position of their column, the cells that give the new rows their times and groups."""
    position, columns, found = parsed.schema.names.position, parsed.raw.columns, {}
    if series.group:
        at = position(series.group, parsed.title)
        found[at] = columns[at].array.take(lasts)
    if not clock.names:
        return found
    first, *hours = (position(name, parsed.title) for name in clock.names)
    if not clock.is_dated:
        mark = parsed.schema.columns[first].decimal if columns[first].is_text else None
        return found | {first: pa.array([f"{t:.12g}".replace(".", mark or ".") for t in times])}
    for at in hours:  # copied from the history, which may count to 23 or to 24, or write 13:30
        seen, rows = np.unique(time_of_day(parsed, at), return_index=True)
        nearest = np.abs((times[:, None] - seen + 0.5) % 1 - 0.5).argmin(axis=1)
        found[at], times = columns[at].array.take(rows[nearest]), np.round(times - seen[nearest])
    if not columns[first].is_text and (form := parsed.schema.columns[first].dates):  # 20240131
        return found | {first: pa.array(as_stamps(times).strftime(form))}
    offsets = None if clock.offsets is None else clock.offsets[lasts]
    is_elapsed = offsets is not None and series.step.length < 1
    return found | {first: _dates_like(columns[first], times, offsets, is_elapsed=is_elapsed)}


def _dates_like(cells: Cells, local: Array, offsets: Array | None, *, is_elapsed: bool) -> Any:
    """Local times as cells of this column: in its zone, or else as ISO text with their offsets.

    Where the clocks change, days keep their hour, while shorter steps are elapsed time.
    """
    stamps, zone = as_stamps(local), zone_of(cells)
    if zone and is_elapsed and offsets is not None:
        return pa.array((stamps - pd.to_timedelta(offsets, "min")).tz_localize("UTC"))
    if not cells.is_text:
        is_summer = np.ones(len(local), bool)
        return pa.array(stamps.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward"))
    if offsets is None:
        return pa.array(stamps.astype(str))
    return pa.array([f"{t}{offset_text(own)}" for t, own in zip(stamps, offsets, strict=True)])


def _followed_by(cells: Cells, values: Any, count: int) -> Cells:
    """The cells with `count` more, which are empty if there are no `values`."""
    kind = cells.array.type
    more = pa.table({"": pa.nulls(count, kind) if values is None else values.cast(kind)})[0]
    numerals = cells.numerals and _followed_by(cells.numerals, values, count)
    return Cells(pa.chunked_array([*cells.array.chunks, *more.chunks], kind), numerals)
