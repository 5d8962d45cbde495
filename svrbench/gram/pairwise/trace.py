"""Turn a kernel's profile, written in NumPy, into a short program for the compiled loop.

The profile is called once on a stand-in for its argument, which records what is done to it. So a
formula stands once, in its plugin, and no kernel needs compiling of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from svrbench.arrays import Array

EXP2, SQRT, ADD, MULTIPLY, DIVIDE = range(5)
_MOST_STEPS = 32


def trace(profile: Callable[[Any], Any]) -> Array | None:
    """Record `profile`, or return None if it does something that a program cannot.

    Returns
    -------
    ndarray of shape (steps, 7)
        Each row is an operation and two operands, each as (register, scale, shift). Register 0
        holds the argument, step i writes register i + 1, and the last register is the result.
    """
    steps: list[tuple[float, ...]] = []
    try:
        result = profile(_Value(steps, 0))
        if (result.register, result.scale, result.shift) != (len(steps), 1, 0):
            result.record(ADD, 0.0)
    except Exception:  # a profile may do anything; real arrays will show a real fault
        return None
    return np.array(steps, np.float64).reshape(-1, 7) if len(steps) <= _MOST_STEPS else None


@dataclass(frozen=True, eq=False)
class _Value(NDArrayOperatorsMixin):
    """`scale * register + shift`. Arithmetic with constants folds into those two, at no cost."""

    steps: list[tuple[float, ...]]
    register: int
    scale: float = 1.0
    shift: float = 0.0

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or not all(isinstance(v, _Value | Real) for v in inputs):
            return NotImplemented
        call: Any = (ufunc.__name__, *inputs)
        match call:
            case "exp", u:
                return (u * math.log2(math.e)).record(EXP2)
            case ("sqrt", u) | ("power", u, 0.5):
                return u.record(SQRT)
            case "negative", u:
                return u * -1
            case "square", u:
                return u * u
            case "subtract", u, v:
                return u + -v
            case ("add", u, Real() as c) | ("add", Real() as c, u):
                return replace(u, shift=u.shift + float(c))
            case ("multiply", u, Real() as c) | ("multiply", Real() as c, u):
                return replace(u, scale=u.scale * float(c), shift=u.shift * float(c))
            case "divide", u, Real() as c:
                return u * (1 / float(c))
            case "add", u, v:
                return u.record(ADD, v)
            case "multiply", u, v:
                return u.record(MULTIPLY, v)
            case "divide", u, v:
                return v.operand(u).record(DIVIDE, v)
            case "power", u, Real() as c if float(c).is_integer():
                return u.power(int(float(c)))
        return NotImplemented

    def operand(self, other: "_Value | float") -> "_Value":
        return other if isinstance(other, _Value) else _Value(self.steps, 0, 0.0, float(other))

    def record(self, operation: int, other: "_Value | float" = 0.0) -> "_Value":
        u, v = self, self.operand(other)
        self.steps.append((operation, u.register, u.scale, u.shift, v.register, v.scale, v.shift))
        return _Value(self.steps, len(self.steps))

    def power(self, exponent: int) -> "_Value":
        if exponent < 0:
            return self.operand(1.0).record(DIVIDE, self.power(-exponent))
        if exponent < 2:
            return self if exponent else self.operand(1.0)
        half = self.power(exponent // 2)
        square = half.record(MULTIPLY, half)
        return square.record(MULTIPLY, self) if exponent % 2 else square
