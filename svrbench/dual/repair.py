"""Make an indefinite Gram matrix convex by flipping its negative eigenvalues.

With K = U Λ Uᵀ, training uses U |Λ| Uᵀ, and prediction the weights U sign(Λ) Uᵀ β on plain K.
"""

from concurrent.futures import Future
from threading import Thread
from time import perf_counter

import numpy as np

from svrbench.dual.arrays import Array, Index
from svrbench.dual.gram import Gram
from svrbench.dual.pairwise import Lookup
from svrbench.errors import FitError, NotApplicableError

MOST_REPAIRED_ROWS = 10_000
_PROBED_ROWS = 2_000
_ROUNDING = 1e-12  # an eigenvalue this small against the largest has no sign
_PROBE_ROUNDING = 1e-6  # lets through a definite kernel that was computed in float32


def convex(gram: Gram, definite: bool | None) -> Gram:
    """`gram` itself if it is positive semi-definite, else its repair.

    Where `definite` is None, an evenly spread sample of the rows decides.
    """
    if definite or (definite is None and _looks_definite(gram)):
        return gram
    if len(gram) > MOST_REPAIRED_ROWS:
        raise NotApplicableError(
            f"The kernel {gram.kernel.name!r} is indefinite, and its repair is limited to "
            f"{MOST_REPAIRED_ROWS:,} rows; there are {len(gram):,}. "
            "Use fewer rows, or a definite kernel such as rbf."
        )
    return Flipped(gram)


def _looks_definite(gram: Gram) -> bool:
    rows = np.linspace(0, len(gram) - 1, min(len(gram), _PROBED_ROWS)).astype(np.intp)
    sample = gram.block(rows, rows)
    shift = _PROBE_ROUNDING * np.sqrt(len(rows)) * np.abs(sample).max()
    if np.abs(sample - sample.T).max() > shift:
        raise FitError(
            f"The kernel {gram.kernel.name!r} is not symmetric: k(a, b) must equal k(b, a)."
        )
    sample[np.diag_indices(len(rows))] += shift
    try:
        np.linalg.cholesky(sample)
    except np.linalg.LinAlgError:
        return bool(shift == 0)
    return True


def _interruptible_eigh(matrix: Array) -> tuple[Array, Array]:
    """LAPACK may take minutes and does not heed Ctrl-C, but a thread that waits for it does."""
    answer: Future[tuple[Array, Array]] = Future()

    def work() -> None:
        try:
            answer.set_result(np.linalg.eigh(matrix))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=work, daemon=True).start()
    return answer.result()


class Flipped(Gram):
    """U |Λ| Uᵀ in place of K = U Λ Uᵀ."""

    def __init__(self, gram: Gram) -> None:
        start = perf_counter()
        matrix = gram.kernel.square(gram.x)
        values, vectors = _interruptible_eigh(matrix)
        negative = values < -_ROUNDING * np.abs(values).max()
        self._flipped = vectors[:, negative]
        root = self._flipped * np.sqrt(-2 * values[negative])
        matrix += root @ root.T
        super().__init__(Lookup(matrix, gram.kernel.name), np.arange(len(gram)))
        if negative.any():
            self.negative_share = float(-values[negative].sum() / np.abs(values).sum())
        self._repair_time = perf_counter() - start

    def model(self, beta: Array, intercept: float) -> tuple[Index, Array, float]:
        return super().model(beta - 2 * (self._flipped @ (self._flipped.T @ beta)), intercept)

    @property
    def charged_time(self) -> float:
        return super().charged_time + self._repair_time
