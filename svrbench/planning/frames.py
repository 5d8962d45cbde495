"""A table's columns as a user would hold them in Python."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svrbench.arrays import Array
from svrbench.data.read import ParsedTable
from svrbench.data.table import Table


def series_of(parsed: ParsedTable, position: int) -> "pd.Series[Any]":
    """One column that was read: as numbers, timestamps, categories in their spelling, or text."""
    column, values = parsed.columns[position], parsed.columns[position].values
    found: Any = values
    if column.kind in ("text", "category"):
        found = parsed.raw.columns[position].take(parsed.kept).array.to_pandas()
    if column.labels:
        found = _categories(found.astype("string").str.strip(), values)
    elif column.kind == "date":
        found = pd.DatetimeIndex((values * 86_400e3).round().astype("datetime64[ms]")).as_unit("us")
    return pd.Series(found, name=column.name)


def own_columns(data: Any, parsed: ParsedTable, names: Sequence[str]) -> Any:
    """The named columns of the table that was read from `data`. From Python, they are untouched."""
    positions = [parsed.schema.names.position(name, parsed.title) for name in names]
    x = data[0] if isinstance(data, tuple) else data
    if isinstance(x, pd.DataFrame):
        return x.iloc[parsed.kept, positions]
    if isinstance(data, tuple):
        dense = x.toarray() if hasattr(x, "toarray") else np.asarray(x)
        return dense.reshape(len(dense), -1)[parsed.kept][:, positions]
    return pd.concat([series_of(parsed, at) for at in positions], axis=1, keys=names)


def with_lagged_frame(table: Table) -> Table:
    """A forecast's table with its features as a DataFrame. The user's own would hold the future."""
    columns = {
        column.name: pd.Categorical.from_codes(
            np.fmax(column.values, -1).astype(int), pd.Index(column.labels)
        )
        if column.labels
        else column.values
        for column in table.columns
    }
    return replace(table, frame=pd.DataFrame(columns))


def with_shared_categories(table: Table, training: Any, data: Any) -> Table:
    """The table with test rows, with each category of its `training` frame one for all rows.

    pandas joins categories of unlike levels as text, and a second file may spell them otherwise.
    """
    if not isinstance(training, pd.DataFrame):
        return table
    frame = table.frame.copy()
    is_untouched = isinstance(data[0] if isinstance(data, tuple) else data, pd.DataFrame)
    for at, column in enumerate(table.columns):
        if isinstance(training.dtypes.iloc[at], pd.CategoricalDtype):
            cells = frame.iloc[:, at]
            shared = cells.astype("category") if is_untouched else _categories(cells, column.values)
            frame.isetitem(at, shared.array)
    return replace(table, frame=frame)


def _categories(cells: "pd.Series[Any]", codes: Array) -> "pd.Series[Any]":
    """Each category in its first spelling. A missing one is NaN, as scikit-learn refuses pd.NA."""
    first = cells.astype(object).reset_index(drop=True).groupby(codes).transform("first")
    return first.astype("category")
