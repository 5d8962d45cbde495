"""What a table says of each row besides its features and target: its time, group or weight."""

import re
from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.options import ReadOptions
from svrbench.data.read import Sheet, read
from svrbench.data.schema import Kind, Schema, simplified
from svrbench.data.source import TableSource
from svrbench.errors import InputError, listed

_TIME = re.compile(r"(?!.* to date)(.+ )?(date|datetime|timestamp)|time|year")


def read_keys(
    source: TableSource, schema: Schema, options: ReadOptions
) -> tuple[Array | None, str]:
    """Each row's time or group, or None if the rows' order is the time; and where they are from."""
    kind, columns, title = options.split_kind, schema.columns, source.title
    dated = [at for at, column in enumerate(columns) if column.kind == "date"]
    dated = [at for at in dated if columns[at].role != "index"] or dated
    if name := options.group_column or options.time:
        at = schema.names.position(name, title)
    elif len(dated) > 1:
        names = listed(columns[at].name for at in dated)
        raise InputError(f"{title} has several columns of dates. Choose with --time: {names}.")
    elif dated:
        at = dated[0]
    else:
        _check_row_order(source, schema, options)
        return None, "in the order of the rows"
    wanted: Kind = (
        "category" if kind == "group" else "date" if columns[at].kind == "date" else "number"
    )
    sheet = _read_as(source, schema, at, wanted).checked()
    if (missing := np.isnan(keys := sheet.columns[at].values)).any():
        cell = sheet.cell(at, int(missing.argmax()))
        raise InputError(f"{cell} leaves its row without a {kind}. Fill it in.")
    return keys, "on the index" if columns[at].role == "index" else f"on {columns[at].name}"


def read_weights(source: TableSource, schema: Schema, name: str) -> Array:
    """The weight of each row that has a target."""
    at = schema.names.position(name, source.title)
    sheet = _read_as(source, schema, at, "number").checked()
    if (wrong := ~((weights := sheet.columns[at].values) >= 0)).any():
        cell = sheet.cell(at, int(wrong.argmax()))
        raise InputError(f"{cell} is no weight. Give each row a number of 0 or more.")
    if not weights.any():
        raise InputError(f"Every weight in {source.title} is 0. Give --weights another column.")
    return weights


def _read_as(source: TableSource, schema: Schema, at: int, kind: Kind) -> Sheet:
    columns = (
        *schema.columns[:at],
        replace(schema.columns[at], kind=kind),
        *schema.columns[at + 1 :],
    )
    return read(source, replace(schema, columns=columns), [at])


def _check_row_order(source: TableSource, schema: Schema, options: ReadOptions) -> None:
    """Refuse to take the rows' order for time, if a column such as `year` may say otherwise."""
    others = {
        at for name in (*options.drop, *schema.named("target")) for at in schema.names.find(name)
    }
    for at, name in enumerate(schema.names.all):
        if at not in others and _TIME.fullmatch(simplified(name)):
            sheet = _read_as(source, schema, at, "number")
            if sheet.problems or (np.diff(sheet.columns[at].values) < 0).any():
                raise InputError(
                    f"{source.title} has no column of dates, and the rows may not be in the order "
                    f"of {name!r}. Name it in --time, as numbers or as dates like 2024-01-30; or "
                    "in --drop, to go by the order of the rows."
                )
