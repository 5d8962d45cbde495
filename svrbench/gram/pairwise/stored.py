"""Kernel values that are read from memory. Their "rows" are indices into the training set."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import compiled, plain
from svrbench.gram.pairwise.blocks import Pairwise


class Lookup(Pairwise):
    """A stored symmetric matrix of finite values."""

    cost = 0.3

    def __init__(self, stored: Array, name: str) -> None:
        super().__init__(lambda a, b: stored[np.ix_(a, b)], name)
        self._stored = plain(stored, float)

    def diagonal(self, a: Index) -> Array:
        return self._stored[a, a]

    def _strips(self, a: Index, b: Index) -> list[slice]:
        return self._even_strips(a, b)

    def _fill(self, a: Index, b: Index, out: NDArray[Any]) -> None:
        _gather(self._stored, plain(a, np.intp), plain(b, np.intp), out)

    def _add(self, a: Index, b: Index, v: Array, out: Array) -> None:
        _add_rows(self._stored, plain(a, np.intp), plain(b, np.intp), plain(v, float), out)


class RowCache(Pairwise):
    """A costly kernel on fixed rows `x`, which keeps the rows of K that it computes first.

    Nothing is evicted. A solver comes back to its rows in cycles, and then evicting the oldest
    would lose each row just before it is needed.
    """

    cost = 2 * Lookup.cost

    def __init__(self, kernel: Pairwise, x: Rows, megabytes: float) -> None:
        super().__init__(lambda a, b: kernel.matrix(x[a], x[b]), kernel.name)
        n = x.shape[0]
        self._kernel, self._x = kernel, x
        self._rows = np.empty((min(n, int(megabytes * 2**20 / 8 / n)), n))
        self._lookup = Lookup(self._rows, kernel.name)
        self._slot = np.full(n, -1)
        self._used = 0

    def matrix(
        self, a: Index, b: Index, dtype: DTypeLike = np.float64, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        if self._load(a).all():
            return self._lookup.matrix(self._slot[a], b, dtype, out)
        return self._kernel.matrix(self._x[a], self._x[b], dtype, out)

    def product(self, a: Index, b: Index, v: Array) -> Array:
        held = self._load(b)
        total = self._lookup.product(a, self._slot[b[held]], v[held])
        if not held.all():
            total += self._kernel.product(self._x[a], self._x[b[~held]], v[~held])
        return total

    def _load(self, rows: Index) -> NDArray[np.bool_]:
        """Compute as many of `rows` as there is room for, and say which are now held."""
        new = rows[self._slot[rows] < 0][: len(self._rows) - self._used]
        if len(new):
            slots = slice(self._used, self._used + len(new))
            self._kernel.matrix(self._x[new], self._x, out=self._rows[slots])
            self._slot[new], self._used = np.arange(slots.start, slots.stop), slots.stop
        return self._slot[rows] >= 0


@compiled()
def _gather(stored: Array, a: Index, b: Index, out: Any) -> None:
    for i in range(len(a)):
        row = np.uint64(a[i])
        for j in range(len(b)):
            out[i, j] = stored[row, np.uint64(b[j])]


@compiled()
def _add_rows(stored: Array, a: Index, b: Index, v: Array, out: Array) -> None:
    """Add Σ v[j] stored[b[j], a] to `out`. By symmetry this reads rows in place of columns."""
    in_order = True
    for i in range(len(a)):
        in_order &= a[i] == a[0] + i
    for j in range(len(b)):
        row, weight = np.uint64(b[j]), v[j]
        if in_order:
            start = a[0]
            for i in range(len(a)):
                out[i] += weight * stored[row, np.uint64(start + i)]
        else:
            for i in range(len(a)):
                out[i] += weight * stored[row, np.uint64(a[i])]
