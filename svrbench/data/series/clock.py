"""Decide which columns give a table's time, and read each row's time and group from them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from svrbench.arrays import Array
from svrbench.data.cells import Mask
from svrbench.data.keys import read_as, require_keys
from svrbench.data.options import ReadOptions
from svrbench.data.read import ParsedTable
from svrbench.data.schema import simplified
from svrbench.data.series.timeline import Clock
from svrbench.data.series.times import MILLISECONDS_IN_A_DAY
from svrbench.data.series.zones import offsets_of, zone_of
from svrbench.errors import InputError, listed

_TIME = re.compile(r"(?!.* to date)(.+ )?(date|datetime|timestamp)|time|year")
_MONTH = r"(19|20)\d\d(0[1-9]|1[0-2])"
_NUMERALS = {"%Y%m": re.compile(_MONTH), "%Y%m%d": re.compile(rf"{_MONTH}(0[1-9]|[12]\d|3[01])")}


def chosen_time(parsed: ParsedTable, options: ReadOptions) -> tuple[str, ...]:
    """The columns of the time that the user asks for. With none, it is the order of the rows."""
    columns, names, title = parsed.schema.columns, parsed.schema.names, parsed.title
    if options.time:
        whole = [name for comma in (",", ", ") if names.find(name := comma.join(options.time))]
        if len(given := whole[:1] or options.time) > 2:
            raise InputError("--time takes a column of times, or one of dates and one of hours.")
        is_index = given[0] == parsed.raw.index_name and not names.find(given[0])
        given = [names.all[-1], *given[1:]] if is_index else given
        return tuple(names.all[names.position(name, title)] for name in given)
    dated = [column for column in columns if column.kind == "date"]
    dated = [column for column in dated if column.role != "index"] or dated
    if len(dated) > 1:
        choices = listed(column.name for column in dated)
        raise InputError(f"{title} has several columns of dates. Choose with --time: {choices}.")
    if not dated:
        _check_row_order(parsed, options)
    return tuple(column.name for column in dated)


def evident_time(parsed: ParsedTable) -> tuple[str, ...]:
    """The feature that dates the rows, if one does: of several, the one with the latest dates.

    A column with times of day alone does not count, and nor does one that is mostly empty.
    """
    medians = {
        column.name: np.nanmedian(column.values)
        for column in parsed.with_role("feature")
        if column.kind == "date"
        and np.mean((column.values < 0) | (column.values >= 1)) > 0.5
        and len(parsed.schema.names.find(column.name)) == 1
    }
    return (max(medians, key=medians.__getitem__),) if medians else ()


def read_clock(
    parsed: ParsedTable, time: tuple[str, ...], group: str | None, needed: Mask | bool
) -> Clock:
    """Each row's time from the columns `time`, and its series from the column `group`.

    The rows that are `needed` must have both.
    """
    position, rows, labels = parsed.schema.names.position, parsed.raw.rows[parsed.kept], None
    if group:
        labels = read_as(parsed, at := position(group, parsed.title), "category")
        require_keys(parsed, at, np.where(needed, labels.values, 0), "group")
    if not time:
        return Clock(time, rows, parsed.kept.astype(float), False, labels)
    first, *hours = (position(name, parsed.title) for name in time)
    is_dated = parsed.schema.columns[first].kind == "date"
    times = read_as(parsed, first, "date" if is_dated else "number").values
    if hours and not is_dated:
        raise InputError(
            f"In {parsed.title}, {time[0]!r} holds no dates. In --time, name the column of dates "
            "and then that of hours. For dates such as 20240131, give a schema with their format."
        )
    require_keys(parsed, first, np.where(needed, times, 0), "time")
    cells = parsed.raw.columns[first].take(parsed.kept)
    offsets = offsets_of(cells) if is_dated else None
    clock = Clock(
        time, rows, times, is_dated, labels, offsets, zone_of(cells), parsed.raw.index_name
    )
    for at in hours:
        joined = np.floor(clock.local_times) + time_of_day(parsed, at)
        require_keys(parsed, at, np.where(needed, joined, 0), "time")
        times = np.round(joined * MILLISECONDS_IN_A_DAY) / MILLISECONDS_IN_A_DAY
        clock = replace(clock, times=times, offsets=None, zone=None)
    return clock


def refuse_dates_as_numbers(clock: Clock, title: str) -> None:
    """Refuse to forecast by times such as 20240131 as numbers, since 20240132 would come next."""
    if clock.is_dated or not clock.names:
        return
    times = np.unique(clock.times[~np.isnan(clock.times)])
    for form, pattern in _NUMERALS.items():
        if all(pattern.fullmatch(f"{time:.12g}") for time in times):
            raise InputError(
                f"In {title}, {clock.names[0]!r} holds dates such as {times[0]:.0f}, which were "
                f"read as numbers. Give their format, {form}, in --dates."
            )


def time_of_day(parsed: ParsedTable, at: int) -> Array:
    """A column of hours, such as 13 or 13:30, in days."""
    is_duration = pa.types.is_duration(parsed.raw.columns[at].array.type)
    if is_duration or parsed.schema.columns[at].kind == "date":
        days = read_as(parsed, at, "date").values
    else:
        days = read_as(parsed, at, "number").values / 24
    if (wrong := (days < 0) | (days > 1)).any():
        raise InputError(
            f"{parsed.cell(at, int(wrong.argmax()))} is no time of day. The second column of "
            "--time must hold hours from 0 to 24, or times such as 13:30."
        )
    return days


def _check_row_order(parsed: ParsedTable, options: ReadOptions) -> None:
    """Refuse to take the rows' order for time, unless it was asked for and nothing contradicts."""
    if options.split != "time":
        raise InputError(
            f"{parsed.title} has no column of dates. Name the time with --time, or give --split "
            "time to go by the order of the rows."
        )
    if options.group:
        raise InputError(f"{parsed.title} has no column of dates. With --group, give --time too.")
    dropped = {*map(simplified, options.drop)}
    for at, own in enumerate(parsed.schema.columns):
        if _TIME.fullmatch(name := simplified(own.name)) and name not in dropped:
            column, problems = parsed.read_column(at, replace(own, kind="number"))
            if own.role != "target" and (problems or (np.diff(column.values) < 0).any()):
                raise InputError(
                    f"{parsed.title} has no column of dates, and the rows may not be in the order "
                    f"of {own.name!r}. Name it in --time, as numbers or as dates like 2024-01-30; "
                    "or in --drop, to go by the order of the rows."
                )
