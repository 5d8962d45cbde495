"""The compiled loop over pairs of rows: measure, profile and sum, one tile at a time.

A tile pairs HEIGHT rows of `a` with up to WIDTH rows of `b`, and stays in the first-level cache.
All of it is float64. Distances come from differences, so an offset in the data costs no digits.
"""

import math
from typing import Any

import numpy as np

from svrbench.dual.arrays import Array
from svrbench.dual.compiled import compiled
from svrbench.dual.pairwise.trace import ADD, EXP, MULTIPLY, SQRT

DOT, SQUARES, ABSOLUTE = range(3)
HEIGHT, WIDTH = 4, 256
_DEPTH = 4  # features in one pass over a tile
_LANES = 32  # tiles are padded to a multiple of this, so that no loop ends in scalar steps

_TAYLOR = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_EXPONENT_BIAS = 1.5 * 2**52 + 1023  # adding this rounds to an integer, held in the lowest bits


@compiled()
def fill_matrix(measure: int, program: Array, a: Array, b: Array, out: Any) -> None:
    """Set `out[i, j]` to k(a[i], b[j])."""
    left, right, registers = _workspace(program, a)
    result = registers[-1]
    for j in range(0, len(b), WIDTH):
        count = min(WIDTH, len(b) - j)
        width = _transpose(b, j, count, right)
        for i in range(0, len(a), HEIGHT):
            _tile(measure, program, left, i, right, width, registers)
            for row in range(min(HEIGHT, len(a) - i)):
                for column in range(count):
                    out[i + row, np.uint64(j + column)] = result[row * width + column]


@compiled(reorder=True)
def add_product(measure: int, program: Array, a: Array, b: Array, v: Array, out: Array) -> None:
    """Add the sum over j of k(a[i], b[j]) v[j] to `out[i]`."""
    left, right, registers = _workspace(program, a)
    result, weights = registers[-1], np.zeros(WIDTH)
    for j in range(0, len(b), WIDTH):
        count = min(WIDTH, len(b) - j)
        width = _transpose(b, j, count, right)
        for column in range(width):
            weights[column] = v[j + column] if column < count else 0.0
        for i in range(0, len(a), HEIGHT):
            _tile(measure, program, left, i, right, width, registers)
            for row in range(min(HEIGHT, len(a) - i)):
                total = 0.0
                for column in range(width):
                    total += result[np.uint64(row * width + column)] * weights[column]
                out[i + row] += total


@compiled()
def _workspace(program: Array, a: Array) -> tuple[Array, Array, Array]:
    """A copy of `a` padded with zeros to whole tiles, room for a tile of `b`, and the registers."""
    rows, features = a.shape
    depth = -(-features // _DEPTH) * _DEPTH
    left = _aligned(rows + HEIGHT, depth)
    for i in range(rows):
        for k in range(features):
            left[i, k] = a[i, k]
    return left, _aligned(depth, WIDTH), _aligned(len(program) + 1, HEIGHT * WIDTH)


@compiled()
def _aligned(rows: int, columns: int) -> Array:
    """Zeros that start on a cache line: a vector load across two lines costs double."""
    memory = np.zeros(rows * columns + 8)
    start = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[start : start + rows * columns].reshape(rows, columns)


@compiled()
def _transpose(b: Array, start: int, count: int, right: Array) -> int:
    """Lay `count` rows of `b` along the vector lanes, and return the padded width."""
    width = -(-count // _LANES) * _LANES
    for column in range(width):
        row = start + min(column, count - 1)
        for k in range(b.shape[1]):
            right[k, column] = b[row, k]
    return width


@compiled()
def _tile(
    measure: int, program: Array, left: Array, i: int, right: Array, width: int, registers: Array
) -> None:
    # Each branch inlines its own copy of the loop, with the measure as a constant.
    if measure == DOT:
        _measure(DOT, left, i, right, width, registers)
    elif measure == SQUARES:
        _measure(SQUARES, left, i, right, width, registers)
    else:
        _measure(ABSOLUTE, left, i, right, width, registers)
    for step in range(len(program)):
        _apply(program, step, HEIGHT * width, registers)


@compiled(inline=True)
def _measure(measure: int, left: Array, i: int, right: Array, width: int, out: Array) -> None:
    for j in range(HEIGHT * width):
        out[0, j] = 0.0
    for k in range(0, left.shape[1], _DEPTH):
        a0, a1 = _four(left, i, k), _four(left, i + 1, k)
        a2, a3 = _four(left, i + 2, k), _four(left, i + 3, k)
        for j in range(width):
            b = right[k, j], right[k + 1, j], right[k + 2, j], right[k + 3, j]
            j1, j2, j3 = np.uint64(j + width), np.uint64(j + 2 * width), np.uint64(j + 3 * width)
            out[0, j] = _add_terms(measure, out[0, j], a0, b)
            out[0, j1] = _add_terms(measure, out[0, j1], a1, b)
            out[0, j2] = _add_terms(measure, out[0, j2], a2, b)
            out[0, j3] = _add_terms(measure, out[0, j3], a3, b)


@compiled(inline=True)
def _four(left: Array, i: int, k: int) -> tuple[float, ...]:
    return left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]


@compiled(inline=True)
def _add_terms(measure: int, total: float, a: tuple[float, ...], b: tuple[float, ...]) -> float:
    for k in range(_DEPTH):
        if measure == DOT:
            total += a[k] * b[k]
        elif measure == SQUARES:
            total += (a[k] - b[k]) * (a[k] - b[k])
        else:
            total += abs(a[k] - b[k])
    return total


@compiled(inline=True)
def _apply(program: Array, step: int, size: int, registers: Array) -> None:
    """Run one step of a traced profile over a tile."""
    operation, out = program[step, 0], step + 1
    u, u_scale, u_shift = int(program[step, 1]), program[step, 2], program[step, 3]
    v, v_scale, v_shift = int(program[step, 4]), program[step, 5], program[step, 6]
    if operation == EXP:
        for j in range(size):
            registers[out, j] = _exp(u_scale * registers[u, j] + u_shift)
    elif operation == SQRT:
        for j in range(size):
            registers[out, j] = math.sqrt(u_scale * registers[u, j] + u_shift)
    elif operation in (ADD, MULTIPLY):
        for j in range(size):
            x, y = u_scale * registers[u, j] + u_shift, v_scale * registers[v, j] + v_shift
            registers[out, j] = x + y if operation == ADD else x * y
    else:
        for j in range(size):
            x, y = u_scale * registers[u, j] + u_shift, v_scale * registers[v, j] + v_shift
            registers[out, j] = x / y


@compiled(inline=True)
def _exp(x: float) -> float:
    """exp(x) to a few units in the last place, as 2^k exp(r). Unlike libm's, it vectorises."""
    biased = x * (1 / math.log(2)) + _EXPONENT_BIAS
    k = biased - _EXPONENT_BIAS
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    series = _TAYLOR[0]
    for term in range(1, len(_TAYLOR)):
        series = series * r + _TAYLOR[term]
    power = np.int64(np.float64(biased).view(np.int64) << 52).view(np.float64)
    # Zero well before the subnormal numbers, which are slow on many processors.
    return 0.0 if x < -600 else math.inf if x > 709 else series * power
