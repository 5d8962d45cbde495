"""Each row's time or group, which a split of that kind goes by."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data.cells.columns import Kind
from svrbench.data.cells.reader import ColumnReader
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, simplified
from svrbench.dual.arrays import Array
from svrbench.errors import InputError, listed

_TIME = re.compile(r"(?!.* to date)(.+ )?(date|datetime|timestamp)|time|year")


def read_keys(reader: ColumnReader, options: Reading) -> tuple[Array | None, list[str]]:
    """Each row's time or group, and a note on where they came from."""
    raw, kind = reader.raw, options.split_kind
    if kind == "random":
        return None, []
    if name := options.group if kind == "group" else options.time:
        position = raw.position(name)
    else:
        dated = [at for at in range(len(raw.names)) if reader.holds_dates(at)]
        if not dated:
            if not raw.is_in_time_order:
                _check_row_order(reader, options)
            return np.arange(len(raw.rows), dtype=float), [
                "split by time, in the order of the rows"
            ]
        if len(dated) > 1:
            names = listed(raw.names[at] for at in dated)
            raise InputError(
                f"{raw.title} has several columns of dates. Choose with --time: {names}."
            )
        position = dated[0]
    wanted = (
        Kind.CATEGORY
        if kind == "group"
        else Kind.DATE
        if reader.holds_dates(position)
        else Kind.NUMBER
    )
    keys = reader.read(position, wanted).values
    if (missing := np.isnan(keys)).any():
        raise reader.fault(
            position, int(missing.argmax()), f"leaves its row without a {kind}. Fill it in."
        )
    return keys, [f"split by {kind}, on {raw.names[position]}"]


def _check_row_order(reader: ColumnReader, options: Reading) -> None:
    """Refuse to take the rows' order for time, if a column such as `year` may say otherwise."""
    raw = reader.raw
    others = {raw.position(name) for name in (*options.drop, raw.target or options.target) if name}
    for position, name in enumerate(raw.names):
        if _TIME.fullmatch(simplified(name)) and position not in others:
            column = reader.read(position)
            is_numeric = column.kind is not Kind.IDENTIFIER and all(
                map(str.isdecimal, column.labels)
            )
            if not is_numeric or (np.diff(column.values) < 0).any():
                raise InputError(
                    f"{raw.title} has no column of dates, and the rows may not be in the order of "
                    f"{name!r}. Name it in --time, as numbers or as dates like 2024-01-30; or in "
                    "--drop, to go by the order of the rows."
                )


def in_time_order(raw: Raw, frame: Any, options: Reading) -> Raw:
    """For a split by time, in the order of the frame's index if that holds dates."""
    index = getattr(frame, "index", None)
    if options.split_kind == "time" and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        raw = replace(raw.take(index.argsort(kind="stable")), is_in_time_order=True)
        return raw.noting("put the rows in their index's order")
    return raw
