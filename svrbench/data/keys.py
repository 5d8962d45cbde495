"""What a table says of each row besides its features and target: its group or its weight."""

from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.columns import Column
from svrbench.data.read import ParsedTable
from svrbench.data.schema import Kind
from svrbench.errors import InputError, refuse_all


def read_groups(parsed: ParsedTable, name: str) -> Column:
    """Each row's group."""
    groups = read_as(parsed, at := parsed.schema.names.position(name, parsed.title), "category")
    require_keys(parsed, at, groups.values, "group")
    return groups


def require_keys(parsed: ParsedTable, at: int, keys: Array, what: str) -> None:
    """Refuse a column of times or groups that has an empty cell."""
    if (missing := np.isnan(keys)).any():
        cell = parsed.cell(at, int(missing.argmax()))
        raise InputError(f"{cell} leaves its row without a {what}. Fill it in.")


def read_weights(parsed: ParsedTable, name: str) -> Array:
    """The weight of each row, which is 0 for one that has no target."""
    weights = read_as(
        parsed, at := parsed.schema.names.position(name, parsed.title), "number"
    ).values
    weights = np.where(np.isnan(parsed.with_role("target")[0].values), 0, weights)
    if (wrong := ~(weights >= 0)).any():
        cell = parsed.cell(at, int(wrong.argmax()))
        raise InputError(f"{cell} is no weight. Give each row a number of 0 or more.")
    if not weights.any():
        raise InputError(f"Every weight in {parsed.title} is 0. Give --weights another column.")
    return weights


def read_as(parsed: ParsedTable, at: int, kind: Kind) -> Column:
    """One column as values of this kind, whatever its role."""
    if at in parsed.columns and parsed.columns[at].kind == kind:
        return parsed.columns[at]
    column, problems = parsed.read_column(at, replace(parsed.schema.columns[at], kind=kind))
    refuse_all(parsed.title, problems)
    return column
