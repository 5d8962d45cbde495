"""Build the features of a series. Training rows and new rows both get theirs here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svrbench.data.columns import Column
from svrbench.data.durations import Duration
from svrbench.data.series.calendar import calendar_columns
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock
from svrbench.data.series.times import shown
from svrbench.errors import InputError


def level_name(target: str) -> str:
    """The name of the feature that holds the target's level."""
    return f"level of {target}"


def lag_name(name: str, lag: Duration) -> str:
    """The name of the feature that holds a column's earlier value."""
    return f"{name} {lag} before"


def forecast_columns(
    series: Series, history: History, target: str, columns: Sequence[Column]
) -> list[Column]:
    """The target's level and lags, and then `columns`: as they were at the origin, or known ahead.

    A row's origin is the horizon before its time, and only the known columns hold anything later.
    A missing value is replaced by the last one before it. The lags are given as differences from
    the level, which stay within their training range however far the series drifts.
    """
    assert series.horizon
    assert series.window
    groups, rows = history.groups, history.places
    origins = series.before(history.times, series.horizon)
    at_origin = history.find(groups, origins)
    start = series.before(origins - series.slack, series.window)
    level = history.mean_target(history.find(groups, start), at_origin)
    found = [Column(level_name(target), "number", level[rows], source=target)]
    for lag in series.lags:
        if lag != series.horizon or series.window != series.step:  # or it is the level itself
            places = history.find(groups, np.minimum(series.before(history.times, lag), origins))
            values = (history.latest(history.target, places) - level)[rows]
            found.append(Column(lag_name(target, lag), "number", values, source=target))
    for column in columns:
        if column.name in series.lagged:
            placed = np.empty(len(groups))
            placed[rows] = column.values
            name, values = lag_name(column.name, series.horizon), history.latest(placed, at_origin)
            column = replace(column, name=name, values=values[rows], source=column.name)
        found.append(column)
    return found


def derived_columns(
    series: Series, clock: Clock, history: History | None, target: str, columns: Sequence[Column]
) -> list[Column]:
    """All the features of a table with these `columns`. Only a forecast needs the `history`."""
    if series.horizon and history:
        columns = forecast_columns(series, history, target, columns)
    return [*columns, *calendar_columns(series, clock.local_times)]


def refuse_repeated_times(title: str, clock: Clock, history: History) -> None:
    """Refuse two rows of one series at one time."""
    is_repeated = (np.bincount(history.places) > 1)[history.places] & ~np.isnan(clock.times)
    is_repeated &= ~np.isnan(clock.group.values) if clock.group else True
    if not is_repeated.any():
        return
    first, second = np.flatnonzero(history.places == history.places[is_repeated.argmax()])[:2]
    ways = ["remove one of them"]
    if clock.group:
        owner = f" and the {clock.group.name} {clock.group.labels[clock.groups[first] - 1]!r}"
    else:
        owner, ways = "", ["if they are of different series, name those with --group", *ways]
    if clock.is_dated and not np.any(clock.times % 1):
        ways.insert(0, "if a column has their hours, give --time DATE,HOUR")
    elif clock.is_dated and clock.times[first] % 1 <= 3.01 / 24:
        ways.insert(0, "if the clocks went back then, write the times with their offsets from UTC")
    advice = "; or ".join(ways)
    raise InputError(
        f"In {title}, rows {clock.rows[first]} and {clock.rows[second]} both have the time "
        f"{shown(clock.local_times[first], is_dated=clock.is_dated)}{owner}, and a forecast "
        f"needs one value for each time. {advice[0].upper()}{advice[1:]}."
    )
