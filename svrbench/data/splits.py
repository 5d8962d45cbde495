"""Divide a table into training and test rows, and scale both by the training rows alone."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from svrbench.data.prepared import Split
from svrbench.data.table import Table
from svrbench.dual.arrays import Array, Index
from svrbench.errors import InputError

Scale = Literal["both", "x", "none"]


@dataclass(frozen=True)
class Splitter:
    """An endless series of random splits, so that more repeats extend fewer.

    Identical rows stay on one side. Otherwise a model could score by memorising them.
    """

    test_size: float
    folds: int | None
    seed: int
    scale: Scale

    def test_rows(self, table: Table, index: int) -> NDArray[np.bool_]:
        """A mask of the test rows of one split."""
        groups = _identical_rows(table)
        count = int(groups.max()) + 1
        if count < (self.folds or 2):
            wanted = f"{self.folds} folds. Lower --folds" if self.folds else "a split. Add rows"
            raise InputError(f"{table.name} has {count} distinct rows, too few for {wanted}.")
        repeat, fold = divmod(index, self.folds or 1)
        order = np.random.default_rng([self.seed, repeat]).permutation(count)
        if self.folds:
            chosen = np.array_split(order, self.folds)[fold]
        else:
            chosen = order[: min(max(round(self.test_size * count), 1), count - 1)]
        return np.isin(groups, chosen)

    def split(self, table: Table, index: int) -> Split:
        """One split, scaled."""
        test = self.test_rows(table, index)
        x_train, y_train = table.x[~test], table.y[~test]
        x_offset, x_unit = _standardiser(x_train) if self.scale != "none" else (0.0, 1.0)
        y_offset, y_unit = _standardiser(y_train) if self.scale == "both" else (0.0, 1.0)
        return Split(
            x_train=(x_train - x_offset) / x_unit,
            y_train=(y_train - y_offset) / y_unit,
            x_test=(table.x[test] - x_offset) / x_unit,
            y_test=table.y[test],
            y_offset=float(y_offset),
            y_unit=float(y_unit),
        )


def _standardiser(values: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation. A constant column is only centred."""
    spread = values.std(axis=0)
    varies = (np.ptp(values, axis=0) > 0) & (spread > 0)
    return np.where(varies, values.mean(axis=0), values[0]), np.where(varies, spread, 1.0)


@lru_cache(maxsize=1)
def _identical_rows(table: Table) -> Index:
    """Number the distinct rows in order of appearance, so that units do not affect a split."""
    rows = np.column_stack([table.x, table.y]) + 0.0  # the sum turns -0.0 into 0.0
    as_bytes = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    _, first, groups = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[groups]
