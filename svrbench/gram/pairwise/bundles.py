"""Exclusive feature bundling: the many features of a category, stored and compared as one.

A bundle is a run of neighbouring features of which no row has two non-zero, as one-hot encoding
gives. A row then needs only the number of its one feature, and that feature's value. Distances and
dot products are the same sums as before, less their terms that are zero.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import compiled
from svrbench.gram.pairwise.layout import LaidOut
from svrbench.gram.pairwise.sparse import nonzeros

_SHORTEST = 3  # a bundle takes the work of two features
_MOST_PER_NONZERO, _SPARE = 4, 32  # wider bundled rows are slower than sparse ones
# Dense rows are searched for bundles only if they are this many, this wide and this empty.
_FEWEST_ROWS, _FEWEST_FEATURES, _MOST_FILLED = 64, 24, 1 / 3


@dataclass(frozen=True, eq=False)
class Bundled(LaidOut):
    """Rows whose `values` are the features `singles`, and then two columns for each bundle.

    Those two are the number of the row's feature in the bundle, and its value.
    """

    values: Array
    singles: Index

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __getitem__(self, rows: slice | Index) -> Self:
        return replace(self, values=self.values[rows])

    def times(self, factors: Array) -> Self:
        """These rows with each of the original features multiplied by its factor."""
        values, first = self.values.copy(), len(self.singles)
        values[:, :first] *= factors[self.singles]
        values[:, first + 1 :: 2] *= factors[values[:, first::2].astype(np.intp)]
        return replace(self, values=values)


def bundled(a: Rows, b: Rows) -> tuple[Rows, Rows]:
    """Both sets of rows with the same bundles, or as they are if that would save no time."""
    is_dense = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
    if is_dense and not _may_have_bundles(a, b):
        return a, b
    sides = [nonzeros(a), nonzeros(b)]
    features = a.shape[1]
    conflicts = np.full(features, -1)
    for _, numbers, starts in sides:
        _mark_conflicts(numbers, starts, conflicts)
    runs = _runs(conflicts)
    lengths = np.bincount(runs)
    is_single = lengths[runs] < _SHORTEST
    singles = np.flatnonzero(is_single)
    width = len(singles) + 2 * int((lengths >= _SHORTEST).sum())
    filled = sum(len(values) for values, _, _ in sides) / max(a.shape[0] + b.shape[0], 1)
    if width > (features / 2 if is_dense else _MOST_PER_NONZERO * filled + _SPARE):
        return a, b
    columns = np.empty(features, np.intp)
    columns[singles] = np.arange(len(singles))
    columns[~is_single] = len(singles) + 2 * np.unique(runs[~is_single], return_inverse=True)[1]
    left, right = (
        Bundled(_lay_out(*side, columns, len(singles), width), singles) for side in sides
    )
    return left, right


def _may_have_bundles(a: Array, b: Array) -> bool:
    return (
        a.shape[1] >= _FEWEST_FEATURES
        and min(len(a), len(b)) >= _FEWEST_ROWS
        and np.count_nonzero(a[0]) <= _MOST_FILLED * a.shape[1]
    )


@compiled()
def _mark_conflicts(numbers: Index, starts: Index, conflicts: Index) -> None:
    """Raise each feature's entry to the last earlier feature that shares a row with it."""
    for i in range(len(starts) - 1):
        for p in range(starts[i] + 1, starts[i + 1]):
            conflicts[numbers[p]] = max(conflicts[numbers[p]], numbers[p - 1])


@compiled()
def _runs(conflicts: Index) -> Index:
    """Number the longest runs of features without a conflict, and return each feature's number."""
    runs, run, first = np.empty(len(conflicts), np.intp), 0, 0
    for k in range(len(conflicts)):
        if conflicts[k] >= first:
            run, first = run + 1, k
        runs[k] = run
    return runs


@compiled()
def _lay_out(
    values: Array, numbers: Index, starts: Index, columns: Index, singles: int, width: int
) -> Array:
    """The `Bundled.values` of sparse rows. `columns` says where each feature goes."""
    out = np.zeros((len(starts) - 1, width))
    for i in range(len(out)):
        for p in range(starts[i], starts[i + 1]):
            column = columns[numbers[p]]
            if column >= singles:
                out[i, column] = numbers[p]
                column += 1
            out[i, column] = values[p]
    return out
