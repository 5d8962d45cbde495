"""The linear algebra of the interior-point method, on a tall matrix of few columns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsv

from svrbench import Array

_STRIP = 2048
_WIDE = 48  # columns, from which forming the system is most of a step
_LIGHT = 1e6  # rows that add up to this much round, in float32, to well below the identity

Newton = Callable[[Array, Array], tuple[Array, Array, Array]]


class Design:
    """`matrix` holds a factor of K, and then a column of ones for the intercept."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix

    def excess(self, beta: Array, weights: Array) -> Array:
        """Fᵀβ − w, and then Σβ. Both are zero at the answer."""
        return np.asarray(beta @ self.matrix - np.append(weights[:-1], 0.0))

    def newton(self, diagonal: Array) -> Newton:
        """Factorise matrix · v + diagonal · d = side, for moves d of β and v of the weights.

        The returned function takes `side` and an `excess` for the moves to remove, and gives d,
        matrix · v, and v.
        """
        weight = 1 / diagonal
        system = self._weighted_square(weight)
        last = len(system) - 1
        system[range(last), range(last)] += 1
        system[np.diag_indices_from(system)] *= 1 + 1e-14  # keeps it definite under rounding
        upper = np.linalg.cholesky(system).T

        def solve(side: Array, excess: Array) -> tuple[Array, Array, Array]:
            # dtrsv starts no threads, so SciPy's pool does not spin against NumPy's.
            shift = dtrsv(upper, dtrsv(upper, (weight * side) @ self.matrix + excess, trans=1))
            response = self.matrix @ shift
            return weight * (side - response), response, shift

        return solve

    def _weighted_square(self, weight: Array) -> Array:
        """matrixᵀ diag(weight) matrix. Its error only leaves an excess for the next step."""
        if self.matrix.shape[1] >= _WIDE:
            heavy = weight * self._square_norms > _LIGHT / len(weight)
            if heavy.mean() < 0.25:
                light = _square(self._single, np.where(heavy, 0, weight))
                return light + _square(self.matrix[heavy], weight[heavy])
        return _square(self.matrix, weight)

    @cached_property
    def _square_norms(self) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.matrix, self.matrix))

    @cached_property
    def _single(self) -> NDArray[np.float32]:
        return self.matrix.astype(np.float32)


def _square(matrix: NDArray[Any], weight: Array) -> Array:
    root = np.sqrt(weight).astype(matrix.dtype)
    total = np.zeros((matrix.shape[1], matrix.shape[1]))
    for start in range(0, len(matrix), _STRIP):
        scaled = matrix[start : start + _STRIP] * root[start : start + _STRIP, None]
        total += scaled.T @ scaled
    return total
