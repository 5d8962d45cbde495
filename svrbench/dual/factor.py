"""A low-rank factor of a Gram matrix that is never formed."""

from collections.abc import Callable

import numpy as np

from svrbench.dual.arrays import Array, Index

_TOLERANCE = 1e-12  # what is left out, relative to the largest diagonal entry
_CANDIDATES = 96
_PIVOT_THRESHOLD = 1e-2  # a pivot this near to the largest is still stable


def pivoted_cholesky(
    diagonal: Array, block: Callable[[Index | slice, Index], Array], max_rank: int
) -> Array | None:
    """F of shape (n, rank) with K = F Fᵀ, or None once the rank is known to pass `max_rank`.

    Each round lets LAPACK choose pivots among the rows that are worst explained so far, then
    computes only those columns of K. Time is O(n rank²), and memory O(n rank).
    """
    from scipy.linalg import lapack, solve_triangular

    n = len(diagonal)
    residual = diagonal.copy()
    floor = _TOLERANCE * max(residual.max(), 0.0)
    factor = np.zeros((n, max(max_rank, 1)), order="F")  # untouched columns take no memory
    done = np.zeros(n, bool)
    rank = 0
    while (largest := residual.max()) > floor:
        if rank == max_rank:
            return None
        rows = np.argsort(-residual, kind="stable")[: min(_CANDIDATES, n - rank)]
        known = factor[rows, :rank]
        schur = block(rows, rows) - known @ known.T
        if schur.diagonal().max() <= floor:  # the running residual was only rounding
            residual[rows] = 0.0
            continue
        threshold = max(floor, _PIVOT_THRESHOLD * min(largest, schur.diagonal().max()))
        triangle, order, count, _ = lapack.dpstrf(schur, tol=threshold, lower=True)
        count = min(count, max_rank - rank)
        pivots, triangle = rows[order[:count] - 1], np.tril(triangle[:count, :count])
        columns = block(slice(None), pivots) - factor[:, :rank] @ factor[pivots, :rank].T
        columns = solve_triangular(triangle, columns.T, lower=True, check_finite=False).T
        # Exact zeros above the diagonal halve a sparse solver's work.
        columns[done], columns[pivots], done[pivots] = 0.0, triangle, True
        factor[:, rank : rank + count] = columns
        residual -= np.einsum("ij,ij->i", columns, columns)
        residual[pivots] = 0.0
        rank += count
    return factor[:, : max(rank, 1)].copy()
