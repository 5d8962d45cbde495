"""Find features that give the target away exactly."""

import shlex

import numpy as np

from svrbench.data.table import Table
from svrbench.dual.arrays import Array
from svrbench.errors import listed
from svrbench.wording import joined

_SAMPLED_ROWS = 2_000
_MOST_COMBINED = 300
_FEWEST_LEVELS = 20  # with fewer distinct targets, the same order could be chance
_EXACT = 1e-9


def leak_warning(table: Table) -> str | None:
    """A sentence that names the features which determine the target, if any do."""
    columns = [column for column in table.columns if not column.labels]
    rows = np.linspace(0, len(table.y) - 1, min(len(table.y), _SAMPLED_ROWS)).astype(np.intp)
    y = table.y[rows]
    if not columns or not np.ptp(y):
        return None
    x = np.column_stack([column.values[rows] for column in columns])
    names = [columns[j].name for j in _in_step(x, y) or _summing_to(x, y)]
    if not names:
        return None
    return (
        f"{table.target} follows exactly from {listed(names)}. Unless "
        f"{'they are' if len(names) > 1 else 'it is'} known beforehand, add "
        f"--drop {shlex.quote(joined(names))}"
    )


def _in_step(x: Array, y: Array) -> list[int]:
    """The columns that order the rows just as y does, as its logarithm would."""
    order = np.argsort(y, kind="stable")
    rises = np.sign(np.diff(y[order]))
    if rises.sum() < _FEWEST_LEVELS:
        return []
    steps = np.sign(np.diff(x[order], axis=0)).T
    # With one feature, a rising curve without noise is the task itself, and no leak.
    found = np.flatnonzero((steps == rises).all(axis=1) | (steps == -rises).all(axis=1))
    return found.tolist() if x.shape[1] > 1 else []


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
