"""Fit without an intercept, by adding one row that pins it to zero.

The row stands for the origin of the kernel's feature space: its kernel values, target, tube and
ridge are 0. Its coefficient absorbs Σβ, and since it never reaches its bounds, the model must pass
through it. So a backend solves the usual problem, and needs to know nothing of this.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.arrays import Array, Index, Rows
from svrbench.dual.loss import loss_sums
from svrbench.dual.problem import Problem
from svrbench.gram.matrix import Gram
from svrbench.gram.pairwise import FeatureMap, Pairwise


class WithOrigin(Gram):
    """A Gram matrix that is not centred, with a last row and column of zeros."""

    def __init__(self, gram: Gram) -> None:
        self._inner = gram
        gram.begin_fit()
        if gram.explicit_rank:
            features = cast("FeatureMap", gram.kernel).features(gram.x)
            kernel = FeatureMap(lambda rows: rows, gram.kernel.name)
            super().__init__(kernel, np.pad(features, ((0, 1), (0, 0))))
        else:
            super().__init__(_ZeroAtEnd(gram.kernel, gram.x), np.arange(len(gram) + 1))

    @property
    def charged_time(self) -> float:
        return super().charged_time + self._inner.charged_time


def pinned(gram: Gram, y: Array, penalties: tuple[Array, Array, Array, Array]) -> Problem:
    """The problem without an intercept, from a `WithOrigin` and the training rows' values."""
    tube, ridge, lower, upper = penalties
    # The losses sum to no more than that of predicting 0, and each is at least ½ ridge β².
    zeros = np.zeros(len(y))
    loss, _ = loss_sums(zeros, y, zeros, *penalties)
    sizes = np.maximum(upper, -lower)
    has_ridge = ridge > 0
    with_ridge = min(sizes[has_ridge].sum(), np.sqrt(2 * loss * (1 / ridge[has_ridge]).sum()))
    reach = 2 * (sizes[~has_ridge].sum() + with_ridge) or 1.0
    y, tube, ridge = (np.append(values, 0.0) for values in (y, tube, ridge))
    return Problem(gram, y, tube, ridge, np.append(lower, -reach), np.append(upper, reach))


class _ZeroAtEnd(Pairwise):
    """A kernel on the indices of the rows `x`, which is zero for the index after the last."""

    def __init__(self, kernel: Pairwise, x: Rows) -> None:
        super().__init__(self.matrix, kernel.name)
        self.is_proved_definite = kernel.is_proved_definite
        self._kernel, self._x, self._end = kernel, x, x.shape[0]

    def matrix(
        self, a: Index, b: Index, dtype: DTypeLike = np.float64, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        values = self._kernel.matrix(self._rows(a), self._rows(b), dtype, out)
        values[a == self._end] = values[:, b == self._end] = 0
        return values

    def square(self, x: Index) -> Array:
        values = self._kernel.square(self._rows(x))
        values[x == self._end] = values[:, x == self._end] = 0
        return values

    def product(self, a: Index, b: Index, v: Array) -> Array:
        sums = self._kernel.product(self._rows(a), self._rows(b), np.where(b == self._end, 0, v))
        return np.where(a == self._end, 0.0, sums)

    def diagonal(self, a: Index) -> Array:
        return np.where(a == self._end, 0.0, self._kernel.diagonal(self._rows(a)))

    def entry_time(self, a: Index) -> float:
        return self._kernel.usual_entry_time(self._x)

    def is_costly(self, a: Index) -> bool:
        return self._kernel.is_costly(self._x)

    def _rows(self, indices: Index) -> Rows:
        """The rows at `indices`, with the last row standing in for the origin."""
        return self._x[np.minimum(indices, self._end - 1)]
