"""The compiled loop for a whole Gram matrix, which computes each pair of rows once.

The upper triangle is cut into bands of columns. A band's rows of `x` are packed once and stay in
the second-level cache, while the rows above pass by.

On many features, a squared distance is taken as ‖a‖² + ‖b‖² − 2 a·b, with one operation for each
feature where differences take two. That sum cancels for rows that are close against their norms,
so those pairs are measured again from their differences.
"""

from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.compiling.compiled import compiled
from svrbench.gram.pairwise.fused import WIDTH, aligned, apply_step, pack
from svrbench.gram.pairwise.measure import DOT, PATCH_BYTES, SQUARES, measure_patch

TILE_ROWS = 6  # the most whose sums fit in the vector registers
_LANES = PATCH_BYTES // 8
_MIRRORED_ROWS = 8 * TILE_ROWS  # the lower triangle is written in runs of this length
_BAND_BYTES = 2**19
_MANY_FEATURES = 32
_CLOSE = 0.5  # of ‖a‖² + ‖b‖²: in a smaller squared distance, more than one bit has cancelled
_FEW_CLOSE = 1 / 16  # of a tile: more close pairs than this are not worth measuring one by one
_TILES_BY_DIFFERENCES = 32  # after a tile with too many, this many do not try dot products


def band_width(features: int) -> int:
    """Return the number of columns in a band."""
    return min(max(_BAND_BYTES // (PATCH_BYTES * max(features, 1)), 1) * _LANES, WIDTH)


def usable_norms(measure: int, x: Array) -> Array:
    """Return the rows' squared norms, or nothing if distances are not to come from dot products."""
    if measure != SQUARES or x.shape[1] < _MANY_FEATURES:
        return np.empty(0)
    norms: Array = _square_norms(x)
    return norms if norms.max() < 1e300 else np.empty(0)


@compiled()
def fill_band(
    measure: int, program: Array, x: Array, norms: Array, start: int, stop: int, out: Array
) -> bool:
    """Fill `out[:stop, start:stop]` and its mirror image. Return whether all values are finite.

    `stop` must be at least TILE_ROWS, and at most WIDTH more than `start`.
    """
    count, features = stop - start, x.shape[1]
    patches, size = -(-count // _LANES), TILE_ROWS * WIDTH
    right = aligned(patches * features * _LANES, program).reshape(patches, features, _LANES)
    width = pack(x, start, count, np.zeros(features), right)
    registers = aligned((len(program) + 1) * size, program).reshape(-1, size)
    result, mirror = registers[len(program)], np.empty((count, _MIRRORED_ROWS))
    finite, waiting = True, 0
    for top in range(0, stop, _MIRRORED_ROWS):
        bottom = min(top + _MIRRORED_ROWS, stop)
        first = min(top, bottom - TILE_ROWS)
        for next_row in range(first, bottom, TILE_ROWS):
            i = min(next_row, bottom - TILE_ROWS)  # the last tile overlaps the one before
            if len(norms) and not waiting:
                _measure_tile(DOT, x, i, right, registers)
                if not _to_distances(x, norms, i, start, count, width, registers[0]):
                    waiting = _TILES_BY_DIFFERENCES
            if waiting or not len(norms):
                _measure_tile(measure, x, i, right, registers)
                waiting = max(waiting - 1, 0)
            for step in range(len(program)):
                apply_step(program, step, TILE_ROWS * width, registers)
            for row in range(TILE_ROWS):
                for column in range(count):
                    value = result[np.uint64(row * width + column)]
                    out[np.uint64(i + row), np.uint64(start + column)] = value
                    finite &= value - value == 0
            for column in range(count):
                for row in range(TILE_ROWS):
                    value = result[np.uint64(row * width + column)]
                    mirror[column, np.uint64(i - first + row)] = value
        for column in range(count):
            for row in range(bottom - first):
                out[np.uint64(start + column), np.uint64(first + row)] = mirror[column, row]
    for i in range(start, stop):  # these pairs were computed twice, perhaps in different ways
        for j in range(start, i):
            out[j, i] = out[i, j]
    return finite


@compiled()
def _measure_tile(measure: int, x: Array, i: int, right: Any, registers: Any) -> None:
    """Measure TILE_ROWS rows from `i` on against a packed band, into the first register."""
    width = len(right) * _LANES
    for patch in range(len(right)):
        measure_patch(measure, TILE_ROWS, x, i, right, patch, registers, width, x.shape[1])


@compiled(inline=True)
def _to_distances(
    x: Array, norms: Array, i: int, start: int, count: int, width: int, tile: Array
) -> bool:
    """Turn a tile of dot products into squared distances. False if too many pairs are close."""
    close = 0
    for row in range(TILE_ROWS):
        own = norms[i + row]
        for column in range(count):
            place, both = np.uint64(row * width + column), own + norms[np.uint64(start + column)]
            squares = both - 2 * tile[place]
            tile[place] = squares if squares >= _CLOSE * both else -1.0
            close += squares < _CLOSE * both
    if close > _FEW_CLOSE * TILE_ROWS * count:
        return False
    for row in range(TILE_ROWS if close else 0):
        for column in range(count):
            if tile[row * width + column] < 0:
                tile[row * width + column] = _square_distance(x, i + row, start + column)
    return True


@compiled(reorder=True)
def _square_distance(x: Array, i: int, j: int) -> float:
    total = 0.0
    for k in range(x.shape[1]):
        total += (x[i, k] - x[j, k]) ** 2
    return total


@compiled(reorder=True)
def _square_norms(x: Array) -> Array:
    norms = np.empty(len(x))
    for i in range(len(x)):
        total = 0.0
        for k in range(x.shape[1]):
            total += x[i, k] ** 2
        norms[i] = total
    return norms
