"""Prove from a traced formula that a kernel is positive semi-definite on all rows.

The dot product is definite, and so are non-negative constants and the sums, products and
exponentials of definite kernels. The squared Euclidean and the Manhattan distance are of negative
type, as is the square root of any such d, and exp(−γ d) is then definite (Schoenberg's theorem).
"""

from svrbench.arrays import Array
from svrbench.gram.pairwise.trace import ADD, EXP2, MULTIPLY, SQRT


def proves_definite(program: Array, *, of_distance: bool) -> bool:
    """Whether those rules show that `program`, of a distance or a dot product, is definite."""
    definite, negative_type = (set(), {0}) if of_distance else ({0}, set())  # of the registers

    def is_definite(register: float, scale: float, shift: float) -> bool:
        return shift >= 0 and (scale == 0 or (scale > 0 and register in definite))

    for result, (operation, register, scale, shift, *other) in enumerate(program.tolist(), 1):
        if operation in (ADD, MULTIPLY):
            if is_definite(register, scale, shift) and is_definite(*other):
                definite.add(result)
        elif operation == EXP2:  # the shift is only a positive factor
            if register in (definite if scale > 0 else negative_type):
                definite.add(result)
        elif operation == SQRT and register in negative_type and scale >= 0 and shift >= 0:
            negative_type.add(result)
    return len(program) in definite
