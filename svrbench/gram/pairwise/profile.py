"""Kernels that are an elementwise function of a distance or a dot product."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from svrbench.arrays import Array, Rows
from svrbench.compiling.compiled import in_parallel, plain
from svrbench.errors import unknown
from svrbench.gram.pairwise import fused, symmetric
from svrbench.gram.pairwise.blocks import FeatureMap, Pairwise
from svrbench.gram.pairwise.bundles import Bundled, bundled
from svrbench.gram.pairwise.layout import Layout
from svrbench.gram.pairwise.measure import ABSOLUTE, DOT, SQUARES
from svrbench.gram.pairwise.proof import proves_definite
from svrbench.gram.pairwise.sparse import sparse_measure
from svrbench.gram.pairwise.trace import trace

Metric = Literal["dot", "sqeuclidean", "euclidean", "manhattan", "tanimoto"]

_MEASURES = {"dot": DOT, "sqeuclidean": SQUARES, "euclidean": SQUARES, "manhattan": ABSOLUTE}
_NO_STEPS = np.empty((0, 7))


class Profile(Pairwise):
    """k(a, b) = profile(metric(a, b)).

    On dense or bundled rows, a profile that `trace` can record runs in the fused loop. Any other
    runs in NumPy, on blocks of distances.
    """

    takes_bundles = True

    def __init__(self, metric: Metric, profile: Callable[[Any], Any], name: str) -> None:
        if metric not in _MEASURES:
            raise unknown(f"metric of {name}", str(metric), get_args(Metric))
        super().__init__(self._block, name)
        self._profile: Callable[[Any], Any] = profile
        if metric == "euclidean":
            self._profile = lambda squares: profile(np.sqrt(squares))
        self._measure = _MEASURES[metric]
        self._program: Any = trace(self._profile)
        if self._program is not None:
            self.cost = 0.15 + 0.15 * len(self._program)
            self.is_proved_definite = proves_definite(self._program, of_distance=metric != "dot")

    @property
    def sums_squares(self) -> bool:
        """Whether `measure` adds up squared differences."""
        return self._measure == SQUARES

    def _square(self, x: Rows) -> Array:
        n = x.shape[0]
        if self._program is None or not isinstance(x, np.ndarray) or n < symmetric.TILE_ROWS:
            return super()._square(x)
        rows, out = plain(x, float), np.empty((n, n))
        norms, width = symmetric.usable_norms(self._measure, rows), symmetric.band_width(x.shape[1])

        def fill(start: int) -> None:
            stop = min(start + width, n)
            if not symmetric.fill_band(self._measure, self._program, rows, norms, start, stop, out):
                self._finite(out[:stop, start:stop])

        in_parallel(
            fill, range(0, n, width)[::-1]
        )  # the longest first, so that threads end together
        return out

    def diagonal(self, a: Rows) -> Array:
        own = square_norms(a) if self._measure == DOT else np.zeros(a.shape[0])
        with np.errstate(all="ignore"):
            return self._finite(np.asarray(self._profile(own), np.float64))

    def entry_time(self, a: Rows) -> float:
        return super().entry_time(a) + (0 if _dense(a, a) else Pairwise.cost)

    def measure(self, a: Rows, b: Rows, out: Array | None = None) -> Array:
        """The dot products, squared Euclidean distances or Manhattan distances of all pairs.

        For dense rows, they may be put in the contiguous `out`.
        """
        if _dense(a, b):
            out = np.empty((a.shape[0], b.shape[0])) if out is None else out
            fused.fill_matrix(self._measure, _NO_STEPS, *_operands(a, b), out)
            return out
        return sparse_measure(self._measure, a, b)

    def of_measure(
        self, values: Array, shift: float = 0.0, out: Array | None = None, *, lower: bool = False
    ) -> Array:
        """The kernel's values where `measure` gives `values + shift`, in `out` if it is given.

        With `lower`, only the lower triangle is sure to be filled.
        """
        out = np.empty(values.shape) if out is None else out
        if self._program is None:
            with np.errstate(all="ignore"):
                out[:] = self._profile(values + shift)
        else:
            fused.apply_program(self._program, plain(values, float), shift, lower, out)
        return out

    def _strips(self, a: Rows, b: Rows) -> list[slice]:
        return self._even_strips(a, b) if self._fuses(a, b) else super()._strips(a, b)

    def _fill(self, a: Rows, b: Rows, out: NDArray[Any]) -> None:
        if not self._fuses(a, b):
            super()._fill(a, b, out)
            return
        if out.dtype == np.float64 or self._single is not None:
            program = self._program if out.dtype == np.float64 else self._single
            if fused.fill_matrix(self._measure, program, *_operands(a, b), out):
                return
        super()._fill(a, b, out)  # float32 overflowed on the way; or float64 did, and this says so

    def _add(self, a: Rows, b: Rows, v: Array, out: Array) -> None:
        if self._fuses(a, b):
            fused.add_product(self._measure, self._program, *_operands(a, b), plain(v, float), out)
        else:
            super()._add(a, b, v, out)

    def _block(self, a: Rows, b: Rows) -> Any:
        """The kernel's values, where the fused loop cannot give them."""
        values = self.measure(a, b)
        return self._profile(values) if _dense(a, b) else self.of_measure(values, out=values)

    def _fuses(self, a: Rows, b: Rows) -> bool:
        return self._program is not None and _dense(a, b)

    @cached_property
    def _single(self) -> NDArray[np.float32] | None:
        """The program in float32, unless its constants show that the data is out of that range."""
        sizes = np.abs(self._program[self._program != 0])
        return (
            self._program.astype(np.float32) if ((sizes > 1e-20) & (sizes < 1e20)).all() else None
        )


class _DotsOfFeatures(Profile):
    """A `FeatureMap` whose entries come from the fused loop, and whose features are taken once."""

    def __init__(self, kernel: FeatureMap) -> None:
        super().__init__("dot", lambda dots: dots, kernel.name)
        self._features = kernel.features

    @property
    def layout(self) -> Layout:
        return lambda a, b: bundled(self._features(a), self._features(b))

    def diagonal(self, a: Rows) -> Array:
        return super().diagonal(self._features(a))

    def _add(self, a: Rows, b: Rows, v: Array, out: Array) -> None:
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            out += np.einsum("ik,k->i", a, np.einsum("jk,j->k", b, v))
        else:
            super()._add(a, b, v, out)


def as_part(kernel: Pairwise) -> Pairwise:
    """The same kernel, in the form that is fastest inside a sum or a product."""
    return _DotsOfFeatures(kernel) if isinstance(kernel, FeatureMap) else kernel


def _dense(a: Rows, b: Rows) -> bool:
    return isinstance(a, np.ndarray | Bundled) and isinstance(b, np.ndarray | Bundled)


def _operands(a: Rows, b: Rows) -> tuple[Array, Array, int]:
    """Dense or bundled rows as the fused loop takes them, and the number of their singles."""
    if isinstance(a, Bundled):
        return plain(a.values, float), plain(b.values, float), len(a.singles)
    return plain(a, float), plain(b, float), a.shape[1]


def square_norms(a: Rows) -> Array:
    """The dot product of each row with itself."""
    squares = a * a if isinstance(a, np.ndarray) else a.multiply(a)
    return np.asarray(squares.sum(axis=1), np.float64).ravel()
