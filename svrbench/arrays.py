"""The array types of the numerical layer, and the range of values that it can work with."""

from collections.abc import Sequence
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svrbench.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Rows: TypeAlias = Any
"""Samples by features: a float64 array, or a SciPy CSR matrix."""

LARGEST_VALUE = 1e100
"""Beyond this, the squares and their sums come too near to overflow."""


def check_values(values: Rows, what: str, columns: Sequence[str] | None = None) -> None:
    """Refuse NaN, infinite and huge values, naming the first one's row and column (from 1)."""
    stored = values if isinstance(values, np.ndarray) else values.data
    if not stored.size or -LARGEST_VALUE <= stored.min() <= stored.max() <= LARGEST_VALUE:
        return
    first = int(np.argmin(np.abs(stored) <= LARGEST_VALUE))
    if stored is values:
        row, column = divmod(first, stored.size // len(stored))
    else:
        row, column = int(values.indptr.searchsorted(first, "right")) - 1, values.indices[first]
    place = f"row {row + 1}"
    if columns is not None:
        place += f" of column {columns[column]!r}"
    elif values.ndim > 1:
        place += f" of column {column + 1}"
    value = stored.flat[first]
    if np.isnan(value):
        raise InputError(f"{what} has a missing value (NaN) in {place}. Fill it in or remove it.")
    raise InputError(
        f"{what} has the value {value:g} in {place}. Values must be finite and within "
        f"±{LARGEST_VALUE:g}: correct it, or change the column's units."
    )


def check_weights(weights: Array) -> None:
    """Refuse a `sample_weight` with an entry that is not finite or is negative, or with only 0s."""
    check_values(weights, "sample_weight")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must have no negative entry, and not be all zero.")


def dense(rows: Rows) -> Array:
    """The rows as an array, if they are sparse."""
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())


def read_only(values: Any) -> Any:
    """A view of an array or a sparse matrix that cannot change it. Anything else stays as it is."""
    if isinstance(values, np.ndarray):
        values = values.view()
        values.flags.writeable = False
    elif hasattr(type(values), "toarray") and values.has_canonical_format:
        values = copy(values)
        values.data = read_only(values.data)
    return values


def same_rows(a: Rows, b: Rows) -> bool:
    """Whether two sets of rows are one object, or are arrays or sparse matrices that are equal."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, np.ndarray):
        return np.array_equal(a, b)
    return hasattr(type(a), "toarray") and a.shape == b.shape and not (a != b).nnz


def effective_count(weights: Array) -> float:
    """How many observations of equal weight say as much as these do: Kish's effective size."""
    if not len(weights):
        return 0.0
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / (weights @ weights))
