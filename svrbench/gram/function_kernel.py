"""Call a user's kernel function on rows of any type, as scikit-learn does.

The rows may be a DataFrame, an array of any dtype, a sparse matrix or a list of any objects. The
core sees only their positions, and the function gets the rows at those, in the same container.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from svrbench.arrays import Rows
from svrbench.errors import InputError
from svrbench.gram.pairwise import Pairwise

_TRIED_ROWS = 3


def as_rows(given: Any) -> Any:
    """`given` in a form whose rows can be taken, with floating-point arrays in float64."""
    if sparse.issparse(given):
        given = given.tocsr()
    elif isinstance(given, str) or not hasattr(given, "__len__"):
        raise InputError(f"X must be a list, an array or a table, not {type(given).__name__}.")
    if shape_of(given)[0] == 0:
        raise InputError("X has no rows. Give at least one.")
    if (isinstance(given, np.ndarray) or sparse.issparse(given)) and given.dtype.kind == "f":
        return given.astype(np.float64, copy=False)  # float32 would round away the certificate
    return given


def shape_of(rows: Any) -> tuple[int, ...]:
    """The shape of an array or a table, or the length of a list."""
    return tuple(rows.shape) if hasattr(rows, "shape") else (len(rows),)


def take(rows: Any, positions: Any) -> Any:
    """The rows at `positions`, in the same kind of container."""
    if isinstance(rows, np.ndarray):
        return rows[positions]
    from sklearn.utils import _safe_indexing  # slow to import, and only `SVR` gets this far

    return _safe_indexing(rows, positions)


def between(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Pairwise:
    """The kernel k(i, j) = function(a[i], b[j]), on the positions of rows."""
    return Pairwise(lambda i, j: function(take(a, i), take(b, j)), Pairwise.of(function).name)


def as_floats(rows: Any) -> Rows:
    """Numeric rows as a float64 array or CSR matrix."""
    from sklearn.utils import check_array

    return check_array(rows, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)


def needs_floats(function: Callable[[Any, Any], Any], rows: Any) -> bool:
    """Whether `function` fails on a few of `rows` as they are, but works on them as floats.

    That is so for a function that is written for arrays, when X is a DataFrame or a list.
    """
    few = take(rows, np.arange(min(shape_of(rows)[0], _TRIED_ROWS)))
    with suppress(Exception):
        function(few, few)
        return False
    with suppress(Exception):
        function(as_floats(few), as_floats(few))
        return True
    return False  # the fit then raises the function's own error, on the rows as they are
