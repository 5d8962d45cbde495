"""Fit and predict several targets on the same rows, with the kernel's work done once."""

from collections.abc import Callable, Sequence

import numpy as np

from svrbench.arrays import Array, Rows
from svrbench.compiling.compiled import in_parallel
from svrbench.gram.pairwise import FeatureMap, Pairwise
from svrbench.gram.pairwise.blocks import slices
from svrbench.threads import one_blas_thread
from svrbench.training.train import Trained, TrainingSet

_STRIP_ENTRIES, _FEWEST_ROWS = 2**18, 64
_WORTH_THREADS = 800  # rows; a smaller fit is mostly Python, which one thread runs at a time


def train_each(
    sets: Sequence[TrainingSet], trainer: Callable[[TrainingSet], Trained]
) -> list[Trained]:
    """Fit sets that differ only in their targets: on one Gram matrix, and side by side if large."""
    first, found = sets[0], dict[int, Trained]()

    def fit(index: int) -> None:
        found[index] = trainer(sets[index])

    if len(sets) == 1 or len(first.y) < _WORTH_THREADS:
        for index, data in enumerate(sets):
            data.share_gram(first if index else None)
            fit(index)
    else:
        # A fit keeps what is costly to compute, so the first has all threads and spares the others.
        if first.kernel is None or first.kernel.pairwise().is_costly(first.x):
            fit(0)
            for data in sets[1:]:
                data.share_gram(first, at_once=True)
        with one_blas_thread():
            in_parallel(fit, range(len(found), len(sets)))
    return [found[index] for index in range(len(sets))]


def joint_sums(kernel: Pairwise, x: Rows, vectors: Rows, coefficients: Array) -> Array:
    """For each row of `x` and each row of `coefficients`, the expansion less its intercept."""
    if isinstance(kernel, FeatureMap):  # it has no entries to share
        return np.column_stack([kernel.predict(x, vectors, own) for own in coefficients])
    out = np.empty((x.shape[0], len(coefficients)))

    def fill(rows: slice) -> None:
        out[rows] = kernel.matrix(x[rows], vectors) @ coefficients.T

    size = max(_STRIP_ENTRIES // max(vectors.shape[0], 1), _FEWEST_ROWS)
    with one_blas_thread():
        in_parallel(fill, slices(x.shape[0], size))
    return out
