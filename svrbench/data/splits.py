"""Divide a table into training and test rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from svrbench.data.preparation import prepare, standardiser
from svrbench.data.prepared import Split
from svrbench.data.table import Table
from svrbench.dual.arrays import Index
from svrbench.errors import InputError

_UNITS = {"random": "distinct rows", "group": "groups", "time": "distinct times"}


@dataclass(frozen=True)
class Splitter:
    """A series of splits, in which more repeats extend fewer.

    Copies of a row stay on one side, or a model could score by memorising them. So do the rows of
    a group, and those of one time.
    """

    test_size: float
    folds: int | None
    seed: int
    scale: Literal["both", "x", "none"]
    kind: Literal["random", "time", "group"] = "random"

    def rows(self, table: Table, index: int) -> tuple[Index, Index]:
        """The training rows and the test rows of one split."""
        if table.test_rows:
            train, test = np.split(np.arange(len(table.y)), [-table.test_rows])
            return train, test
        units = table.units
        count = int(units.max()) + 1
        if count < (self.folds or 2):
            wanted = f"{self.folds} folds. Lower --folds" if self.folds else "a split. Add some"
            raise InputError(f"{table.name} has {count} {_UNITS[self.kind]}, too few for {wanted}.")
        size = min(max(round(self.test_size * count), 1), count - 1)
        if self.kind == "time":
            # Each split tests on one window and trains on all before it, from the last backwards.
            size = max(count // (self.folds + 1), 1) if self.folds else size
            start = count - (index + 1) * size
            if start < 1:
                raise InputError(
                    f"{table.name} has {count} distinct times, too few for {index + 1} test "
                    f"windows of {size}. Lower --repeats, --folds or --test-size."
                )
            return np.flatnonzero(units < start), np.flatnonzero(
                (units >= start) & (units < start + size)
            )
        repeat, fold = divmod(index, self.folds or 1)
        order = np.random.default_rng([self.seed, repeat]).permutation(count)
        tested = np.zeros(count, bool)
        tested[np.array_split(order, self.folds)[fold] if self.folds else order[:size]] = True
        tested = tested[units]
        return np.flatnonzero(~tested), np.flatnonzero(tested)

    def split(self, table: Table, index: int) -> Split:
        """One split, ready to fit."""
        train, test = self.rows(table, index)
        x_train, x_test = prepare(table.columns, train, test, self.scale != "none")
        offset, unit = standardiser(table.y[train]) if self.scale == "both" else (0.0, 1.0)
        return Split(x_train, (table.y[train] - offset) / unit, x_test, table.y[test], offset, unit)
