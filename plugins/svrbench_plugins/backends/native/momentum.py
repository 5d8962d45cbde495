"""Pair steps in rounds, with Nesterov's momentum between them.

Pair steps soon mend what is rough in β, and then creep along the directions in which K is nearly
flat. Those directions add up from round to round, so each round is followed by a leap that repeats
most of its move. The leap needs no product with K: the slopes have already told how they respond.
"""

import numpy as np

from svrbench import Array, compiled
from svrbench_plugins.backends.native.pair_steps import (
    BETA,
    DOWN,
    FIELDS,
    SIDE,
    SLOPE,
    TUBE,
    UP,
    Single,
    breakpoints,
    move,
    nearest_free,
    shift_slopes,
    take_steps,
)

_ROUND = 0.25  # steps in a round, for each free row
_SHORTEST_ROUND = 64
_UNSETTLED = 0.3  # no leap follows a round with this many rows at a new breakpoint for each step


@compiled()
def glide(matrix: Single, state: Single, limits: Array, target: float, most: int) -> int:
    """`take_steps`, in fewer steps. A leap and its round are undone unless together they gain."""
    beta = limits[BETA]
    earlier_state, earlier_beta = state.copy(), beta.copy()
    moves, responses = np.empty(len(beta)), np.empty(len(beta), np.float32)
    taken = leaps = free = 0
    while taken < most:
        length = max(int(_ROUND * free), _SHORTEST_ROUND)
        steps = take_steps(matrix, state, limits, target, min(length, most - taken))
        taken += steps
        gain, free, stopped = _compare(state, limits, earlier_state, earlier_beta, moves, responses)
        if gain > 0 or not leaps:
            if steps < length or taken == most:
                break
            _copy(state, beta, earlier_state, earlier_beta)
            # An easy block ends within two rounds, and gains nothing from a leap.
            leaps = leaps + 1 if taken > 2 * length and stopped < _UNSETTLED * steps else 0
            if not leaps or _leap(matrix, state, limits, moves, responses, leaps / (leaps + 1)):
                continue
        _copy(earlier_state, earlier_beta, state, beta)
        leaps = 0
    return taken


@compiled(inline=True)
def _copy(state: Single, beta: Array, to_state: Single, to_beta: Array) -> None:
    for field in range(FIELDS):
        for k in range(state.shape[1]):
            to_state[field, k] = state[field, k]
    for k in range(len(beta)):
        to_beta[k] = beta[k]


@compiled(reorder=True)
def _compare(
    state: Single, limits: Array, old_state: Single, old: Array, moves: Array, responses: Single
) -> tuple[float, int, int]:
    """Fill in the moves since `old`, and −K times them.

    Return their gain, the count of free rows, and that of rows which moved to a breakpoint.
    """
    gain, free, stopped = 0.0, 0, 0
    for k in range(len(old)):
        jump = limits[TUBE, k] * (state[SIDE, k] - old_state[SIDE, k])
        moves[k] = limits[BETA, k] - old[k]
        responses[k] = state[SLOPE, k] - old_state[SLOPE, k] + jump
        gain += moves[k] * (state[SLOPE, k] - responses[k] / 2) - jump * old[k]
        free += state[UP, k] == state[DOWN, k]
        stopped += (state[UP, k] != state[DOWN, k]) & (moves[k] != 0)
    return gain, free, stopped


@compiled(inline=True)
def _leap(
    matrix: Single, state: Single, limits: Array, moves: Array, responses: Single, share: float
) -> bool:
    """Repeat a `share` of the `moves`. False if the free rows have no room for that.

    A row stops at a breakpoint, and the nearest free rows, which do much the same to the fit, take
    the rest of its move.
    """
    for k in range(len(moves)):
        state[SLOPE, k] += np.float32(share) * responses[k]
    for k in range(len(moves)):
        moves[k] *= share
        if state[UP, k] == state[DOWN, k]:
            moves[k] = _advance(state, limits, k, moves[k])
    for k in range(len(moves)):
        while moves[k] != 0:
            j = nearest_free(matrix, state, k)
            if j < 0:
                return False
            rest = _advance(state, limits, j, moves[k])
            shift_slopes(matrix, state, j, k, np.float32(moves[k] - rest))
            moves[k] = rest
    return True


@compiled(inline=True)
def _advance(state: Single, limits: Array, k: int, distance: float) -> float:
    """Move a free row, at most to a breakpoint. Return the distance that is left."""
    floor, ceiling = breakpoints(limits, k)
    wanted = limits[BETA, k] + distance
    if not (wanted <= floor or wanted >= ceiling):
        move(state, limits, k, wanted)
        return 0.0
    move(state, limits, k, floor if wanted <= floor else ceiling)
    return float(wanted - limits[BETA, k])
