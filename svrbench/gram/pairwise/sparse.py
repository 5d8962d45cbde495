"""Dot products and distances between sparse rows, in time that follows their non-zeros."""

from typing import Any

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import compiled, plain
from svrbench.gram.pairwise.measure import ABSOLUTE, DOT

_CLOSE = 1e-3  # a distance below this share of a row's own size has lost digits to cancellation


def sparse_measure(measure: int, a: Rows, b: Rows) -> Array:
    """The `measure` of each pair of rows, of shape (len(a), len(b)). Either side may be dense."""
    out = np.empty((a.shape[0], b.shape[0]))
    _fill(measure, *nonzeros(a), *nonzeros(b), a.shape[1], out)
    return out


def nonzeros(rows: Rows) -> tuple[Array, Index, Index]:
    """The values, their features and each row's start. Within a row, the features rise."""
    if isinstance(rows, np.ndarray):
        values, features, starts = _compress(plain(rows, float), int(np.count_nonzero(rows)))
    else:
        matrix = rows.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        values, features, starts = matrix.data, matrix.indices, matrix.indptr
    return plain(values, float), plain(features, np.intp), plain(starts, np.intp)


@compiled()
def _compress(rows: Array, count: int) -> tuple[Array, Index, Index]:
    """`nonzeros` of an array that has `count` of them. SciPy's conversion is too slow here."""
    values, features = np.empty(count + 1), np.empty(count + 1, np.intp)
    starts, end = np.zeros(len(rows) + 1, np.intp), 0
    for i in range(len(rows)):
        for k in range(rows.shape[1]):
            values[end], features[end] = rows[i, k], k
            end += rows[i, k] != 0
        starts[i + 1] = end
    return values[:count], features[:count], starts


@compiled(inline=True)
def _size(measure: int, value: float) -> float:
    return abs(value) if measure == ABSOLUTE else value * value


@compiled()
def _fill(
    measure: int,
    a: Array,
    a_features: Index,
    a_starts: Index,
    b: Array,
    b_features: Index,
    b_starts: Index,
    width: int,
    out: Any,
) -> None:
    """Start each distance from the size of b[j], and correct it in the features that a[i] has."""
    rows, columns = out.shape
    # The values of `b`, feature by feature.
    starts = np.zeros(width + 2, np.intp)
    for p in range(b_starts[columns]):
        starts[b_features[p] + 2] += 1
    for k in range(width):
        starts[k + 2] += starts[k + 1]
    owners, values, sizes = np.empty(len(b), np.uint64), np.empty(len(b)), np.zeros(columns)
    for j in range(columns):
        for p in range(b_starts[j], b_starts[j + 1]):
            place = starts[b_features[p] + 1]
            owners[place], values[place] = j, b[p]
            starts[b_features[p] + 1] += 1
            sizes[j] += _size(measure, b[p])

    for i in range(rows):
        own, row = 0.0, out[i]
        for p in range(a_starts[i], a_starts[i + 1]):
            own += _size(measure, a[p])
        for j in range(columns):
            row[j] = 0.0 if measure == DOT else own + sizes[j]
        for p in range(a_starts[i], a_starts[i + 1]):
            first, last = starts[a_features[p]], starts[a_features[p] + 1]
            theirs, places = values[first:last], owners[first:last]
            if last - first == columns:  # every row has this feature, so the loop vectorises
                for j in range(columns):
                    row[j] += _correction(measure, a[p], theirs[j])
            else:
                for q in range(last - first):
                    row[places[q]] += _correction(measure, a[p], theirs[q])
        for j in range(0 if measure == DOT else columns):
            if row[j] < _CLOSE * (own + sizes[j]):
                left = slice(a_starts[i], a_starts[i + 1])
                right = slice(b_starts[j], b_starts[j + 1])
                row[j] = _merged(measure, a[left], a_features[left], b[right], b_features[right])


@compiled(inline=True)
def _correction(measure: int, u: float, v: float) -> float:
    """What a feature that both rows have adds to the sum of their sizes, or to their product."""
    if measure == ABSOLUTE:
        return abs(u - v) - abs(u) - abs(v)
    return u * v if measure == DOT else -2 * u * v


@compiled()
def _merged(measure: int, a: Array, a_features: Index, b: Array, b_features: Index) -> float:
    """The distance of two rows, from their differences."""
    p, q, total = 0, 0, 0.0
    while p < len(a) or q < len(b):
        in_a = q == len(b) or (p < len(a) and a_features[p] <= b_features[q])
        in_b = p == len(a) or (q < len(b) and b_features[q] <= a_features[p])
        total += _size(measure, (a[p] if in_a else 0.0) - (b[q] if in_b else 0.0))
        p, q = p + in_a, q + in_b
    return total
