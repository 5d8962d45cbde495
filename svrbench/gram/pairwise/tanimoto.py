"""Kernels of the Tanimoto similarity, aᵀb / (aᵀa + bᵀb − aᵀb), which is 1 for two rows of zeros.

On rows of 0 and 1 it is the Jaccard index. It is positive semi-definite on all real rows: with
s = aᵀa + bᵀb it is the sum over k ≥ 1 of (aᵀb / s)ᵏ, and 1 / s is itself a definite kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba.core import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from svrbench.arrays import Array, Index, Rows, dense
from svrbench.compiling.compiled import compiled, plain
from svrbench.gram.pairwise.blocks import Pairwise
from svrbench.gram.pairwise.layout import LaidOut, Layout
from svrbench.gram.pairwise.profile import Profile, square_norms
from svrbench.gram.pairwise.proof import proves_definite
from svrbench.gram.pairwise.sparse import nonzeros
from svrbench.gram.pairwise.trace import trace

Words = NDArray[np.uint64]

_MOST_FILLED = 0.1  # above this share of non-zeros, counts are compared faster as dense rows
_MOST_BITS_PER_NONZERO = 256  # emptier rows of bits are compared faster as sparse rows
_TILE = 128  # rows whose words stay in the first-level cache
_FEATURE_TIME = 0.002  # ns


@dataclass(frozen=True, eq=False)
class _Sized(LaidOut):
    """Rows with their squared `norms`. `values` is dense, sparse, or bits packed into words."""

    values: Rows
    norms: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    def __getitem__(self, rows: slice | Index) -> Self:
        return type(self)(self.values[rows], self.norms[rows])


class Tanimoto(Pairwise):
    """k(a, b) = profile(the Tanimoto similarity of a and b)."""

    cost = 2.0

    def __init__(self, profile: Callable[[Any], Any], name: str) -> None:
        super().__init__(self._block, name)
        self._profile, self._dot = profile, Profile("dot", lambda dots: dots, name)
        if (program := trace(profile)) is not None:
            self.is_proved_definite = proves_definite(program, of_distance=False)

    @property
    def layout(self) -> Layout:
        return _sized

    def diagonal(self, a: Rows) -> Array:
        with np.errstate(all="ignore"):
            return self._finite(np.asarray(self._profile(np.ones(a.shape[0])), np.float64))

    def entry_time(self, a: Rows) -> float:
        return float(self.cost + _FEATURE_TIME * a.shape[1])

    def _block(self, a: _Sized, b: _Sized) -> Any:
        if a.values.dtype == np.uint64:
            values = np.empty((a.shape[0], b.shape[0]))
            _count_shared(plain(a.values, np.uint64), plain(b.values, np.uint64), values)
        else:
            values = self._dot.measure(a.values, b.values)
        _to_similarity(values, plain(a.norms, float), plain(b.norms, float))
        return self._profile(values)


def _sized(a: Rows, b: Rows) -> tuple[_Sized, _Sized]:
    """Both sets of rows in the one form in which their dot products take the least time."""
    sides = [a] if a is b else [a, b]
    rows, features = sum(x.shape[0] for x in sides), a.shape[1]
    are_dense = [isinstance(x, np.ndarray) for x in sides]
    if all(are_dense) or rows * features <= _MOST_BITS_PER_NONZERO * sum(map(_filled, sides)):
        packed = [bits for x in sides if (bits := _as_bits(x)) is not None]
        if len(packed) == len(sides):
            return packed[0], packed[-1]
    is_sparse = sum(map(_filled, sides)) <= _MOST_FILLED * rows * features
    values = [csr_matrix(nonzeros(x), x.shape) if is_sparse else dense(x) for x in sides]
    sized = [_Sized(x, square_norms(x)) for x in values]
    return sized[0], sized[-1]


def _filled(x: Rows) -> int:
    return int(np.count_nonzero(x) if isinstance(x, np.ndarray) else x.nnz)


def _as_bits(x: Rows) -> _Sized | None:
    """The rows with 64 features in each word, or None if any value is neither 0 nor 1."""
    words, norms = np.zeros((x.shape[0], -(-x.shape[1] // 64)), np.uint64), np.zeros(x.shape[0])
    if isinstance(x, np.ndarray):
        is_binary = _pack_dense(plain(x, float), words, norms)
    else:
        is_binary = _pack_sparse(*nonzeros(x), words, norms)
    return _Sized(words, norms) if is_binary else None


def _typed_popcount(_context: Any, word: Any) -> Any:
    """The number of bits that are set in a word, which is one instruction."""
    return types.uint64(word), lambda _context, builder, _signature, values: builder.ctpop(*values)


_popcount = intrinsic(_typed_popcount)


@compiled()
def _pack_dense(x: Array, words: Words, norms: Array) -> bool:
    for i in range(len(x)):
        is_binary = True
        for k in range(words.shape[1]):
            word = np.uint64(0)
            for bit in range(min(64, x.shape[1] - 64 * k)):
                value = x[i, np.uint64(64 * k + bit)]
                word |= np.uint64(value == 1) << np.uint64(bit)
                is_binary &= (value == 1) | (value == 0)
            words[i, k] = word
            norms[i] += _popcount(word)
        if not is_binary:
            return False
    return True


@compiled()
def _pack_sparse(values: Array, features: Index, starts: Index, words: Words, norms: Array) -> bool:
    for i in range(len(words)):
        for p in range(starts[i], starts[i + 1]):
            if values[p] == 1:
                words[i, features[p] // 64] |= np.uint64(1) << np.uint64(features[p] % 64)
                norms[i] += 1
            elif values[p] != 0:
                return False
    return True


@compiled()
def _count_shared(a: Words, b: Words, out: Array) -> None:
    """Set `out[i, j]` to the number of bits that a[i] and b[j] both have."""
    depth = -(-a.shape[1] // 4) * 4  # four words at a time, with zeros after the last
    own, tile = np.zeros(depth, np.uint64), np.zeros((depth, _TILE), np.uint64)
    counts = np.empty(_TILE, np.uint64)
    for start in range(0, len(b), _TILE):
        width = min(_TILE, len(b) - start)
        for j in range(width):
            for k in range(b.shape[1]):
                tile[k, j] = b[start + j, k]
        for i in range(len(a)):
            for k in range(a.shape[1]):
                own[k] = a[i, k]
            for j in range(width):
                counts[j] = 0
            for k in range(0, depth, 4):
                p, q, r, s = own[k], own[k + 1], own[k + 2], own[k + 3]
                for j in range(width):
                    counts[j] += (_popcount(p & tile[k, j]) + _popcount(q & tile[k + 1, j])) + (
                        _popcount(r & tile[k + 2, j]) + _popcount(s & tile[k + 3, j])
                    )
            for j in range(width):
                out[i, np.uint64(start + j)] = counts[j]


@compiled()
def _to_similarity(dots: Array, a_norms: Array, b_norms: Array) -> None:
    for i in range(len(dots)):
        for j in range(dots.shape[1]):
            union = a_norms[i] + b_norms[j] - dots[i, j]
            dots[i, j] = dots[i, j] / union if union != 0 else 1.0
