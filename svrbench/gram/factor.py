"""A low-rank factor of a Gram matrix that is never formed.

SciPy's LAPACK is kept out of this loop. It has a thread pool of its own, and taking turns with
NumPy's makes the two spin against each other, at up to a hundred times the cost.
"""

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import compiled
from svrbench.gram.pairwise import Pairwise

_TOLERANCE = 1e-12  # what is left out, relative to the largest diagonal entry
_CANDIDATES = 192
_PROBED_WITHOUT_BLAS = 600  # its threads would go on spinning while a solver needs the cores
_PIVOT_THRESHOLD = 1e-3  # a pivot this near to the largest is still stable

SMALL_MATRIX = 256
"""The most rows for which `is_positive_definite` leaves the BLAS threads asleep."""


def pivoted_cholesky(kernel: Pairwise, x: Rows, max_rank: int) -> Array | None:
    """F of shape (n, rank) with K = F Fᵀ, or None once the rank is known to pass `max_rank`.

    Each round chooses pivots among the rows that are worst explained so far, then computes only
    those columns of K. Time is O(n rank²), and memory O(n rank).
    """
    residual = np.array(kernel.diagonal(x))
    n, floor = len(residual), _TOLERANCE * max(residual.max(), 0.0)
    probed = max_rank + max_rank // 2 + 1
    if 2 * probed < n:  # a sample of higher rank settles it, at a fraction of the cost
        sample = x[np.linspace(0, n - 1, probed).astype(np.intp)]
        if probed > _PROBED_WITHOUT_BLAS:
            if pivoted_cholesky(kernel, sample, max_rank) is None:
                return None
        elif len(_choose_pivots(kernel.matrix(sample, sample), floor, max_rank + 1)[0]) > max_rank:
            return None

    columns = np.zeros((max(max_rank, 1), n))  # Fᵀ; untouched rows take no memory
    done = np.zeros(n, bool)
    rank = 0
    while (largest := residual.max()) > floor:
        if rank == max_rank:
            return None
        rows = np.argsort(-residual, kind="stable")[: min(_CANDIDATES, n - rank)]
        known = columns[:rank, rows]
        schur = kernel.matrix(x[rows], x[rows]) - known.T @ known
        threshold = max(floor, _PIVOT_THRESHOLD * min(largest, schur.diagonal().max()))
        order, triangle = _choose_pivots(schur, threshold, max_rank - rank)
        if not len(order):  # the running residual was only rounding
            residual[rows] = 0.0
            continue
        pivots, new = rows[order], columns[rank : rank + len(order)]
        unexplained = kernel.matrix(x[pivots], x)
        unexplained -= known[:, order].T @ columns[:rank]
        np.matmul(np.linalg.inv(triangle), unexplained, out=new)
        # Exact zeros above the diagonal halve a sparse solver's work.
        new[:, done], new[:, pivots], done[pivots] = 0.0, triangle.T, True
        residual -= np.einsum("ij,ij->j", new, new)
        residual[pivots] = 0.0
        rank += len(order)
    return columns[: max(rank, 1)].T


def is_positive_definite(matrix: Array) -> bool:
    """Whether a symmetric matrix has a Cholesky factor."""
    if len(matrix) <= SMALL_MATRIX:
        return len(_choose_pivots(matrix, 0.0, len(matrix))[0]) == len(matrix)
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


@compiled()
def _choose_pivots(matrix: Array, threshold: float, most: int) -> tuple[Index, Array]:
    """The pivots of a small matrix, down to `threshold`, and the Cholesky factor of their block."""
    size = len(matrix)
    residual, columns, order = np.empty(size), np.empty((size, size)), np.empty(size, np.intp)
    for k in range(size):
        residual[k] = matrix[k, k]
    count = 0
    while count < min(size, most):
        pivot = 0
        for k in range(size):
            pivot = k if residual[k] > residual[pivot] else pivot
        if not residual[pivot] > threshold:
            break
        root = np.sqrt(residual[pivot])
        for k in range(size):
            columns[count, k] = matrix[pivot, k] / root
        for earlier in range(count):
            weight = columns[earlier, pivot] / root
            for k in range(size):
                columns[count, k] -= weight * columns[earlier, k]
        for k in range(size):
            residual[k] -= columns[count, k] * columns[count, k]
        columns[count, pivot], residual[pivot], order[count] = root, 0.0, pivot
        count += 1
    triangle = np.zeros((count, count))
    for row in range(count):
        for column in range(row + 1):
            triangle[row, column] = columns[column, order[row]]
    return order[:count], triangle
