"""Read the rows that a fitted model is to predict, and find its columns among theirs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data.formats import read_file
from svrbench.data.formats.layout import is_value
from svrbench.data.loading import frame_of
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, simplified
from svrbench.errors import InputError, listed


def read_rows(source: Any, options: Reading, features: Sequence[str]) -> Raw:
    """The cells of a path, or of anything that makes a DataFrame. Text stays as it is written."""
    if isinstance(source, str | Path):
        hinted = replace(options, target=features[0])  # a known name shows the header's row
        return _without_blanks(
            read_file(Path(source).expanduser(), hinted, verbatim=True), features
        )
    is_table = isinstance(source, pd.DataFrame | Mapping) or hasattr(source, "toarray")
    if not is_table and not (hasattr(source, "__len__") and all(map(np.iterable, source[:1]))):
        raise InputError("Give rows and columns. For one row or one column, reshape the array.")
    frame = source if isinstance(source, pd.DataFrame) else frame_of("the table", source)
    raw = Raw.of_frame("the table", frame)
    return replace(raw, has_header=not frame.columns.equals(pd.RangeIndex(frame.shape[1])))


def _without_blanks(raw: Raw, features: Sequence[str]) -> Raw:
    """Less its empty rows, and any footnotes that a spreadsheet has padded to the full width."""
    filled = np.array([cells.is_valid().to_numpy() for cells in raw.columns], bool, ndmin=2)
    is_used = np.asarray(filled.any(axis=0))
    kept = np.flatnonzero(is_used)
    while len(kept) > 1 and len(filled) > 1 and not filled[1:, kept[-1]].any():
        first, last = (str(raw.columns[0][row].as_py()) for row in (kept[0], kept[-1]))
        is_feature = simplified(raw.names[0]) in map(simplified, features)
        if is_value(last) or (not is_value(first) and (is_feature or " " not in last)):
            break
        raw, kept = raw.noting(f"row {raw.rows[kept[-1]]} is a footnote, not data"), kept[:-1]
    if len(empty := np.flatnonzero(~is_used[: kept.max(initial=0)])):
        raw = raw.noting(f"left out the empty rows {listed(map(str, raw.rows[empty]))}")
    return raw if len(kept) == len(raw.rows) else raw.take(kept)


def with_names(raw: Raw, layouts: Sequence[Sequence[str]]) -> Raw:
    """Name columns that have no names, by the one of `layouts` that has as many.

    An empty column at either side may be a margin, or may have only missing values.
    """
    filled = [j for j, cells in enumerate(raw.columns) if cells.null_count < len(cells)]
    readings = []
    for places in (
        range(len(raw.columns)),
        range(min(filled, default=0), max(filled, default=-1) + 1),
    ):
        if names := next((names for names in layouts if len(names) == len(places)), None):
            readings.append(dict(zip(places, names, strict=True)))
    if not readings:
        raise InputError(
            f"The columns of {raw.title} have no names. There are {len(raw.columns)}, and the "
            f"model takes {len(layouts[0])}: {listed(layouts[0])}. Give those, in order or by name."
        )
    if raw.separator and not readings[-1].items() <= readings[0].items():
        raise InputError(
            f"{raw.title} has no header and an empty outer column, so its columns can be placed in "
            "two ways. Add a header, or remove that column if it is only a margin."
        )
    return replace(
        raw, names=[*readings[0].values()], columns=[raw.columns[j] for j in readings[0]]
    )
