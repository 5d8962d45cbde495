"""Each row's time or group, which a split of that kind goes by."""

import re
from dataclasses import replace

import numpy as np

from svrbench.data.formats.typed import INDEX
from svrbench.data.options import ReadOptions
from svrbench.data.read import Sheet, read
from svrbench.data.schema import Kind, simplified
from svrbench.data.source import TableSource
from svrbench.dual.arrays import Array
from svrbench.errors import InputError, listed

_TIME = re.compile(r"(?!.* to date)(.+ )?(date|datetime|timestamp)|time|year")


def read_keys(
    source: TableSource, sheet: Sheet, options: ReadOptions
) -> tuple[Array | None, list[str]]:
    """Each row's time or group, and a note on where they came from."""
    kind, schema = options.split_kind, sheet.schema
    if kind == "random":
        return None, []
    if name := options.group if kind == "group" else options.time:
        position = schema.names.position(name, source.title)
    elif (found := _column_of_dates(sheet)) is not None:
        position = found
    else:
        _check_row_order(source, sheet, options)
        return np.arange(len(sheet.kept), dtype=float), ["split by time, in the order of the rows"]
    column = schema.columns[position]
    wanted: Kind = "category" if kind == "group" else "date" if column.kind == "date" else "number"
    keys = _values(source, sheet, position, wanted)
    if (missing := np.isnan(keys)).any():
        cell = sheet.cell(position, int(missing.argmax()))
        raise InputError(f"In {source.title}, {cell} leaves its row without a {kind}. Fill it in.")
    return keys, [f"split by {kind}, on {'the index' if INDEX in column.name else column.name}"]


def _values(source: TableSource, sheet: Sheet, position: int, kind: Kind) -> Array:
    """The column at `position` read as `kind`, whatever its role."""
    columns = [
        replace(c, role="ignore") if c.role == "feature" else c for c in sheet.schema.columns
    ]
    if columns[position].role != "target":
        columns[position] = replace(columns[position], kind=kind)
    return (
        read(source, replace(sheet.schema, columns=tuple(columns)), [position])
        .columns[position]
        .values
    )


def _column_of_dates(sheet: Sheet) -> int | None:
    """The position of the one column of dates, or else of an index of dates."""
    columns = sheet.schema.columns
    dated = [at for at, column in enumerate(columns) if column.kind == "date"]
    dated = [at for at in dated if columns[at].role != "index"] or dated
    if len(dated) > 1:
        names = listed(columns[at].name for at in dated)
        raise InputError(
            f"{sheet.title} has several columns of dates. Choose with --time: {names}."
        )
    return dated[0] if dated else None


def _check_row_order(source: TableSource, sheet: Sheet, options: ReadOptions) -> None:
    """Refuse to take the rows' order for time, if a column such as `year` may say otherwise."""
    dropped = {at for name in options.drop for at in sheet.schema.names.find(name)}
    for position, column in enumerate(sheet.schema.columns):
        is_used = position not in dropped and column.role != "target" and column.kind != "empty"
        if is_used and _TIME.fullmatch(simplified(column.name)):
            try:
                is_in_order = not (np.diff(_values(source, sheet, position, "number")) < 0).any()
            except InputError:
                is_in_order = False
            if not is_in_order:
                raise InputError(
                    f"{sheet.title} has no column of dates, and the rows may not be in the order "
                    f"of {column.name!r}. Name it in --time, as numbers or as dates like "
                    "2024-01-30; or in --drop, to go by the order of the rows."
                )
