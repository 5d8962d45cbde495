"""From a raw table and the user's options to a regression task."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data.cells.columns import Column, Kind
from svrbench.data.cells.reader import ColumnReader
from svrbench.data.formats import read_file
from svrbench.data.keys import in_time_order, read_keys
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, check_size
from svrbench.data.table import Table, hash_of
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array
from svrbench.errors import InputError, itemised, listed
from svrbench.wording import counted

_FEWEST_ROWS = 3  # two to train on, one to test


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a file as a sweep would, into columns of numbers, timestamps, categories and text.

    Parameters
    ----------
    path
        Delimited text, a workbook, Parquet, ARFF or LIBSVM, each perhaps gzipped.
    **options
        `sheet`, `header`, `separator`, `encoding`, `decimal`, `dates`, `categorical` and
        `na_values`, as in a sweep.
    """
    reading = Reading.of(options)
    raw = read_file(Path(path).expanduser(), reading)
    series = []
    columns = _read_columns(ColumnReader(raw, reading), range(len(raw.names)), reading)
    for column, cells in zip(columns, raw.columns, strict=True):
        values: Any = column.values
        if column.kind is Kind.IDENTIFIER:
            values = cells.to_pandas()
        elif column.labels:
            spellings = cells.to_pandas().astype("string").str.strip()
            values = spellings.groupby(values).transform("first").astype("category")
        elif column.kind is Kind.DATE:
            values = pd.to_datetime(values, unit="D").round("ms")
        series.append(pd.Series(values, name=column.name))
    return pd.concat(series, axis=1).dropna(how="all").reset_index(drop=True)


def raw_of(title: str, source: Any, options: Reading) -> Raw:
    """A path, a DataFrame, or a tuple (X, y) whose rows are matched by position."""
    if isinstance(source, Path):
        return read_file(source, options)
    if isinstance(source, pd.DataFrame):
        return in_time_order(Raw.of_frame(title, source), source, options)
    if not (isinstance(source, tuple) and len(source) == 2):
        raise InputError(
            "data must be a name, a path, a DataFrame, a tuple (X, y) or a list of these, "
            f"not {type(source).__name__}."
        )
    x, y = (Raw.of_frame(title, frame_of(title, values)) for values in source)
    if (len(y.rows), len(y.names)) != (len(x.rows), 1):
        raise InputError(
            f"{title} has {len(x.rows):,} rows of features, but a target of shape "
            f"{np.shape(source[1])}. Give one number for each row."
        )
    target = str(getattr(source[1], "name", None) or "y")
    while target in x.names:
        target += "'"
    both = replace(x, names=[*x.names, target], columns=[*x.columns, *y.columns], target=target)
    return in_time_order(both, source[0], options)


def load(name: str, raw: Raw, options: Reading, test: Raw | None = None) -> Table:
    """The task that `options` ask for. The rows of `test` come last, and decide nothing."""
    target = raw.target or options.target
    if target is None:
        raise InputError(
            f"Name the column of {raw.title} to predict with --target: {listed(raw.names)}."
        )
    position = raw.position(target)
    reader, y = _with_target(raw, position, options)
    if len(y) < _FEWEST_ROWS:
        raise InputError(
            f"{raw.title} has {len(y)} rows with a target. A sweep needs at least {_FEWEST_ROWS}."
        )
    keys, split_note = read_keys(reader, options)
    columns = _read_columns(reader, _feature_positions(raw, position, options), options)
    if not options.features:
        columns = [replace(c, kind=Kind.IDENTIFIER) if c.numbers_rows else c for c in columns]
    elif distinct := [c.name for c in columns if c.kind is Kind.IDENTIFIER]:
        raise InputError(
            f"Most values of {listed(distinct)} are distinct words, which predict nothing. Take "
            "them out of --features, or insist with --categorical."
        )
    useful = tuple(c for c in columns if c.kind not in (Kind.IDENTIFIER, Kind.EMPTY))
    notes = [*reader.raw.notes, *_describe(columns), *split_note]
    if not useful:
        raise InputError(
            f"{raw.title} has no column left to predict from. {'; '.join(notes)}".strip()
        )
    table = Table(name, useful, y, raw.names[position], tuple(raw.names), hash_of(y), keys)

    if options.max_rows and options.max_rows < len(y):
        table = table.take(_sample(table, options))
        which = "the latest" if options.split_kind == "time" else "a random"
        notes.append(f"using {which} {options.max_rows:,} of {len(y):,} rows")
    if test is not None:
        table, test_notes = _followed_by(table, test, options)
        notes.append(
            "; ".join([f"testing on the {table.test_rows:,} rows of {test.title}", *test_notes])
        )
    check_size(name, len(table.y), table.width)
    return replace(table, notes=tuple(notes))


def frame_of(title: str, values: Any) -> pd.DataFrame:
    """An array or a sparse matrix as a DataFrame."""
    if hasattr(values, "toarray"):  # scaling would fill in its zeros anyway
        check_size(title, *values.shape)
        values = values.toarray()
    try:
        return pd.DataFrame(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"X and y must be arrays of one or two dimensions: {error}") from error


def _with_target(raw: Raw, position: int, options: Reading) -> tuple[ColumnReader, Array]:
    """The rows that have a target, and the target."""
    reader = ColumnReader(raw, options)
    y = reader.read(position, Kind.NUMBER).values
    kept = np.flatnonzero(~np.isnan(y))
    if len(kept) < len(y):
        blanks = raw.take(np.flatnonzero(np.isnan(y))).columns
        # A wholly empty row is not worth a note.
        if count := int(np.any([cells.is_valid().to_numpy() for cells in blanks], axis=0).sum()):
            raw = raw.noting(f"left out {counted(count, 'row')} with no target")
    if _ends_in_its_sum(y[kept]):
        raw, kept = raw.noting(f"row {raw.rows[kept[-1]]} is a total, not data"), kept[:-1]
    return (reader, y) if len(kept) == len(y) else (ColumnReader(raw.take(kept), options), y[kept])


def _ends_in_its_sum(y: Array) -> bool:
    """Whether the last value is a total, whatever its row is called. A centred target has none."""
    stands_out = np.count_nonzero(y) > 10 and abs(y[-1]) > 2 * np.abs(y[:-1]).max()
    return bool(stands_out and np.isclose(y[-1], y[:-1].sum(), rtol=1e-6, atol=0))


def _feature_positions(raw: Raw, target: int, options: Reading) -> list[int]:
    chosen, dropped = (
        {raw.position(name) for name in names} for names in (options.features, options.drop)
    )
    if target in chosen | dropped:
        flag = "--features" if target in chosen else "--drop"
        raise InputError(f"{raw.names[target]!r} is the target. Take it out of {flag}.")
    if options.group and not chosen:  # a test row's group is never among the training rows
        dropped.add(raw.position(options.group))
    return sorted((chosen or set(range(len(raw.names)))) - dropped - {target})


def _read_columns(reader: ColumnReader, positions: Any, options: Reading) -> list[Column]:
    forced = {reader.raw.position(name): Kind.CATEGORY for name in options.categorical}
    return in_threads(lambda at: reader.read(at, forced.get(at)), positions, len(reader.raw.rows))


def _sample(table: Table, options: Reading) -> Any:
    if options.split_kind == "time":
        order = np.argsort(table.units, kind="stable")[::-1]
    else:
        order = np.random.default_rng(options.seed).permutation(len(table.y))
    return np.sort(order[: options.max_rows])


def _followed_by(table: Table, test: Raw, options: Reading) -> tuple[Table, tuple[str, ...]]:
    """Add the rows of `test`, whose columns are matched by name and read as the table's were."""
    test = test.with_zeros(table.features)
    reader, y = _with_target(test, test.position(test.target or table.target), options)
    if not len(y):
        raise InputError(f"{test.title} has no row with a target, so there is nothing to test on.")

    def extended(own: Column) -> Column:
        position, largest = test.position(own.name), np.fmax.reduce(np.abs(own.values))
        return own.followed_by(reader.read(position, own.kind, own.notation, largest))

    columns = tuple(map(extended, table.columns))
    joined = replace(table, columns=columns, y=np.concatenate([table.y, y]), test_rows=len(y))
    return joined, reader.raw.notes


def _describe(columns: list[Column]) -> list[str]:
    def of(kind: Kind) -> list[Column]:
        return [column for column in columns if column.kind is kind]

    gaps = [(c.name, np.count_nonzero(np.isnan(c.values))) for c in of(Kind.NUMBER) + of(Kind.DATE)]
    lists = {
        "categories, one-hot encoded": [f"{c.name} ({len(c.labels)})" for c in of(Kind.CATEGORY)],
        "dates, as days": [
            c.name + (f" ({c.notation.order})" if c.notation.order else "") for c in of(Kind.DATE)
        ],
        "missing values, set to the median": [f"{name} ({n:,})" for name, n in gaps if n],
        "left out as identifiers": [column.name for column in of(Kind.IDENTIFIER)],
        "left out as empty": [column.name for column in of(Kind.EMPTY)],
    }
    return itemised(lists)
