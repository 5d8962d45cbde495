"""Tables whose columns come with their types: DataFrames, arrays, Parquet and LIBSVM."""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.data.cells import Cells
from svrbench.data.raw import RawTable, check_size
from svrbench.errors import InputError

INDEX = "__index_level_"
"""How pandas starts the name of a column that holds an unnamed index."""


def of_frame(title: str, values: Any) -> RawTable:
    """A DataFrame, or anything that makes one. An index of dates becomes a last column."""
    if hasattr(values, "toarray"):  # scaling would fill in its zeros anyway
        check_size(title, *values.shape)
        values = values.toarray()
    try:
        frame = pd.DataFrame(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"X and y must be arrays of one or two dimensions: {error}") from error
    check_size(title, *frame.shape)
    names, series = [*map(str, frame.columns)], [column for _, column in frame.items()]
    if is_dated := isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        names, series = [*names, f"{INDEX}0__"], [*series, frame.index.to_series()]
    is_numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    columns = [_cells(_arrow(column)) for column in series]
    rows, index = np.arange(len(frame)) + 1, str(frame.index.name or "index") if is_dated else None
    return RawTable(title, names, columns, rows, is_numbered=is_numbered, index_name=index)


def of_pair(title: str, features: Any, target: Any) -> RawTable:
    """Features and a target, whose rows are matched by position."""
    x, y = of_frame(title, features), of_frame(title, target)
    targets = sum(not name.startswith(INDEX) for name in y.header or ())
    if (len(y.rows), targets) != (len(x.rows), 1):
        raise InputError(
            f"{title} has {len(x.rows):,} rows of features, but a target of shape "
            f"{np.shape(target)}. Give one number for each row."
        )
    names, name = x.header or (), str(getattr(target, "name", None) or "y").strip()
    while name in names:
        name += "'"
    return RawTable(title, [*names, name], [*x.columns, y.columns[0]], x.rows, target=name)


def for_each_target(pair: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """Return (X, y) for each column of the Y in (X, Y). Columns with no names are y1, y2, …"""
    with suppress(ValueError):  # `of_pair` says what is wrong with any other shape
        features, targets = pair
        if np.ndim(targets) == 2 and (frame := pd.DataFrame(targets)).shape[1] > 1:
            if isinstance(frame.columns, pd.RangeIndex) or frame.columns.has_duplicates:
                frame = frame.set_axis([f"y{n + 1}" for n in range(frame.shape[1])], axis=1)
            return [(features, column.rename(str(name))) for name, column in frame.items()]
    return [pair]


def of_new_rows(title: str, values: Any) -> RawTable:
    """As `of_frame`, refusing a flat array, which could be one row or one column."""
    is_table = isinstance(values, pd.DataFrame | Mapping) or hasattr(values, "toarray")
    if not is_table and not (hasattr(values, "__len__") and all(map(np.iterable, values[:1]))):
        raise InputError("Give rows and columns. For one row or one column, reshape the array.")
    return of_frame(title, values)


def read_parquet(title: str, content: bytes) -> RawTable:
    """A Parquet file."""
    from pyarrow.parquet import ParquetFile

    # In nanoseconds, the old type of timestamp wraps around after the year 2262.
    file = ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")
    check_size(title, file.metadata.num_rows, len(file.schema_arrow.names))
    table = file.read()
    columns = [*map(_cells, table.columns)]
    return RawTable(title, table.column_names, columns, np.arange(len(table)) + 1)


def read_libsvm(title: str, content: bytes) -> RawTable:
    """A LIBSVM file. Each feature is called by its index, and the target is `label`."""
    from sklearn.datasets import load_svmlight_file

    x, y = load_svmlight_file(io.BytesIO(content), zero_based=True)
    used, places = np.unique(x.indices, return_inverse=True)
    check_size(title, len(y), len(used))
    dense = type(x)((x.data, places, x.indptr), (len(y), len(used))).toarray()
    raw = of_frame(title, pd.DataFrame(dense, columns=used).assign(label=y))
    return replace(raw, target="label", is_sparse=True)


def _arrow(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex):  # from pandas.cut
        column = column.cat.rename_categories(str)
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(np.asarray(column))
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # such as numbers mixed with words
        return pa.array(column.astype("string"), from_pandas=True)


def _cells(array: Any) -> Cells:
    """Cells in which each of Arrow's types of text, and a time of day, is ordinary text."""
    array = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    is_text = re.match("string_view|(large_)?binary|time(32|64)", str(array.type))
    with suppress(pa.ArrowInvalid):  # bytes that are no text stay as they are
        array = array.cast(pa.large_string()) if is_text else array
    return Cells(array)
