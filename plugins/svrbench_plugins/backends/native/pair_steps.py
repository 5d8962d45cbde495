"""Sequential minimal optimisation on a block of rows whose matrix is in memory, in float32.

A step raises one coefficient and lowers another, to their minimum or to the next breakpoint. Row
k gains `up[k]` for each unit that it rises, and loses `down[k]` for each unit that it falls. The
two differ by twice the tube at zero, and one is infinite at a bound. The block is solved when
max(up) ≤ min(down), and the excess is its violation.

Slopes are held relative to the intercept, so their rounding shrinks with the violation, and the
caller refreshes them in float64. float32 therefore limits one call's progress, not the answer. For
the same reason, a row at zero holds its slope as seen from one side, the nearer edge of its tube.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from svrbench import Array, compiled

Single: TypeAlias = NDArray[np.float32]

MOST_ROWS = 2**14  # an index must fit in the low bits of a key

BETA, TUBE, LOWER, UPPER = range(4)  # the rows of `limits`
FIELDS = 5  # the rows of `state`, in which UP and DOWN are offsets from SLOPE:
SLOPE, UP, DOWN, SIDE, DIAGONAL = range(FIELDS)
_NONE = np.float32(-np.inf)
_FLAT, _TINY = np.float32(5e-7), np.float32(1e-25)  # below this share of K, curvature is rounding


@compiled(inline=True)
def offsets(
    beta: float, side: float, tube: float, lower: float, upper: float
) -> tuple[float, float]:
    """What `up` and `down` add to a slope that holds −tube · `side`, which is sign(β) off zero."""
    kink = tube if beta == 0 else 0.0
    return (
        kink * (side - 1) if beta < upper else -np.inf,
        kink * (side + 1) if beta > lower else np.inf,
    )


@compiled(inline=True)
def _key(value: np.float32, index: int) -> np.int32:
    """An integer that sorts as `value` does, with `index` in its low bits.

    A maximum over these vectorises, where a loop that tracks the best index does not.
    """
    bits = np.float32(value).view(np.int32)
    ordered = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    return np.int32((ordered & -MOST_ROWS) | index)


@compiled(inline=True)
def shift_slopes(matrix: Single, state: Single, i: int, j: int, step: np.float32) -> int:
    """Apply a step from j to i, and return the row that then gains most from rising."""
    best = np.int32(-(2**31))
    for k in range(state.shape[1]):
        slope = state[SLOPE, k] - step * (matrix[i, k] - matrix[j, k])
        state[SLOPE, k] = slope
        best = max(best, _key(slope + state[UP, k], k))
    return int(best & (MOST_ROWS - 1))


@compiled(inline=True)
def _partner(matrix: Single, state: Single, i: int, flat: np.float32) -> tuple[int, float]:
    """The row whose step with i gains most, to second order; and the violation."""
    up, own = state[SLOPE, i] + state[UP, i], state[DIAGONAL, i]
    best = widest = np.int32(0)
    for k in range(state.shape[1]):
        rate = up - (state[SLOPE, k] + state[DOWN, k])
        curvature = own + state[DIAGONAL, k] - np.float32(2) * matrix[i, k]
        gain = rate * abs(rate) / (curvature if curvature > flat else flat)
        # Negative floats are negative integers too, so neither maximum needs `_key`'s care.
        best = max(best, np.int32((np.float32(gain).view(np.int32) & -MOST_ROWS) | k))
        widest = max(widest, np.float32(rate).view(np.int32))
    return int(best & (MOST_ROWS - 1)), float(np.int32(widest).view(np.float32))


@compiled(inline=True)
def nearest_free(matrix: Single, state: Single, i: int) -> int:
    """The free row whose step with i has the least curvature, or −1 if no row is free."""
    best = np.int32(-(2**31))
    for k in range(state.shape[1]):
        nearness = np.float32(2) * matrix[i, k] - state[DIAGONAL, k]
        best = max(best, _key(nearness if state[UP, k] == state[DOWN, k] else _NONE, k))
    j = int(best & (MOST_ROWS - 1))
    return j if state[UP, j] == state[DOWN, j] else -1


@compiled(inline=True)
def breakpoints(limits: Array, k: int) -> tuple[float, float]:
    """How far row k can fall and rise before its slope jumps."""
    beta, kinked = limits[BETA, k], limits[TUBE, k] > 0
    floor = 0.0 if beta > 0 and kinked else limits[LOWER, k]
    return floor, 0.0 if beta < 0 and kinked else limits[UPPER, k]


@compiled(inline=True)
def move(state: Single, limits: Array, k: int, beta: float) -> None:
    """Give row k a new coefficient. What that does to the slopes through K is left to do."""
    tube, side = limits[TUBE, k], state[SIDE, k] if beta == 0 else np.sign(beta)
    state[SLOPE, k] -= tube * (side - state[SIDE, k])
    state[UP, k], state[DOWN, k] = offsets(beta, side, tube, limits[LOWER, k], limits[UPPER, k])
    state[SIDE, k], limits[BETA, k] = side, beta


@compiled()
def take_steps(matrix: Single, state: Single, limits: Array, target: float, most: int) -> int:
    """Step until the violation is at most `target`, or `most` times. Return the steps taken."""
    i = shift_slopes(matrix, state, 0, 0, np.float32(0))
    for taken in range(most):
        if i >= limits.shape[1]:  # a padding row, which only an overflow can pick
            return taken
        flat = _FLAT * state[DIAGONAL, i] + _TINY
        j, violation = _partner(matrix, state, i, flat)
        if violation <= target or j >= limits.shape[1]:
            return taken
        rate = state[SLOPE, i] + state[UP, i] - (state[SLOPE, j] + state[DOWN, j])
        curvature = state[DIAGONAL, i] + state[DIAGONAL, j] - np.float32(2) * matrix[i, j]
        high, low = limits[BETA, i], limits[BETA, j]
        ceiling, floor = breakpoints(limits, i)[1], breakpoints(limits, j)[0]
        step = min(rate / max(curvature, flat), ceiling - high, low - floor)
        move(state, limits, i, ceiling if step == ceiling - high else high + step)
        move(state, limits, j, floor if step == low - floor else low - step)
        i = shift_slopes(matrix, state, i, j, np.float32(step))
    return most
