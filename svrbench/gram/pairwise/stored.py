"""Kernel values that are read from memory. Their "rows" are indices into the training set."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import compiled, plain
from svrbench.gram.pairwise.blocks import Pairwise
from svrbench.gram.pairwise.layout import Layout

_SUMMED_ROWS = 64  # rows are added up in groups: one long sum would round more than `Gram` allows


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


class NumberedLookup(Lookup):
    """A `Lookup` for rows whose one feature is their index."""

    @property
    def layout(self) -> Layout:
        return lambda a, b: (a[:, 0].astype(np.intp), b[:, 0].astype(np.intp))

    def diagonal(self, a: Rows) -> Array:
        return super().diagonal(self.layout(a, a)[0])


class RowCache(Pairwise):
    """A costly kernel on fixed rows `x`, which keeps the rows of K that it computes first.

    Nothing is evicted. A solver comes back to its rows in cycles, and then evicting the oldest
    would lose each row just before it is needed.
    """

    cost = 2 * Lookup.cost

    def __init__(self, kernel: Pairwise, x: Rows, megabytes: float) -> None:
        super().__init__(lambda a, b: kernel.matrix(x[a], x[b]), kernel.name)
        n = x.shape[0]
        self._kernel, self._x = kernel, kernel.layout(x, x)[0]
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
    run = _leading_run(b)
    for i in range(len(a)):
        row = np.uint64(a[i])
        for j in range(run):
            out[i, j] = stored[row, np.uint64(b[0] + j)]
        for j in range(run, len(b)):
            out[i, np.uint64(j)] = stored[row, np.uint64(b[np.uint64(j)])]


@compiled()
def _add_rows(stored: Array, a: Index, b: Index, v: Array, out: Array) -> None:
    """Add Σ v[j] stored[b[j], a] to `out`. By symmetry this reads rows in place of columns."""
    in_order = 0 < _leading_run(a) == len(a)
    last, partial = len(b) - 1, np.zeros(len(a))
    for j in range(0, len(b), 4):  # memory delivers several rows at once faster than one
        p, q = stored[b[j]], stored[b[min(j + 1, last)]]
        r, s = stored[b[min(j + 2, last)]], stored[b[min(j + 3, last)]]
        vp, vq = v[j], v[j + 1] if j + 1 <= last else 0.0
        vr, vs = v[j + 2] if j + 2 <= last else 0.0, v[j + 3] if j + 3 <= last else 0.0
        if in_order:
            start = a[0]
            for i in range(len(a)):
                k = np.uint64(start + i)
                partial[i] += vp * p[k] + vq * q[k] + vr * r[k] + vs * s[k]
        else:
            for i in range(len(a)):
                k = np.uint64(a[i])
                partial[i] += vp * p[k] + vq * q[k] + vr * r[k] + vs * s[k]
        if (j + 4) % _SUMMED_ROWS == 0 or j + 4 > last:
            for i in range(len(a)):
                out[i] += partial[i]
                partial[i] = 0.0


@compiled(inline=True)
def _leading_run(indices: Index) -> int:
    """Count the indices at the start that rise in steps of one, which can be read as vectors."""
    run = 0
    while run < len(indices) and indices[run] == indices[0] + run:
        run += 1
    return run
