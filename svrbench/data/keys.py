"""What a table says of each row besides its features and target: its group or its weight."""

from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.columns import Column
from svrbench.data.read import Sheet
from svrbench.data.schema import Kind
from svrbench.errors import InputError, refuse_all


def read_groups(sheet: Sheet, name: str) -> Column:
    """Each row's group."""
    groups = read_as(sheet, at := sheet.schema.names.position(name, sheet.title), "category")
    require_keys(sheet, at, groups.values, "group")
    return groups


def require_keys(sheet: Sheet, at: int, keys: Array, what: str) -> None:
    """Refuse a column of times or groups that has an empty cell."""
    if (missing := np.isnan(keys)).any():
        cell = sheet.cell(at, int(missing.argmax()))
        raise InputError(f"{cell} leaves its row without a {what}. Fill it in.")


def read_weights(sheet: Sheet, name: str) -> Array:
    """The weight of each row, which is 0 for one that has no target."""
    weights = read_as(sheet, at := sheet.schema.names.position(name, sheet.title), "number").values
    weights = np.where(np.isnan(sheet.with_role("target")[0].values), 0, weights)
    if (wrong := ~(weights >= 0)).any():
        cell = sheet.cell(at, int(wrong.argmax()))
        raise InputError(f"{cell} is no weight. Give each row a number of 0 or more.")
    if not weights.any():
        raise InputError(f"Every weight in {sheet.title} is 0. Give --weights another column.")
    return weights


def read_as(sheet: Sheet, at: int, kind: Kind) -> Column:
    """One column as values of this kind, whatever its role."""
    if at in sheet.columns and sheet.columns[at].kind == kind:
        return sheet.columns[at]
    column, problems = sheet.read_column(at, replace(sheet.schema.columns[at], kind=kind))
    refuse_all(sheet.title, problems)
    return column
