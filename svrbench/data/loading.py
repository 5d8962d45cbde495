"""From a source and the user's options to a regression task, and to further rows of one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data import notes
from svrbench.data.keys import read_groups, read_weights
from svrbench.data.options import ReadOptions
from svrbench.data.raw import check_size
from svrbench.data.read import ParsedTable, read
from svrbench.data.schema import Layout, Schema
from svrbench.data.series.clock import (
    chosen_time,
    evident_time,
    read_clock,
    refuse_dates_as_numbers,
)
from svrbench.data.series.timeline import Clock
from svrbench.data.sniff import sniff
from svrbench.data.source import TableSource
from svrbench.data.table import Table, hash_of
from svrbench.errors import InputError, listed
from svrbench.keywords import protected

_FEWEST_ROWS = 3  # two to train on, one to test
_LARGEST_SHARE = 2  # beside larger plain numbers, 5% may well be their 5, and not 0.05


Framer = Callable[[ParsedTable, list[str]], Any]
"""Gives the named columns of a table as the user has them, for `Table.frame`."""


def load(
    name: str,
    source: TableSource,
    options: ReadOptions,
    framer: Framer | None = None,
    *,
    needs_features: bool = True,
    targets: Collection[str] = (),
) -> Table:
    """The task that `options` ask for, which `with_series` completes if its rows have a time.

    `targets` are those of all the tasks on this source, which no note calls left out.
    """
    schema, title = sniff(source, options), source.title
    names = [*filter(None, schema.names.all)]
    if needs_features and len(names) < 2 and schema.layout.separator:
        raise InputError(f"{title} has only one column. If it should have more, give --separator.")
    if not schema.named("target"):
        raise InputError(f"Name the column of {title} to predict with --target: {listed(names)}.")
    parsed = read(source, schema).checked()
    if (count := len(parsed.kept)) < _FEWEST_ROWS:
        raise InputError(f"{title} has a target in {count} rows. A sweep needs {_FEWEST_ROWS}.")
    told = [*notes.layout_notes(parsed), *notes.row_notes(parsed)]
    told += notes.column_notes(parsed, options, targets)
    if needs_features and not schema.named("feature") and not options.is_forecast:
        raise InputError(f"{title} has no column left to predict from. {'; '.join(told)}")
    groups = None
    if options.split_kind == "group":
        groups = read_groups(parsed, str(options.group_column))
        told.append(f"split by group, on {groups.name}")
    origin = hash_of(parsed.with_role("target")[0].values)
    told += [f"each row weighted by {protected(str(options.weights))}"] * bool(options.weights)
    if options.is_forecast and count < len(parsed.raw.rows):  # their other values are history too
        parsed = read(source, schema, every_row=True).checked()
    (y,) = parsed.with_role("target")
    is_chosen = options.time or options.split_kind == "time"
    time = chosen_time(parsed, options) if is_chosen else evident_time(parsed)
    table = Table(
        name,
        tuple(parsed.with_role("feature")),
        *(y.values, y.name, schema, origin, parsed.kept),
        keys=groups.values if groups else None,
        notes=tuple(told),
        weights=read_weights(parsed, options.weights) if options.weights else None,
        frame=framer(parsed, schema.named("feature")) if framer else None,
        split_kind="group" if groups else "random",
        group_column=groups.name if groups else None,
        weights_column=options.weights,
        clock=_clock(parsed, time, options) if is_chosen or time else None,
    )
    check_size(name, count, table.width)
    return table


def _clock(parsed: ParsedTable, time: tuple[str, ...], options: ReadOptions) -> Clock:
    """The rows' times. If the options ask for a split by time, each row with a target needs one."""
    if options.split_kind != "time":
        return read_clock(parsed, time, None, needed=False)
    clock = read_clock(parsed, time, options.group, ~np.isnan(parsed.with_role("target")[0].values))
    if options.is_forecast:
        refuse_dates_as_numbers(clock, parsed.title)
    return clock


def read_like(
    source: TableSource,
    options: ReadOptions,
    training: Schema,
    needed: Mapping[str, float],
    categories: Collection[str] = (),
    *,
    every_row: bool = False,
) -> ParsedTable:
    """Read the `needed` columns as in training, where each had values up to the given size."""
    schema, title = sniff(source, options, training, categories), source.title
    if absent := [name for name in needed if not schema.names.find(name)]:
        raise InputError(
            f"The model needs the column{'s' * (len(absent) > 1)} {listed(map(repr, absent))}, and "
            f"{title} has only {listed(filter(None, schema.names.all))}. Add or rename them."
        )
    wanted = {schema.names.position(name, title): name for name in needed}
    columns = [
        c if at in wanted else replace(c, role="ignore") for at, c in enumerate(schema.columns)
    ]
    parsed = read(source, replace(schema, columns=tuple(columns)), every_row=every_row)
    for at, name in wanted.items():
        had_unit = training.columns[training.names.find(name)[0]].unit
        if (
            at in parsed.columns
            and columns[at].unit == "%"
            and not had_unit
            and needed[name] > _LARGEST_SHARE
        ):
            cell = parsed.cell(at, int(np.isnan(parsed.columns[at].values).argmin()))
            parsed.problems.append(f"{cell} is a percentage. Write it as the training rows were.")
    return parsed.checked()


def followed_by(
    table: Table, test: TableSource, options: ReadOptions, framer: Framer | None = None
) -> tuple[Table, Layout]:
    """The table with the rows of `test` after its own, which decide nothing; and their layout."""
    values = {table.target: table.y} | {column.name: column.values for column in table.columns}
    largest = {name: np.fmax.reduce(np.abs(own)) for name, own in values.items()}
    # These options describe the training file, and reach the test rows through its schema.
    options = replace(options, schema=None, categorical=())
    categories = {label for column in table.columns for label in column.labels}
    parsed = read_like(
        test, options, table.schema, largest, categories, every_row=options.is_forecast
    )
    if np.isnan(parsed.column(table.target).values).all():
        raise InputError(f"{test.title} has no row with a target, so there is nothing to test on.")
    count = len(parsed.kept)
    columns = tuple(own.followed_by(parsed.column(own.name)) for own in table.columns)
    y = np.append(table.y, parsed.column(table.target).values)
    told = [f"testing on the {count:,} rows of {test.title}", *notes.layout_notes(parsed)]
    note = "; ".join([*told, *notes.row_notes(parsed)])
    if options.weights and table.weights is not None:
        weights = np.append(table.weights, read_weights(parsed, options.weights))
        table = replace(table, weights=weights)
    if framer:
        frames = table.frame, framer(parsed, list(table.features))
        is_array = isinstance(table.frame, np.ndarray)
        table = replace(table, frame=np.vstack(frames) if is_array else pd.concat(frames))
    if clock := table.clock:
        table = replace(table, clock=clock.followed_by(_clock(parsed, clock.names, options)))
    table = replace(table, positions=np.append(table.positions, parsed.kept))
    table = replace(table, columns=columns, y=y, test_rows=count, notes=(*table.notes, note))
    return table, parsed.schema.layout


def sampled(table: Table, options: ReadOptions) -> Table:
    """At most `max_rows` of the table's own rows: the latest in time, or else a random sample."""
    count = len(table.y) - table.test_rows
    if not options.max_rows or options.max_rows >= count:
        return table
    if table.split_kind == "time":
        which, order = "the latest", np.argsort(table.units, kind="stable")[::-1]
    else:
        which, order = "a random", np.random.default_rng(options.seed).permutation(count)
    rows = np.append(np.sort(order[: options.max_rows]), np.arange(count, len(table.y)))
    note = f"using {which} {options.max_rows:,} of {count:,} rows"
    return replace(table.take(rows), notes=(*table.notes, note))
