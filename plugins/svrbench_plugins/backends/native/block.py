"""Solve one working set in memory, with the other rows held fixed."""

import math

import numpy as np

from svrbench import Array, Gram, Index, compiled
from svrbench_plugins.backends.native.effort import Effort
from svrbench_plugins.backends.native.momentum import glide
from svrbench_plugins.backends.native.pair_steps import (
    BETA,
    DIAGONAL,
    DOWN,
    FIELDS,
    LOWER,
    MOST_ROWS,
    SIDE,
    SLOPE,
    TUBE,
    UP,
    UPPER,
    Single,
    offsets,
)
from svrbench_plugins.backends.native.point import Point

_LANES = 64  # rows are padded to a multiple of this, so that no loop ends in scalar steps
_COMPACT = 0.7  # a compact copy is made if it holds at most this share of the rows
_PHASE_GAIN = 0.25  # a phase ends when the violation has fallen to this share
_PHASE_STEPS = 20  # or after this many steps for each row
_STEP_TIME, _STEP_TIME_PER_ROW = 50.0, 0.17  # nanoseconds
_MOST_GAIN = 1e-3  # what float32 can be trusted with before the slopes are refreshed
_STRIP = 256
_SCATTERED = 0.05  # up to this share of a row's entries are faster to change one by one


class Block:
    """The memory for working sets, and the care with which their matrices are computed.

    Attributes
    ----------
    capacity
        The most rows in a working set.
    """

    def __init__(self, gram: Gram, megabytes: float) -> None:
        affordable = math.isqrt(int(megabytes * 2**20 / 4 / (1 + _COMPACT**2))) - _LANES
        self.capacity = min(len(gram), max(affordable, _LANES), MOST_ROWS)
        sizes = [_floats(self.capacity), _floats(int(_COMPACT * self.capacity))]
        memory = np.empty(sum(sizes) + 16, np.float32)  # pages cost nothing until they are used
        start = -memory.ctypes.data % 64 // 4  # a vector load across two cache lines costs double
        self._memory, self._spare = memory[start : start + sizes[0]], memory[start + sizes[0] :]
        self._held: Gram | None = None
        self._scale = 1.0
        self._coupling: Single | None = None
        self._careful = not 1e-12 < gram.diagonal().max() < 1e12
        self._damping = 0.0

    def holds(self, gram: Gram) -> bool:
        """Whether all of `gram` is in memory."""
        return self._held is gram

    def take_more_care(self) -> bool:
        """After a step that rounding spoilt, use float64, then damp. False if nothing is left."""
        self._held = None
        if self._careful:
            self._damping = max(10 * self._damping, 1e-6)
        self._careful = True
        return self._damping < 1e-2

    def solve(
        self,
        gram: Gram,
        point: Point,
        rows: Index,
        target: float,
        effort: Effort,
        coupling: Array | None = None,
    ) -> Array:
        """New coefficients for `rows`, with their violation brought towards `target`.

        A `coupling` c, with one entry for each of the rows, adds c cᵀ to their matrix.
        """
        matrix, state = _lay_out(self._memory, len(rows))
        if not self.holds(gram):
            self._fill(gram, rows, point.ridge[rows], matrix)
            effort.time += matrix.size * gram.entry_time / 4
            self._coupling = None
        if coupling is not None or self._coupling is not None:
            self._couple(matrix, coupling)
        # Powers of two, so that a coefficient at its bound comes back exactly there.
        slope_unit = _power_of_two(point.violation)
        beta_unit = slope_unit / self._scale
        limits = _load(
            matrix,
            state,
            rows,
            point.slope,
            point.beta,
            point.limits,
            point.middle,
            slope_unit,
            beta_unit,
        )
        target = max(target, _MOST_GAIN * point.violation) / slope_unit
        steps, time = _descend(matrix, state, limits, self._spare, target, *effort.allowance())
        effort.steps += steps
        effort.time += time
        return np.asarray(limits[BETA] * beta_unit)

    def _couple(self, matrix: Single, coupling: Array | None) -> None:
        """Put this coupling in `matrix`, in place of any that it holds."""
        none = np.zeros(len(matrix), np.float32)
        old = none if self._coupling is None else self._coupling
        new = none if coupling is None else (coupling / math.sqrt(self._scale)).astype(np.float32)
        _recouple(matrix, old, new)
        self._coupling = new

    def _fill(self, gram: Gram, rows: Index, ridge: Array, matrix: Single) -> None:
        columns = np.concatenate([rows, np.full(matrix.shape[1] - len(rows), rows[0])])
        if self._careful:
            # Measuring from the first row changes nothing while Σβ is fixed, and saves digits.
            first = gram.block(rows[:1], columns)[0]
            largest = np.abs(gram.take(rows).diagonal() - 2 * first[: len(rows)] + first[0]).max()
            self._scale = _power_of_two(largest + np.median(ridge))
            for start in range(0, len(rows), _STRIP):
                strip = gram.block(rows[start : start + _STRIP], columns) - first
                matrix[start : start + _STRIP] = (strip - strip[:, :1]) / self._scale
        else:
            gram.block(rows, columns, out=matrix)
        diagonal = matrix.reshape(-1)[:: matrix.shape[1] + 1]
        diagonal += np.minimum(ridge / self._scale, 1e30) + self._damping * diagonal
        self._held = gram if len(rows) == len(gram) else None


def _power_of_two(value: float) -> float:
    return math.ldexp(1.0, math.frexp(value)[1])


def _floats(size: int) -> int:
    return (size + FIELDS) * (-(-size // _LANES) * _LANES)


@compiled()
def _recouple(matrix: Single, old: Single, new: Single) -> None:
    """Replace the term old oldᵀ of `matrix` by new newᵀ, in the rows and columns that change."""
    changed = np.flatnonzero(old != new)
    for a in range(len(new)):
        was, now = old[a], new[a]
        if was != now or len(changed) > _SCATTERED * len(new):
            for b in range(len(new)):
                matrix[a, b] += now * new[b] - was * old[b]
        else:
            for k in changed:
                matrix[a, k] += now * (new[k] - old[k])


@compiled()
def _lay_out(memory: Single, size: int) -> tuple[Single, Single]:
    """A matrix and a state in `memory`, the state padded with rows that never move."""
    width = -(-size // _LANES) * _LANES
    both = memory[: (size + FIELDS) * width].reshape(size + FIELDS, width)
    state = both[size:]
    for k in range(size, width):
        state[SLOPE, k] = state[SIDE, k] = state[DIAGONAL, k] = 0
        state[UP, k], state[DOWN, k] = -np.inf, np.inf
    return both[:size], state


@compiled()
def _load(
    matrix: Single,
    state: Single,
    rows: Index,
    slope: Array,
    beta: Array,
    bounds: Array,
    middle: float,
    slope_unit: float,
    beta_unit: float,
) -> Array:
    """Fill in the state of `rows`, and return their limits, all in the given units."""
    limits = np.empty((4, len(rows)))
    for a in range(len(rows)):
        k = rows[a]
        limits[BETA, a], limits[TUBE, a] = beta[k] / beta_unit, bounds[0, k] / slope_unit
        limits[LOWER, a], limits[UPPER, a] = bounds[1, k] / beta_unit, bounds[2, k] / beta_unit
        side = np.sign(slope[k] - middle if beta[k] == 0 else beta[k])
        state[SLOPE, a] = (slope[k] - middle - (beta[k] == 0) * side * bounds[0, k]) / slope_unit
        state[UP, a], state[DOWN, a] = offsets(
            beta[k], side, limits[TUBE, a], bounds[1, k], bounds[2, k]
        )
        state[SIDE, a], state[DIAGONAL, a] = side, matrix[a, a]
    return limits


@compiled()
def _descend(
    matrix: Single,
    state: Single,
    limits: Array,
    spare: Single,
    target: float,
    most_steps: int,
    most_time: float,
) -> tuple[int, float]:
    """Take pair steps in phases, and return their number and their time.

    Most rows soon settle at zero or at a bound, so a phase may step on a compact copy of the rest.
    """
    size = limits.shape[1]
    rows = np.empty(size, np.intp)
    steps, time = 0, 0.0
    while time < most_time:
        violation, count = _unsettled(state, rows)
        if not violation > target:
            break
        if count > _COMPACT * size or steps < size:  # a copy would not pay yet
            count = size
        step_time = _STEP_TIME + _STEP_TIME_PER_ROW * count
        most = min(_PHASE_STEPS * count, most_steps - steps, int(most_time / step_time) + 1)
        goal = max(target, _PHASE_GAIN * violation)
        if count == size:
            taken = glide(matrix, state, limits, goal, most)
        else:
            taken = _step_on_copy(rows[:count], matrix, state, limits, spare, goal, most)
        if taken == 0:
            break
        steps += taken
        time += taken * step_time
    return steps, time


@compiled()
def _unsettled(state: Single, rows: Index) -> tuple[float, int]:
    """Centre the slopes, list the rows that are in a violating pair, and count them."""
    top, bottom = -np.inf, np.inf
    for k in range(len(rows)):
        top = max(top, state[SLOPE, k] + state[UP, k])
        bottom = min(bottom, state[SLOPE, k] + state[DOWN, k])
    count = 0
    for k in range(len(rows)):
        rows[count] = k
        count += state[SLOPE, k] + state[UP, k] >= bottom or state[SLOPE, k] + state[DOWN, k] <= top
        state[SLOPE, k] -= (top + bottom) / 2
    return top - bottom, count


@compiled()
def _step_on_copy(
    rows: Index,
    matrix: Single,
    state: Single,
    limits: Array,
    spare: Single,
    target: float,
    most: int,
) -> int:
    """`glide` on some of the rows, with the others' slopes brought up to date at the end."""
    count = len(rows)
    part, part_state = _lay_out(spare, count)
    part_limits = np.empty((4, count))
    for a in range(count):
        row = np.uint64(rows[a])
        for field in range(FIELDS):
            part_state[field, a] = state[field, row]
        for field in range(len(limits)):
            part_limits[field, a] = limits[field, row]
        for b in range(count):
            part[a, b] = matrix[row, np.uint64(rows[b])]
        for b in range(count, part.shape[1]):
            part[a, b] = 0
    taken = glide(part, part_state, part_limits, target, most)
    for a in range(count):
        row = np.uint64(rows[a])
        change = np.float32(part_limits[BETA, a] - limits[BETA, row])
        if change != 0:
            for k in range(state.shape[1]):
                state[SLOPE, k] -= change * matrix[row, k]
    for a in range(count):
        limits[BETA, rows[a]] = part_limits[BETA, a]
        for field in range(FIELDS):
            state[field, rows[a]] = part_state[field, a]
    return taken
