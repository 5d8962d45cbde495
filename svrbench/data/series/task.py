"""Give a training table what follows from its times: its kind of split, and its features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svrbench.data.cells import Mask
from svrbench.data.columns import Column
from svrbench.data.durations import Duration
from svrbench.data.formats.typed import INDEX
from svrbench.data.options import ReadOptions
from svrbench.data.series.calendar import spanned_cycles
from svrbench.data.series.choices import gap_of, plain_series, with_lags
from svrbench.data.series.features import derived_columns, level_name, refuse_repeated_times
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock, Timeline
from svrbench.data.series.zones import in_zone_of, with_zone
from svrbench.data.table import Table
from svrbench.errors import InputError, itemised, listed
from svrbench.wording import counted

_FEWEST_TIMES = 4  # one to test on, and enough for two inner folds
_FEWEST_ROWS = 3


def with_series(table: Table, options: ReadOptions, *, is_named: bool = False) -> Table:
    """The table with its timeline, its derived features and, if its time calls for it, its keys.

    A data set that `is_named` gets no further features, unless it is to be forecast. For a
    forecast, `table` has all the rows that have a time, and the result only those with a target.
    """
    if (clock := table.clock) is None or (is_named and options.split_kind != "time"):
        return replace(table, clock=None)
    history = History(clock.ordered_times, clock.groups, table.y)
    if options.is_forecast:
        refuse_repeated_times(table.name, clock, history)
    own = np.arange(len(table.y) - table.test_rows)
    known = clock.take(own)  # test data decides nothing
    spacing = (
        History(known.ordered_times, known.groups, table.y[own]) if table.test_rows else history
    )
    series, columns = with_zone(plain_series(known, spacing), known), list(table.columns)
    if clock.names and clock.names[0].startswith(INDEX):
        series = replace(series, index_name=clock.index_name or "index")
    is_feature = bool(clock.names) and clock.names[0] in table.features
    if options.is_forecast:
        series, columns = _as_forecast(table, with_lags(series, known.times, options), options)
    elif is_feature and not is_named:
        series = replace(series, trend=clock.names[0])
    if series.trend and clock.is_dated and options.calendar:
        series = replace(series, cycles=spanned_cycles(known.times, series.step))
    clock = in_zone_of(series, clock, f"the test data of {table.name}")
    features = tuple(derived_columns(series, clock, history, table.target, columns))
    timeline = Timeline(series, history, history.places)
    table = replace(table, columns=features, clock=None, timeline=timeline)

    is_by_time, note = _split_of(table, clock, options)
    told = [*filter(None, [note]), *_feature_notes(series, columns)]
    if is_by_time:
        table = replace(table, keys=clock.ordered_times, split_kind="time")
    table = replace(table, notes=(*table.notes, *told))
    if series.horizon:
        table = _forecastable(table, series)
    return _before_gap(table, series, options) if is_by_time and table.test_rows else table


def _as_forecast(table: Table, series: Series, options: ReadOptions) -> tuple[Series, list[Column]]:
    """The series with the columns that it lags, and the columns that stay among its features."""
    names = table.schema.names
    known = {names.all[names.position(name, table.name)] for name in options.known}
    if unused := known - {*table.features, *series.time}:
        raise InputError(
            f"--known names {listed(sorted(unused))}, which the features do not include. Add it to "
            "--features, or take it out of --drop or --known."
        )
    # The level takes the place of the date, on which no forecast would have training rows nearby.
    columns = [c for c in table.columns if c.name not in series.time[:1] or c.name in known]
    known |= {*series.time, series.group or ""}
    lagged = tuple(column.name for column in columns if column.name not in known)
    return replace(series, lagged=lagged, trend=level_name(table.target)), columns


def _split_of(table: Table, clock: Clock, options: ReadOptions) -> tuple[bool, str]:
    """Whether the table is split by time, and the note that says so, or why it is not."""
    names = " and ".join(listed([name]) for name in clock.names)
    origin = "on the index" if names.startswith(INDEX) else f"on {names}"
    note = f"split by time, {origin if names else 'in the order of the rows'}"
    own, tested = np.split(clock.ordered_times, [len(table.y) - table.test_rows])
    is_later = not table.test_rows or tested.min() > own.max()
    if options.split_kind == "time":
        if not is_later:
            raise InputError(
                f"The test data of {table.name} does not all come after its training rows, as a "
                "split by time needs. Give later rows, or one table with --test-size."
            )
        series = (
            f", for {len(clock.group.labels):,} series by {listed([clock.group.name])}"
            if clock.group
            else ""
        )
        return True, note + series
    if options.split or options.split_kind == "group":
        return False, ""
    if options.has_own_folds or not is_later:
        return (
            False,
            f"not split by time on {names}, since the test rows are chosen otherwise",
        )
    if len(np.unique(own)) < _FEWEST_TIMES:
        return False, f"split at random, since {names} has under {_FEWEST_TIMES} distinct dates"
    dates = sum(column.kind == "date" for column in table.columns)
    note += ", the latest of its dates (--time chooses another)" * (dates > 1)
    if undated := int(np.isnan(clock.times).sum()):
        note += f", with {counted(undated, 'undated row')} always in training"
    return True, f"{note}; for a random split, give --split random"


def _feature_notes(series: Series, columns: Sequence[Column]) -> list[str]:
    lists = {"calendar features": series.cycles}
    if series.horizon:
        lists = {
            f"forecast {series.horizon} ahead, from the target's level and its lags": tuple(
                map(str, series.lags)
            ),
            f"taken as they were {series.horizon} before, unless --known names them": series.lagged,
            "known ahead": tuple(c.name for c in columns if c.name not in series.lagged),
            **lists,
        }
    return itemised(lists)


def _forecastable(table: Table, series: Series) -> Table:
    """The rows that have both a target and a past."""
    has_target, has_past = ~np.isnan(table.y), ~np.isnan(table.columns[0].values)
    if pastless := int(np.sum(has_target & ~has_past)):
        note = (
            f"{counted(pastless, 'row')} used only as history, with nothing {series.horizon} before"
        )
        table = replace(table, notes=(*table.notes, note))
    return _only(table, has_target & has_past, "--horizon")


def _before_gap(table: Table, series: Series, options: ReadOptions) -> Table:
    """The table less the training rows that are too close to its test data, even for `fit`."""
    assert table.keys is not None
    if not (gap := gap_of(series, options)):
        return table
    is_test = np.arange(len(table.y)) >= len(table.y) - table.test_rows
    end = series.before(table.keys[is_test], Duration.parse(gap)).min()
    return _only(table, is_test | (table.keys <= end), "--gap" if options.gap else "--horizon")


def _only(table: Table, is_used: Mask, flag: str) -> Table:
    """Those of the table's rows that `flag` leaves of use, if they are enough."""
    tested = int(np.count_nonzero(is_used[len(table.y) - table.test_rows :]))
    if np.count_nonzero(is_used) - tested < _FEWEST_ROWS or (table.test_rows and not tested):
        raise InputError(
            f"Too few rows of {table.name} are left to use. Shorten {flag}, or add rows."
        )
    return replace(table.take(np.flatnonzero(is_used)), test_rows=tested)
