"""Divide a table into training and test rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from svrbench.arrays import Index
from svrbench.data.table import Table
from svrbench.errors import InputError

_UNITS = {"random": "distinct rows", "group": "groups", "time": "distinct times"}


@dataclass(frozen=True)
class Splitter:
    """A series of splits, in which more repeats extend fewer.

    Copies of a row stay on one side, or a model could score by memorising them. So do the rows of
    a group, and those of one time. Splits of the kind "given" are the table's own.
    """

    test_size: float
    folds: int | None
    seed: int
    scale: Literal["both", "x", "none"]
    kind: Literal["random", "time", "group", "given"] = "random"

    @property
    def scales_features(self) -> bool:
        """Whether numeric features are standardised."""
        return self.scale != "none"

    def rows(self, table: Table, index: int) -> tuple[Index, Index]:
        """The training rows and the test rows of one split."""
        if table.splits:
            return table.splits[index]
        if table.test_rows:
            train, test = np.split(np.arange(len(table.y)), [-table.test_rows])
            return train, test
        units, (count, start, end) = table.units, self._window(table, index)
        if self.kind == "time":
            return np.flatnonzero(units < start), np.flatnonzero((units >= start) & (units < end))
        rng = np.random.default_rng([self.seed, index // (self.folds or 1)])
        order = np.arange(count) if self.folds == count else rng.permutation(count)
        tested = np.zeros(count, bool)
        tested[order[start:end]] = True
        tested = tested[units]
        return np.flatnonzero(~tested), np.flatnonzero(tested)

    def train_rows(self, table: Table, index: int) -> int:
        """How many training rows one split has."""
        if self.kind in ("random", "group") and not table.test_rows:
            count, start, end = self._window(table, index)
            if count == len(table.y):
                return count - (end - start)
        return len(self.rows(table, index)[0])

    def _window(self, table: Table, index: int) -> tuple[int, int, int]:
        """The number of units, and where the tested ones start and end in the split's order."""
        count = table.n_units
        if count < (self.folds or 2):
            wanted = f"{self.folds} folds. Use fewer" if self.folds else "a split. Add some"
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
            return count, start, start + size
        if self.folds:
            fold, (size, larger) = index % self.folds, divmod(count, self.folds)
            return count, fold * size + min(fold, larger), (fold + 1) * size + min(fold + 1, larger)
        return count, 0, size
