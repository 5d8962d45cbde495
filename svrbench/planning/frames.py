"""A table's columns as a user would hold them in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data.read import Sheet


def series_of(sheet: Sheet, position: int) -> "pd.Series[Any]":
    """One column that was read: as numbers, timestamps, categories in their spelling, or text."""
    column, values = sheet.columns[position], sheet.columns[position].values
    found: Any = values
    if column.kind in ("text", "category"):
        found = sheet.raw.columns[position].take(sheet.kept).array.to_pandas()
    if column.labels:  # each in its first spelling
        found = found.astype("string").str.strip().groupby(values).transform("first")
        found = found.astype("category")
    elif column.kind == "date":
        found = pd.to_datetime((values * 86_400e3).round(), unit="ms")
    return pd.Series(found, name=column.name)


def own_columns(data: Any, sheet: Sheet, names: Sequence[str]) -> Any:
    """The named columns of the sheet that was read from `data`. From Python, they are untouched."""
    positions = [sheet.schema.names.position(name, sheet.title) for name in names]
    x = data[0] if isinstance(data, tuple) else data
    if isinstance(x, pd.DataFrame):
        return x.iloc[sheet.kept, positions]
    if isinstance(data, tuple):
        dense = x.toarray() if hasattr(x, "toarray") else np.asarray(x)
        return dense.reshape(len(dense), -1)[sheet.kept][:, positions]
    return pd.concat([series_of(sheet, at) for at in positions], axis=1, keys=names)
