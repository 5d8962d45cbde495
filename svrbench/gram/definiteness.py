"""Look for negative eigenvalues of a Gram matrix, which would void the certificate.

On an indefinite K every stationary point has a duality gap of zero, however poor it is. A test of
the whole matrix takes cubic time, so these tests factorise groups of rows. Each raises
`IndefiniteError` when it finds a negative eigenvalue that rounding cannot explain. A kernel whose
formula proves it definite is not tested.
"""

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.errors import FitError
from svrbench.gram.factor import SMALL_MATRIX, is_positive_definite
from svrbench.gram.matrix import Gram, IndefiniteError, eigenvalue_slack

_GROUP_ROWS = 2_000
_FEWEST_ROWS = 128
_MOST_WHOLE_ROWS = 8_000  # a few seconds
_SPOT_CHECK_WORK = 0.5  # the sample's rows³, for each nanosecond that computing all of K takes


def check_sample(gram: Gram) -> None:
    """Test the diagonal and an evenly spread sample of rows, before any fit.

    A kernel that is declared definite gets only as large a sample as costs next to nothing.
    """
    if gram.kernel.is_proved_definite:
        return
    n, size = len(gram), _GROUP_ROWS
    if gram.declared_definite:
        affordable = int((_SPOT_CHECK_WORK * n * n * gram.entry_time) ** (1 / 3))
        size = min(max(affordable, _FEWEST_ROWS), SMALL_MATRIX)
    size = min(size, n)
    _check_group(gram, np.arange(size) * (n - 1) // max(size - 1, 1))
    diagonal = gram.diagonal()
    if diagonal.min() < -eigenvalue_slack(n, diagonal.max()):
        raise IndefiniteError.of(gram)
    gram.all_rows_tested = size == n


def check_support(gram: Gram, support: Index) -> None:
    """Test the support vectors of a certified answer, unless the kernel is declared definite.

    If K is definite on those, the answer is the optimum among the models that they can form.
    """
    is_trusted = gram.declared_definite or gram.kernel.is_proved_definite
    if not is_trusted and len(gram) > _GROUP_ROWS:
        _check_in_groups(gram, support)


def check_all_rows(gram: Gram) -> None:
    """Test every row, to learn whether indefiniteness is why a backend failed or fell short."""
    if not (gram.all_rows_tested or gram.kernel.is_proved_definite):
        _check_in_groups(gram, np.arange(len(gram)))
        gram.all_rows_tested = True


def is_shown_definite(matrix: Array) -> bool:
    """Whether a whole symmetric matrix is small enough to test, and is definite to rounding.

    Every matrix of some of its rows is then definite too, and needs no test of its own.
    """
    from scipy.linalg.lapack import dpotrf  # unlike NumPy's, it works in place

    if len(matrix) > _MOST_WHOLE_ROWS:
        return False
    shifted = matrix.copy()
    shifted.flat[:: len(matrix) + 1] += eigenvalue_slack(len(matrix), matrix.diagonal().max())
    return bool(dpotrf(shifted.T, overwrite_a=True, clean=False)[1] == 0)


def _check_in_groups(gram: Gram, rows: Index) -> None:
    count = -(-len(rows) // _GROUP_ROWS)
    for first in range(count):
        _check_group(gram, rows[first::count])


def _check_group(gram: Gram, rows: Index) -> None:
    matrix = gram.block(rows, rows)
    slack = eigenvalue_slack(len(rows), np.abs(matrix).max())
    if (matrix - matrix.T).max() > slack:
        raise FitError(
            f"The kernel {gram.kernel.name!r} is not symmetric: k(a, b) must equal k(b, a)."
        )
    matrix.flat[:: len(rows) + 1] += slack
    if slack > 0 and not is_positive_definite(matrix):
        raise IndefiniteError.of(gram)
