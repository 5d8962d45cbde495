"""Kernels that are an elementwise function of a distance or a dot product."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from svrbench.dual.arrays import Array, Rows
from svrbench.dual.compiled import thread_count
from svrbench.dual.pairwise import fused
from svrbench.dual.pairwise.blocks import Pairwise, slices
from svrbench.dual.pairwise.trace import trace

Metric = Literal["dot", "sqeuclidean", "euclidean", "manhattan"]

_MEASURES = {"dot": fused.DOT, "manhattan": fused.ABSOLUTE}
_NO_STEPS = np.empty((0, 7))
# In units of one feature of one pair: about 0.1 ms, which repays waking a thread, and 20 ms.
_LEAST_WORK, _MOST_WORK = 4e6, 8e8
_PROFILE_WORK = 20


class Profile(Pairwise):
    """k(a, b) = profile(metric(a, b)).

    On dense rows, a profile that `trace` can record runs in the fused loop. Any other runs in
    NumPy, on blocks of distances.
    """

    def __init__(self, metric: Metric, profile: Callable[[Any], Any], name: str) -> None:
        super().__init__(lambda a, b: self._profile(self._measure_block(a, b)), name)
        self._profile: Callable[[Any], Any] = profile
        if metric == "euclidean":
            self._profile = lambda squares: profile(np.sqrt(squares))
        self._measure = _MEASURES.get(metric, fused.SQUARES)
        self._program = trace(self._profile)

    def diagonal(self, a: Rows) -> Array:
        own = _square_norms(a) if self._measure == fused.DOT else np.zeros(a.shape[0])
        with np.errstate(all="ignore"):
            return self._finite(np.asarray(self._profile(own), np.float64))

    def _strips(self, a: Rows, b: Rows) -> list[slice]:
        if self._program is None or not _dense(a, b):
            return super()._strips(a, b)
        row_work = max(1, len(b)) * (a.shape[1] + _PROFILE_WORK)
        share = len(a) * row_work / (4 * thread_count())
        rows = min(max(share, _LEAST_WORK), _MOST_WORK) / row_work
        return slices(len(a), max(int(rows) // 32 + 1, 2) * 32)

    def _fill(self, a: Rows, b: Rows, out: NDArray[Any]) -> None:
        if self._program is None or not _dense(a, b):
            super()._fill(a, b, out)
        else:
            fused.fill_matrix(self._measure, self._program, _plain(a), _plain(b), out)

    def _add(self, a: Rows, b: Rows, v: Array, out: Array) -> None:
        if self._program is None or not _dense(a, b):
            super()._add(a, b, v, out)
        else:
            fused.add_product(self._measure, self._program, _plain(a), _plain(b), _plain(v), out)

    def _measure_block(self, a: Rows, b: Rows) -> Array:
        if _dense(a, b):
            out = np.empty((len(a), len(b)))
            fused.fill_matrix(self._measure, _NO_STEPS, _plain(a), _plain(b), out)
            return out
        from sklearn.metrics.pairwise import linear_kernel, manhattan_distances

        if self._measure == fused.ABSOLUTE:
            return np.asarray(manhattan_distances(a, b))
        dots: Array = linear_kernel(a, b)
        if self._measure == fused.DOT:
            return dots
        norms = _square_norms(a)[:, None] + _square_norms(b)
        squares = norms - 2 * dots
        # What is left of two equal rows is rounding, which a square root would magnify.
        return np.where(squares > 1e-14 * norms, squares, 0.0)


def _dense(a: Rows, b: Rows) -> bool:
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray)


def _plain(values: Array) -> Array:
    """A read-only view in C order, so that one compiled version serves every caller's arrays."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


def _square_norms(a: Rows) -> Array:
    squares = a * a if isinstance(a, np.ndarray) else a.multiply(a)
    return np.asarray(squares.sum(axis=1), np.float64).ravel()
