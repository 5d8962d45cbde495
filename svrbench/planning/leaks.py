"""Find features that give the target away exactly."""

import numpy as np
import pandas as pd

from svrbench.arrays import Array
from svrbench.data.table import Table
from svrbench.errors import InputError, listed
from svrbench.keywords import protected
from svrbench.shell import quoted
from svrbench.wording import joined

_SAMPLED_ROWS = 2_000
_MOST_COMBINED = 300
_FEWEST_LEVELS = 20  # with fewer distinct targets, the same order could be chance
_EXACT = 1e-9


def check_leaks(table: Table, *, is_insisted: bool, has_own_split: bool) -> str | None:
    """Refuse columns that would flatter every model, or return a warning about them."""
    replicates = None if is_insisted else _check_replicates(table, has_own_split=has_own_split)
    return _check_exact(table, is_insisted=is_insisted) or replicates


def _check_exact(table: Table, *, is_insisted: bool) -> str | None:
    """Refuse features that determine the target exactly, or return a warning about them.

    A warning must do if the user has chosen the features, or if the table has no others: an exact
    relation is then the task itself. It must also do if the only evidence is that columns rise or
    fall together down the rows, as a year and a population do.

    Lags and calendar features are not checked, since they are known beforehand by construction.
    """
    given = [column for column in table.columns if not column.source]
    columns = [column for column in given if not column.labels]
    count = len(table.y) - table.test_rows
    rows = np.linspace(0, count - 1, min(count, _SAMPLED_ROWS)).astype(np.intp)
    y = table.y[rows]
    if not columns or not np.ptp(y):
        return None
    x = np.column_stack([column.values[rows] for column in columns])
    # With one feature, a rising curve without noise is the task itself, and no leak.
    leaking = _leaking(x, y, by_order=len(columns) > 1)
    if not leaking:
        return None
    names, target = [columns[j].name for j in leaking], protected(table.target)
    they = "they are" if len(names) > 1 else "it is"
    drop = f"--drop {quoted(joined(names))}"
    if _is_sorted(y) and not _leaking(x, y, by_order=False):
        return (
            f"{target} moves in step with {listed(names)} down the rows. That is usual for a trend "
            f"over time, but if {they} computed from the target, add {drop}"
        )
    finding = f"{target} follows exactly from {listed(names)}"
    is_forecast = table.series is not None and table.series.horizon is not None
    if is_forecast and not is_insisted:
        raise InputError(
            f"In {protected(table.name)}, {finding}, so every forecast would look perfect. Take "
            f"{'them' if len(names) > 1 else 'it'} out of --known; or, to insist, name the columns "
            "to use in --features."
        )
    if is_insisted or len(names) == len(given):
        return f"{finding}, so its scores say nothing of noisy data."
    raise InputError(
        f"In {protected(table.name)}, {finding}, so every model would look perfect. If {they} "
        f"really known beforehand, name the columns to use in --features. Otherwise add {drop}"
    )


def _check_replicates(table: Table, *, has_own_split: bool) -> str | None:
    """Refuse a category that names the sample of which several rows are repeated measurements.

    A warning must do if the user has chosen the test rows, which a group could not change.
    """
    given = [column for column in table.columns if not column.source]
    if all(column.labels for column in given):  # with no measurement, the category is the task
        return None
    for column in given:
        if _FEWEST_LEVELS <= len(column.labels) <= table.n_units / 2:
            targets = pd.Series(table.y).groupby(column.values).nunique()
            if targets.max() == 1 and len(np.unique(table.y)) > len(targets) / 2:
                name = quoted(column.name)
                finding = (
                    f"In {protected(table.name)}, all rows of one {listed([column.name])} have the "
                    f"same {protected(table.target)}, so a model could score by recognising it."
                )
                if has_own_split:
                    return f"{finding} To prevent that, add --drop {name}"
                raise InputError(
                    f"{finding} To insist, name the columns to use in --features. To test on "
                    f"unseen ones, add --group {name}"
                )
    return None


def _is_sorted(y: Array) -> bool:
    steps = np.diff(y)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _leaking(x: Array, y: Array, *, by_order: bool) -> list[int]:
    """The columns that give y away, and any that would do so once those are dropped.

    With `by_order`, a column does so by ordering the rows as y does, and not only by a sum.
    """
    found: list[int] = []
    rest = np.arange(x.shape[1])
    while more := (by_order and _in_step(x[:, rest], y)) or _summing_to(x[:, rest], y):
        found, rest = [*found, *rest[more]], np.delete(rest, more)
    return sorted(found)


def _in_step(x: Array, y: Array) -> list[int]:
    """The columns that order the rows just as y does, as its logarithm would."""
    order = np.argsort(y, kind="stable")
    rises = np.sign(np.diff(y[order]))
    if rises.sum() < _FEWEST_LEVELS:
        return []
    steps = np.sign(np.diff(x[order], axis=0)).T
    return list(np.flatnonzero((steps == rises).all(axis=1) | (steps == -rises).all(axis=1)))


def _summing_to(x: Array, y: Array) -> list[int]:
    """The columns of which y is a linear function."""
    usable = np.flatnonzero(np.isnan(x).mean(axis=0) < 0.2)
    complete = ~np.isnan(x[:, usable]).any(axis=1)
    x, y = x[complete][:, usable], y[complete]
    if not 0 < len(usable) <= _MOST_COMBINED or len(y) < len(usable) + 10 or not np.ptp(y):
        return []
    spread = x.std(axis=0)
    x, y = (x - x.mean(axis=0)) / np.where(spread > 0, spread, 1), (y - y.mean()) / y.std()
    weights = np.linalg.lstsq(x, y, rcond=1e-12)[0]
    if np.abs(y - x @ weights).max() > _EXACT:
        return []
    return list(usable[np.abs(weights) > 1e3 * _EXACT])
