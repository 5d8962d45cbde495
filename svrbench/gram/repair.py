"""Make an indefinite Gram matrix convex by flipping its negative eigenvalues.

With K = U Λ Uᵀ, training uses U |Λ| Uᵀ, and prediction the weights U sign(Λ) Uᵀ β on plain K.
"""

from collections.abc import Hashable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from time import perf_counter

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.errors import FitError, NotApplicableError
from svrbench.gram.definiteness import check_sample
from svrbench.gram.matrix import Gram, IndefiniteError
from svrbench.gram.pairwise import Lookup

MOST_REPAIRED_ROWS = 10_000
_ROUNDING = 1e-12  # an eigenvalue this small against the largest has no sign


def convex(gram: Gram, definite: bool | None) -> Gram:
    """`gram` itself if a sample of it is positive semi-definite, else its repair.

    `definite` is what the kernel declares. If it is False, no sample is needed.
    """
    gram.declared_definite = bool(definite)
    if definite is None or definite:
        with suppress(IndefiniteError):
            check_sample(gram)
            return gram
    return repaired(gram)


def repaired(gram: Gram) -> Gram:
    """Mark `gram` as indefinite and return its repair, which all later fits on it share.

    A kernel that is declared definite is refused instead: its author did not mean this matrix.
    """
    gram.is_indefinite = True
    name = gram.kernel.name
    if gram.declared_definite:
        raise FitError(
            f"The kernel {name!r} is declared definite, but is indefinite on these rows, so no "
            "answer can be certified. Check that it suits these values (scaling makes features "
            "negative) and computes in float64, or set definite = False to have it repaired."
        )
    if len(gram) > MOST_REPAIRED_ROWS:
        raise NotApplicableError(
            f"The kernel {name!r} is indefinite, and its repair is limited to "
            f"{MOST_REPAIRED_ROWS:,} rows; there are {len(gram):,}. "
            "Use fewer rows, or a definite kernel such as rbf."
        )
    if gram.repair is None:
        gram.release()
        gram.repair = Flipped(gram)
    return gram.repair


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

    declared_definite = all_rows_tested = True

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
        self._repair_bytes = matrix.nbytes + self._flipped.nbytes
        self._repair_time = perf_counter() - start

    def model(self, beta: Array, intercept: float) -> tuple[Index, Array, float]:
        return super().model(beta - 2 * (self._flipped @ (self._flipped.T @ beta)), intercept)

    @property
    def charged_time(self) -> float:
        return super().charged_time + self._repair_time

    def part_sizes(self, *, used: bool = False) -> dict[Hashable, int]:
        return {**super().part_sizes(used=used), "repair": self._repair_bytes}
