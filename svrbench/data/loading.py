"""From a source and the user's options to a regression task."""

from dataclasses import replace

import numpy as np

from svrbench.data import notes
from svrbench.data.keys import read_keys
from svrbench.data.new_rows import read_like
from svrbench.data.options import ReadOptions
from svrbench.data.raw import check_size
from svrbench.data.read import read
from svrbench.data.sniff import sniff
from svrbench.data.source import TableSource
from svrbench.data.table import Table, hash_of
from svrbench.errors import InputError, listed
from svrbench.wording import counted

_FEWEST_ROWS = 3  # two to train on, one to test


def load(
    name: str, source: TableSource, options: ReadOptions, test: TableSource | None = None
) -> Table:
    """The task that `options` ask for. The rows of `test` come last, and decide nothing."""
    schema = sniff(source, options)
    if len(names := [name for name in schema.names.all if name]) < 2 and schema.layout.separator:
        raise InputError(
            f"{source.title} has only one column. If it should have more, give --separator."
        )
    if not schema.named("target"):
        raise InputError(
            f"Name the column of {source.title} to predict with --target: {listed(names)}."
        )
    sheet = read(source, schema)
    (target,), features = sheet.with_role("target"), tuple(sheet.with_role("feature"))
    if len(sheet.kept) < _FEWEST_ROWS:
        raise InputError(
            f"{source.title} has {counted(len(sheet.kept), 'row')} with a target. A sweep needs at "
            f"least {_FEWEST_ROWS}."
        )
    keys, split_note = read_keys(source, sheet, options)
    found = [*notes.layout_notes(sheet), *notes.row_notes(sheet), *notes.column_notes(sheet)]
    if not features:
        raise InputError(f"{source.title} has no column left to predict from. {'; '.join(found)}")
    y = target.values
    table = Table(
        name, features, y, target.name, schema, hash_of(y), keys, 0, (*found, *split_note)
    )
    if test is not None:
        table = _followed_by(table, test, options)
    check_size(name, len(table.y), table.width)
    return table


def sampled(table: Table, options: ReadOptions) -> Table:
    """At most `max_rows` of the table's own rows: the latest in time, or else a random sample."""
    count = len(table.y) - table.test_rows
    if not options.max_rows or options.max_rows >= count:
        return table
    if options.split_kind == "time":
        which, order = "the latest", np.argsort(table.units, kind="stable")[::-1]
    else:
        which, order = "a random", np.random.default_rng(options.seed).permutation(count)
    rows = np.append(np.sort(order[: options.max_rows]), np.arange(count, len(table.y)))
    note = f"using {which} {options.max_rows:,} of {count:,} rows"
    return replace(table.take(rows), notes=(*table.notes, note))


def _followed_by(table: Table, test: TableSource, options: ReadOptions) -> Table:
    """Add the rows of `test`, whose columns are matched by name and read as the table's were."""
    values = {table.target: table.y} | {column.name: column.values for column in table.columns}
    largest = {name: np.fmax.reduce(np.abs(own)) for name, own in values.items()}
    # The user's schema and categories describe the training file, and reach the test rows from it.
    sheet = read_like(test, replace(options, schema=None, categorical=()), table.schema, largest)
    if not len(sheet.kept):
        raise InputError(f"{test.title} has no row with a target, so there is nothing to test on.")
    columns = tuple(own.followed_by(sheet.column(own.name)) for own in table.columns)
    y = np.concatenate([table.y, sheet.column(table.target).values])
    told = [f"testing on the {counted(len(sheet.kept), 'row')} of {test.title}"]
    told += [*notes.layout_notes(sheet), *notes.row_notes(sheet)]
    return replace(
        table,
        columns=columns,
        y=y,
        test_rows=len(sheet.kept),
        notes=(*table.notes, "; ".join(told)),
    )
