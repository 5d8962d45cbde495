"""The features of new rows under a saved model's `Series`, and which of them it can forecast."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.columns import Column
from svrbench.data.formats.typed import INDEX
from svrbench.data.read import ParsedTable
from svrbench.data.series.clock import read_clock
from svrbench.data.series.features import derived_columns, refuse_repeated_times
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock
from svrbench.data.series.times import shown
from svrbench.data.series.zones import in_zone_of
from svrbench.errors import InputError
from svrbench.wording import counted


def new_columns(
    parsed: ParsedTable, series: Series, target: str, columns: Sequence[Column]
) -> tuple[list[Column], list[str]]:
    """The features that `columns` and the table's times give, and any warnings about them."""
    if not series.horizon:
        if not series.cycles:
            return list(columns), []
        clock = new_clock(parsed, series)
        return _derived(series, clock, None, target, columns), []
    clock = new_clock(parsed, series)
    y = parsed.column(target).values
    history = History(clock.times, clock.groups, y)
    refuse_repeated_times(parsed.title, clock, history)
    _check_horizon(parsed, series, clock, history, target)
    found = _derived(series, clock, history, target, columns)
    lags = [column.values for column in found if column.source == target]
    short = int(np.sum(np.isnan(y) & np.isnan(lags).any(axis=0) & ~np.isnan(lags[0])))
    warning = (
        f"{counted(short, 'forecast')} with less history than the longest lag, {series.lags[-1]}, "
        "and so less accurate"
    )
    empty = int(np.sum(np.isnan(y) & np.isnan(lags[0])))
    no_past = f"{counted(empty, 'forecast')} left empty, with no history {series.horizon} before"
    return found, [no_past] * bool(empty) + [warning] * bool(short)


def new_clock(parsed: ParsedTable, series: Series) -> Clock:
    """The times of new rows. In a forecast each needs one, and its group."""
    time = series.time
    if time and time[0].startswith(INDEX) and not parsed.schema.names.find(time[0]):
        at, columns = _index_column(parsed, series), list(parsed.schema.columns)
        columns[at] = replace(columns[at], kind="date")
        parsed = replace(parsed, schema=replace(parsed.schema, columns=tuple(columns)))
        time = columns[at].name, *time[1:]
    group = series.group if series.horizon else None
    clock = read_clock(parsed, time, group, needed=bool(series.horizon))
    return in_zone_of(series, clock, parsed.title)


def _index_column(parsed: ParsedTable, series: Series) -> int:
    """Where a file or a request has the dates that were the index of the training table."""
    name = series.index_name or "index"
    if parsed.schema.names.find(name):
        return parsed.schema.names.position(name, parsed.title)
    if parsed.raw.header and not parsed.raw.header[0]:  # as pandas writes an index with no name
        return 0
    raise InputError(
        f"The model takes its times from an index of dates, and {parsed.title} has none. Give it "
        f"one, or put the dates in a column called {name!r}."
    )


def _derived(
    series: Series, clock: Clock, history: History | None, target: str, columns: Sequence[Column]
) -> list[Column]:
    found = derived_columns(series, clock, history, target, columns)
    return [column.without_unused_labels() if column.source else column for column in found]


def _check_horizon(
    parsed: ParsedTable, series: Series, clock: Clock, history: History, target: str
) -> None:
    """Refuse rows that lie further past the last known target of their series than the horizon."""
    assert series.horizon
    rows = np.flatnonzero(np.isnan(history.target[history.places]))
    groups, origins = clock.groups[rows], series.before(clock.times[rows], series.horizon)
    known_times: Array = np.where(np.isnan(history.target), np.nan, history.times)
    last = history.latest(known_times, history.find(groups, np.full(len(rows), np.inf)))
    at_origin = history.find(groups, origins)
    # An origin may fall in a regular break, such as a weekend, but not on or after an empty row.
    is_stale = origins - last > series.usual_break + 2 * series.slack + 1e-3 * series.step.length
    is_beyond = np.isnan(last) | is_stale | ((at_origin >= 0) & (history.times[at_origin] > last))
    if not is_beyond.any():
        return
    at = np.flatnonzero(is_beyond)[clock.times[rows[is_beyond]].argmin()]
    row, others = rows[at], int(is_beyond.sum()) - 1
    owner = f" for {series.group} {clock.group.labels[groups[at] - 1]!r}" if clock.group else ""
    start = f"In {parsed.title}, row {parsed.raw.rows[row]}"
    more = f" The same holds for {counted(others, 'more row')}." * bool(others)
    if np.isnan(last[at]):
        raise InputError(
            f"{start} cannot be forecast, since no row has a value of {target!r}{owner}.{more} Put "
            f"the history in the same table, reaching back {series.lags[-1]}."
        )
    ahead = clock.local_times[row] - clock.times[row]
    time, known = (shown(t + ahead, is_dated=series.is_dated) for t in (clock.times[row], last[at]))
    raise InputError(
        f"{start} ({time}) is beyond the horizon: the model forecasts {series.horizon} ahead, and "
        f"the last value of {target!r}{owner} is at {known}.{more} Leave such rows out, or fit a "
        "model with a longer --horizon."
    )
