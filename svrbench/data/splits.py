"""Divide a table into training and test rows."""

from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.durations import Duration
from svrbench.data.table import Table
from svrbench.errors import InputError
from svrbench.wording import counted

_UNITS = {"random": "distinct rows", "group": "groups", "time": "distinct times"}


@dataclass(frozen=True, repr=False)
class Splitter:
    """A series of splits, in which more repeats extend fewer.

    Copies of a row stay on one side, or a model could score by memorising them. So do the rows of
    a group, and those of one time. Splits of the kind "given" are the table's own.

    In a split by time, training ends a `gap` before the test rows, and a `test_span` takes the
    place of `test_size`. Each is the text of a `Duration`, or is empty.
    """

    test_size: float
    folds: int | None
    seed: int
    scale: Literal["both", "x", "none"]
    kind: Literal["random", "time", "group", "given"] = "random"
    gap: str = ""
    test_span: str = ""

    def __repr__(self) -> str:
        """The fields that are set. Runs are known by a hash of this."""
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"Splitter({', '.join(f'{name}={v!r}' for name, v in values if v != '')})"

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
        units = table.units
        if self.kind == "time":
            cut, start, end = self._time_window(table, index)
            return np.flatnonzero(units < cut), np.flatnonzero((units >= start) & (units < end))
        count, start, end = self._window(table, index)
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
        count, size = self._sizes(table)
        if self.folds:
            fold, (size, larger) = index % self.folds, divmod(count, self.folds)
            return count, fold * size + min(fold, larger), (fold + 1) * size + min(fold + 1, larger)
        return count, 0, size

    def _sizes(self, table: Table) -> tuple[int, int]:
        """The number of units, and how many of them `test_size` stands for."""
        count = table.n_units
        if count < (self.folds or 2):
            wanted = f"{self.folds} folds. Use fewer" if self.folds else "a split. Add some"
            raise InputError(f"{table.name} has {count} {_UNITS[self.kind]}, too few for {wanted}.")
        return count, min(max(round(self.test_size * count), 1), count - 1)

    def _time_window(self, table: Table, index: int) -> tuple[int, int, int]:
        """Among the distinct times: where training ends, and where the test rows start and end.

        Each split tests on one window and trains on all before it, from the last one backwards.
        """
        (count, size), times = self._sizes(table), table.times
        if self.folds:
            size = max((count - self.times_in_gap(table)) // (self.folds + 1), 1)
        start, end, length = count - (index + 1) * size, count - index * size, str(size)
        if self.test_span and not self.folds:
            span, length = Duration.parse(self.test_span), self.test_span
            edges = (_before(table, times[-1:], span.times(n))[0] for n in (index + 1, index))
            start, end = (int(times.searchsorted(edge, "right")) for edge in edges)
        cut = start
        if self.gap and 0 < start < end:
            last = _before(table, times[start:end], Duration.parse(self.gap)).min()
            cut = min(int(times.searchsorted(last, "right")), start)
        if cut < 1:
            gap = f" after a gap of {self.gap}" * bool(self.gap)
            other = "" if self.gap or self.test_span else "; or give --split random"
            raise InputError(
                f"{table.name} has {count} distinct times, too few for "
                f"{counted(index + 1, 'test window')} of {length}{gap}. Lower --repeats, --folds "
                f"or --test-size{other}."
            )
        if start == end:
            raise InputError(
                f"{table.name} has no row in test window {index + 1} of {length}. Raise "
                "--test-size, or lower --repeats."
            )
        return cut, start, end

    def times_in_gap(self, table: Table) -> int:
        """How many distinct times the gap costs the split that has the fewest training rows."""
        if not self.gap:
            return 0
        ends = _before(table, table.times, Duration.parse(self.gap))
        return max(int(np.count_nonzero(ends < table.times[0])) - 1, 0)


def _before(table: Table, times: Array, duration: Duration) -> Array:
    assert table.series
    return table.series.before(times, duration)
