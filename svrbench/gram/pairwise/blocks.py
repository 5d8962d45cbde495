"""Evaluate any kernel function block by block, so that memory stays flat."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.arrays import Array, Rows
from svrbench.compiling.compiled import in_parallel, thread_count
from svrbench.errors import FitError, InputError
from svrbench.gram.pairwise.bundles import bundled
from svrbench.gram.pairwise.layout import LaidOut, Layout, as_they_are

_BLOCK_ROWS, BLOCK_COLUMNS = 128, 1024  # a megabyte, so that NumPy's passes stay in cache
_SHORTEST_STRIP, _LONGEST_STRIP = 1.5e5, 5e7  # in ns: to repay waking a thread; to heed Ctrl-C
FEWEST_ROWS, _TILE = 32, 250
_SAMPLED_ROWS = 128
_ROUNDING = 1e-12
_FEATURE_TIME, _COSTLY = 0.018, 1.2  # ns


class Pairwise:
    """A plain function `(a, b) -> matrix`, called on small blocks from several threads.

    Parameters
    ----------
    function
        Maps shapes (m, features) and (n, features) to (m, n).
    name
        What messages call the kernel.
    """

    cost = 8.0
    """Roughly the nanoseconds that one core takes for an entry, apart from reading features."""

    is_proved_definite = False
    """Whether its form, or a test of all its entries, shows every Gram matrix to be definite."""

    takes_bundles = False
    """Whether `_fill` and `_add` take `Bundled` rows."""

    def __init__(self, function: Callable[[Rows, Rows], Any], name: str) -> None:
        self.function = function
        self.name = name

    @staticmethod
    def of(function: Callable[[Rows, Rows], Any]) -> "Pairwise":
        """A user's own function, under its own name."""
        return Pairwise(function, getattr(function, "__name__", type(function).__name__))

    @property
    def layout(self) -> Layout:
        """What puts rows into the form that `_fill` and `_add` take."""
        return bundled if self.takes_bundles else as_they_are

    def matrix(
        self, a: Rows, b: Rows, dtype: DTypeLike = np.float64, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """The matrix of k(a[i], b[j]), in a new array or in the contiguous `out`.

        A float32 matrix may also be computed in float32.
        """
        result = np.empty((a.shape[0], b.shape[0]), dtype) if out is None else out
        a, b = self._laid_out(a, b)
        in_parallel(lambda rows: self._fill(a[rows], b, result[rows]), self._strips(a, b))
        return result

    def square(self, x: Rows) -> Array:
        """`matrix(x, x)`, at half the cost and exactly symmetric."""
        return self._square(self._laid_out(x, x)[0])

    def _square(self, x: Rows) -> Array:
        out = np.empty((x.shape[0], x.shape[0]))

        def fill(pair: tuple[slice, slice]) -> None:
            rows, columns = pair
            tile = np.empty(out[pair].shape)
            self._fill(x[rows], x[columns], tile)
            if rows == columns:
                tile = (tile + tile.T) / 2
            out[rows, columns], out[columns, rows] = tile, tile.T

        in_parallel(fill, list(combinations_with_replacement(slices(len(out), _TILE), 2)))
        return out

    def product(self, a: Rows, b: Rows, v: Array) -> Array:
        """`matrix(a, b) @ v`, without the matrix."""
        out, (a, b) = np.zeros(a.shape[0]), self._laid_out(a, b)
        in_parallel(lambda rows: self._add(a[rows], b, v, out[rows]), self._strips(a, b))
        return self._finite(out)

    def predict(self, a: Rows, b: Rows, coefficients: Array) -> Array:
        """`product`, for a model's coefficients: a sum that is zero to rounding counts as 0."""
        return self.product(a, b, coefficients)

    def diagonal(self, a: Rows) -> Array:
        """k(a[i], a[i]) for each row."""
        blocks = (a[rows] for rows in slices(a.shape[0], 64))
        return self._finite(np.concatenate([np.diag(self._call(x, x)) for x in blocks]))

    def entry_time(self, a: Rows) -> float:
        """Roughly the nanoseconds that one core takes for an entry, on rows like `a`."""
        return self.cost + _FEATURE_TIME * sum(a.shape[1:])

    def usual_entry_time(self, a: Rows) -> float:
        """`entry_time` for rows like `a`, once they are in the form that it compares fastest."""
        sample = a[:_SAMPLED_ROWS]
        return self.entry_time(self._laid_out(sample, sample)[0])

    def is_costly(self, a: Rows) -> bool:
        """Whether computing an entry takes so much longer than reading it that a cache pays."""
        return self.usual_entry_time(a) > _COSTLY

    def explicit_rank(self, a: Rows) -> int:
        """How many explicit, dense features the kernel has for rows like `a`. Most have none."""
        return 0

    def _laid_out(self, a: Rows, b: Rows) -> tuple[Rows, Rows]:
        """Both sets of rows, in the form in which this kernel compares them fastest."""
        if a.shape[1:] != b.shape[1:]:  # compiled code would read past the end
            raise InputError(
                f"Rows of {a.shape[1]} and of {b.shape[1]} features cannot be compared."
            )
        return (a, b) if isinstance(a, LaidOut) else self.layout(a, b)

    def _strips(self, a: Rows, b: Rows) -> list[slice]:
        """Cut the rows of `a` into pieces of work for the threads."""
        return slices(a.shape[0], _BLOCK_ROWS * max(1, BLOCK_COLUMNS // max(1, b.shape[0])))

    def _even_strips(self, a: Rows, b: Rows) -> list[slice]:
        """The strips of a compiled loop: two for each thread, unless too short or too long."""
        rows, row_time = a.shape[0], max(b.shape[0], 1) * self.entry_time(a)
        time = min(max(rows * row_time / (2 * thread_count()), _SHORTEST_STRIP), _LONGEST_STRIP)
        count = -(-rows // max(int(time / row_time), FEWEST_ROWS))
        return slices(rows, -(-rows // max(count, 1)) or 1)

    def _fill(self, a: Rows, b: Rows, out: NDArray[Any]) -> None:
        for columns in slices(b.shape[0], BLOCK_COLUMNS):
            out[:, columns] = self._finite(self._call(a, b[columns]))

    def _add(self, a: Rows, b: Rows, v: Array, out: Array) -> None:
        for columns in slices(b.shape[0], BLOCK_COLUMNS):
            # Not `@`: BLAS would start threads of its own inside each of ours.
            out += np.einsum("ij,j->i", self._call(a, b[columns]), v[columns])

    def _call(self, a: Rows, b: Rows) -> Array:
        with np.errstate(all="ignore"):  # an overflow is reported below, with the kernel's name
            block = self.function(a, b)
        block = np.asarray(block.toarray() if hasattr(block, "toarray") else block, np.float64)
        if block.shape != (a.shape[0], b.shape[0]):
            raise FitError(
                f"The kernel {self.name!r} returned shape {block.shape} for {a.shape[0]} and "
                f"{b.shape[0]} rows. It must return one value for each pair of rows."
            )
        return block

    def _finite(self, values: NDArray[Any]) -> NDArray[Any]:
        if not np.isfinite(values).all():
            raise FitError(
                f"The kernel {self.name!r} gave NaN or infinite values. "
                "Scale the features, or check the kernel's parameters."
            )
        return values


class FeatureMap(Pairwise):
    """k(a, b) = Φ(a) Φ(b)ᵀ for the given `features` Φ. Products take time linear in the rows."""

    is_proved_definite = True

    def __init__(self, features: Callable[[Rows], Rows], name: str) -> None:
        super().__init__(lambda a, b: features(a) @ features(b).T, name)
        self.features = features

    def is_costly(self, a: Rows) -> bool:
        return False

    def explicit_rank(self, a: Rows) -> int:
        return int(phi.shape[1]) if isinstance(phi := self.features(a[:1]), np.ndarray) else 0

    def product(self, a: Rows, b: Rows, v: Array) -> Array:
        return self._finite(self.features(a) @ (self.features(b).T @ v))

    def predict(self, a: Rows, b: Rows, coefficients: Array) -> Array:
        return self._finite(self.features(a) @ self.weights(b, coefficients))

    def weights(self, b: Rows, coefficients: Array) -> Array:
        """Each feature's weight."""
        phi = self.features(b)
        # An offset in the features would magnify the rounding in a sum that should be zero.
        is_balanced = abs(coefficients.sum()) < _ROUNDING * np.abs(coefficients).sum()
        return np.asarray((centred(phi)[0] if is_balanced else phi).T @ coefficients)

    def diagonal(self, a: Rows) -> Array:
        phi = self.features(a)
        if isinstance(phi, np.ndarray):
            return self._finite(np.einsum("ij,ij->i", phi, phi))
        return super().diagonal(a)


def centred(features: Rows) -> tuple[Rows, Array]:
    """The features less their mean, and that mean. Sparse ones that are mostly 0 are left alone."""
    rows, width = features.shape
    if isinstance(features, np.ndarray):
        mean = features.mean(axis=0)
        return features - mean, mean
    from scipy.sparse import csr_matrix

    features = features.tocsr()
    is_filled = np.bincount(features.indices, minlength=width) > rows / 2
    mean = np.bincount(features.indices, features.data, width) * is_filled / max(rows, 1)
    return features - csr_matrix(np.ones((rows, 1))) @ csr_matrix(mean), mean


def slices(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into slices of `size`."""
    return [slice(start, start + size) for start in range(0, total, size)]
