"""A regression task as numbers, and how a user's columns become one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from svrbench.dual.arrays import Array, check_values
from svrbench.errors import InputError, listed, unknown

_FEWEST_ROWS = 3  # two to train on, one to test


@dataclass(frozen=True, eq=False)
class Table:
    """Finite features `x` of shape (rows, features), and the target `y` of shape (rows,)."""

    name: str
    x: Array
    y: Array
    features: tuple[str, ...]
    target: str

    @cached_property
    def digest(self) -> str:
        """A hash of the numbers, whatever they are called."""
        digest = hashlib.sha256(repr(self.x.shape).encode())
        digest.update(self.x.data)
        digest.update(self.y.data)
        return digest.hexdigest()


def from_frame(name: str, frame: pd.DataFrame, target: str | None, drop: Sequence[str]) -> Table:
    """The task of predicting the column `target` from all others but `drop`."""
    names = _column_names(frame)
    if target is None:
        raise InputError(f"Name the column of {name} to predict with --target: {listed(names)}.")
    position = _position(target, names, name)
    others = [i for i in range(len(names)) if i != position]
    if any(_position(column, names, name) == position for column in drop):
        raise InputError(f"{names[position]!r} is the target. Take it out of --drop.")
    return from_pair(name, frame.iloc[:, others], frame.iloc[:, position], drop)


def from_pair(name: str, x: Any, y: Any, drop: Sequence[str]) -> Table:
    """The task of predicting `y` from `x`, arrays or pandas objects, matched by position."""
    if hasattr(x, "toarray"):
        raise InputError("A sweep centres its features, so it needs them dense: pass X.toarray().")
    features, targets = _as_frame(x, "X"), _as_frame(y, "y")
    if targets.shape != (len(features), 1):
        raise InputError(
            f"{name} has {len(features):,} rows of features, but a target of shape "
            f"{np.shape(y)}. Give one number for each row."
        )
    if len(features) < _FEWEST_ROWS:
        raise InputError(f"{name} has {len(features)} rows. A sweep needs at least {_FEWEST_ROWS}.")
    names = _column_names(features)
    dropped = {_position(column, names, name) for column in drop}
    kept = [i for i in range(len(names)) if i not in dropped]
    if not kept:
        raise InputError(f"{name} has no column left to predict from.")
    columns = tuple(names[i] for i in kept)
    target = _column_names(targets)[0] if isinstance(y, pd.Series | pd.DataFrame) else "y"
    return Table(
        name=name,
        y=_numbers(name, targets, [target], "Choose a --target of numbers.").ravel(),
        x=_numbers(name, features.iloc[:, kept], columns, "Correct it, or --drop the column."),
        features=columns,
        target=target,
    )


def _as_frame(values: Any, what: str) -> pd.DataFrame:
    try:
        return pd.DataFrame(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be an array of one or two dimensions: {error}") from error


def _column_names(frame: pd.DataFrame) -> list[str]:
    if isinstance(frame.columns, pd.RangeIndex):
        return [str(position + 1) for position in frame.columns]
    return [str(column).strip() for column in frame.columns]


def _position(column: str, names: Sequence[str], table: str) -> int:
    """Where `column` is. Case matters only between names that differ in nothing else."""
    for spelling in str, str.casefold:
        found = [i for i, name in enumerate(names) if spelling(name) == spelling(column.strip())]
        if len(found) > 1:
            raise InputError(f"{table} has {len(found)} columns called {column!r}. Rename one.")
        if found:
            return found[0]
    raise unknown(f"column of {table}", column, names)


def _numbers(table: str, frame: pd.DataFrame, names: Sequence[str], remedy: str) -> Array:
    values = np.empty(frame.shape)
    for i, (_, column) in enumerate(frame.items()):
        numbers = column
        if column.dtype.kind not in "biuf":
            numbers = pd.to_numeric(column.astype(str), errors="coerce")
            text = (numbers.isna() & column.notna()).to_numpy()
            if text.any():
                row = int(text.argmax())
                raise InputError(
                    f"{table} has {str(column.iloc[row])[:40]!r} in row {row + 1} of column "
                    f"{names[i]!r}, which is not a number. {remedy}"
                )
        values[:, i] = numbers.to_numpy(np.float64, na_value=np.nan)
    check_values(values, table, names)
    return values
