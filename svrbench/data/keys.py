"""What a table says of each row besides its features and target: its time, group or weight."""

import re
from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.options import ReadOptions
from svrbench.data.read import Sheet
from svrbench.data.schema import Kind, simplified
from svrbench.errors import InputError, listed, refuse_all

_TIME = re.compile(r"(?!.* to date)(.+ )?(date|datetime|timestamp)|time|year")


def read_keys(sheet: Sheet, options: ReadOptions) -> tuple[Array, str]:
    """Each row's time or group, and where they are from."""
    columns, title = sheet.schema.columns, sheet.title
    dated = [at for at, column in enumerate(columns) if column.kind == "date"]
    dated = [at for at in dated if columns[at].role != "index"] or dated
    if name := options.group_column or options.time:
        at = sheet.schema.names.position(name, title)
    elif len(dated) > 1:
        names = listed(columns[at].name for at in dated)
        raise InputError(f"{title} has several columns of dates. Choose with --time: {names}.")
    elif dated:
        at = dated[0]
    else:
        _check_row_order(sheet, options)
        return np.arange(len(sheet.kept), dtype=float), "in the order of the rows"
    time: Kind = "date" if columns[at].kind == "date" else "number"
    keys = _read_as(sheet, at, "category" if options.split_kind == "group" else time)
    if (missing := np.isnan(keys)).any():
        cell = sheet.cell(at, int(missing.argmax()))
        raise InputError(f"{cell} leaves its row without a {options.split_kind}. Fill it in.")
    return keys, "on the index" if columns[at].role == "index" else f"on {columns[at].name}"


def read_weights(sheet: Sheet, name: str) -> Array:
    """The weight of each row that has a target."""
    weights = _read_as(sheet, at := sheet.schema.names.position(name, sheet.title), "number")
    if (wrong := ~(weights >= 0)).any():
        cell = sheet.cell(at, int(wrong.argmax()))
        raise InputError(f"{cell} is no weight. Give each row a number of 0 or more.")
    if not weights.any():
        raise InputError(f"Every weight in {sheet.title} is 0. Give --weights another column.")
    return weights


def _read_as(sheet: Sheet, at: int, kind: Kind) -> Array:
    column, problems = sheet.read_column(at, replace(sheet.schema.columns[at], kind=kind))
    refuse_all(sheet.title, problems)
    return column.values


def _check_row_order(sheet: Sheet, options: ReadOptions) -> None:
    """Refuse to take the rows' order for time, if a column such as `year` may say otherwise."""
    dropped = {*map(simplified, options.drop)}
    for at, own in enumerate(sheet.schema.columns):
        if _TIME.fullmatch(name := simplified(own.name)) and name not in dropped:
            column, problems = sheet.read_column(at, replace(own, kind="number"))
            if own.role != "target" and (problems or (np.diff(column.values) < 0).any()):
                raise InputError(
                    f"{sheet.title} has no column of dates, and the rows may not be in the order "
                    f"of {own.name!r}. Name it in --time, as numbers or as dates like 2024-01-30; "
                    "or in --drop, to go by the order of the rows."
                )
