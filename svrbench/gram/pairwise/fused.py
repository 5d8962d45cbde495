"""The compiled loop over pairs of rows: measure, profile and sum, one tile at a time.

A tile pairs HEIGHT rows of `a` with up to WIDTH rows of `b`, and stays in the first-level cache.
The arithmetic has the precision of the program's array. Distances come from differences, so an
offset in the data costs no digits. Any columns after the first `singles` are those of bundles.
"""

import math
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.compiling.compiled import compiled
from svrbench.gram.pairwise.exponential import exp2
from svrbench.gram.pairwise.measure import DOT, HEIGHT, PATCH_BYTES, measure_patch
from svrbench.gram.pairwise.trace import ADD, EXP2, MULTIPLY, SQRT

WIDTH = 256


@compiled()
def fill_matrix(measure: int, program: Any, a: Array, b: Array, singles: int, out: Any) -> bool:
    """Set `out[i, j]` to k(a[i], b[j]). Return whether all of them are finite."""
    origin = np.zeros(a.shape[1])
    if measure != DOT and program.itemsize < 8 and len(b):
        for k in range(singles):  # rounding to float32 must not waste digits on an offset
            origin[k] = b[0, k]
    left, right, registers = _workspace(program, a, origin)
    result, finite = registers[-1], True
    for j in range(0, len(b), WIDTH):
        count = min(WIDTH, len(b) - j)
        width = pack(b, j, count, origin, right)
        for i in range(0, len(a), HEIGHT):
            _tile(measure, program, left, i, right, width, singles, registers)
            for row in range(min(HEIGHT, len(a) - i)):
                for column in range(count):
                    value = result[np.uint64(row * width + column)]
                    out[i + row, np.uint64(j + column)] = value
                    finite &= value - value == 0
    return finite


@compiled(reorder=True)
def add_product(
    measure: int, program: Array, a: Array, b: Array, singles: int, v: Array, out: Array
) -> None:
    """Add the sum over j of k(a[i], b[j]) v[j] to `out[i]`."""
    origin = np.zeros(a.shape[1])
    left, right, registers = _workspace(program, a, origin)
    result, weights = registers[-1], np.zeros(WIDTH)
    for j in range(0, len(b), WIDTH):
        count = min(WIDTH, len(b) - j)
        width = pack(b, j, count, origin, right)
        for column in range(width):
            weights[column] = v[j + column] if column < count else 0.0
        for i in range(0, len(a), HEIGHT):
            _tile(measure, program, left, i, right, width, singles, registers)
            first = second = third = fourth = 0.0
            for column in range(width):
                weight = weights[column]
                first += weight * result[column]
                second += weight * result[np.uint64(width + column)]
                third += weight * result[np.uint64(2 * width + column)]
                fourth += weight * result[np.uint64(3 * width + column)]
            for row in range(min(HEIGHT, len(a) - i)):
                out[i + row] += (first, second, third, fourth)[row]


@compiled()
def apply_program(program: Array, values: Array, shift: float, lower: bool, out: Array) -> None:
    """Set `out[i, j]` to the profile of `values[i, j] + shift`; if `lower`, only for j ≤ i."""
    registers = aligned((len(program) + 1) * WIDTH, program).reshape(-1, WIDTH)
    for i in range(len(values)):
        end = i + 1 if lower else values.shape[1]
        for start in range(0, end, WIDTH):
            count = min(WIDTH, end - start)
            for j in range(count):
                registers[0, j] = values[i, np.uint64(start + j)] + shift
            for step in range(len(program)):
                apply_step(
                    program, step, min(-(-count // 32) * 32, WIDTH), registers
                )  # whole vectors
            for j in range(count):
                out[i, np.uint64(start + j)] = registers[len(program), j]


@compiled()
def _workspace(program: Any, a: Array, origin: Array) -> tuple[Any, Any, Any]:
    """A copy of `a` padded to whole tiles, room for a tile's rows of `b`, and the registers."""
    rows, features = a.shape
    left = np.empty((rows + HEIGHT if rows else 0, features), program.dtype)
    for i in range(len(left)):
        row = min(i, rows - 1)
        for k in range(features):
            left[i, k] = a[row, k] - origin[k]
    lanes, steps = PATCH_BYTES // program.itemsize, len(program) + 1
    right = aligned(WIDTH * features, program).reshape(WIDTH // lanes, features, lanes)
    return left, right, aligned(steps * HEIGHT * WIDTH, program).reshape(steps, HEIGHT * WIDTH)


@compiled()
def aligned(size: int, like: Any) -> Any:
    """An array that starts on a cache line: a vector load across two lines costs double."""
    memory = np.zeros(size + 16, like.dtype)
    start = -np.int64(memory.ctypes.data) % 64 // like.itemsize
    return memory[start : start + size]


@compiled()
def pack(b: Array, start: int, count: int, origin: Array, right: Any) -> int:
    """Lay `count` rows of `b` along the vector lanes, and return the width in whole patches."""
    lanes = right.shape[2]
    patches = -(-count // lanes)
    for patch in range(patches):
        first, last = start + patch * lanes, start + count - 1
        for k in range(b.shape[1]):
            shift = origin[k]
            for lane in range(lanes):
                right[patch, k, lane] = b[np.uint64(min(first + lane, last)), k] - shift
    return int(patches * lanes)


@compiled()
def _tile(
    measure: int,
    program: Any,
    left: Any,
    i: int,
    right: Any,
    width: int,
    singles: int,
    registers: Any,
) -> None:
    for patch in range(width // (PATCH_BYTES // program.itemsize)):
        measure_patch(measure, HEIGHT, left, i, right, patch, registers, width, singles)
    for step in range(len(program)):
        apply_step(program, step, HEIGHT * width, registers)


@compiled(inline=True)
def apply_step(program: Any, step: int, size: int, registers: Any) -> None:
    """Run one step of a traced profile over a tile."""
    operation, out = program[step, 0], step + 1
    u, u_scale, u_shift = int(program[step, 1]), program[step, 2], program[step, 3]
    v, v_scale, v_shift = int(program[step, 4]), program[step, 5], program[step, 6]
    if operation == EXP2:
        for j in range(size):
            registers[out, j] = exp2(u_scale * registers[u, j] + u_shift)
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
