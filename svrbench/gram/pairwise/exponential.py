"""A power of two that vectorises, which the C library's does not."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from svrbench.compiling.compiled import compiled


def _series(degree: int) -> tuple[float, ...]:
    """The near-best polynomial for 2^r on [−½, ½], highest power first.

    It is a longer Taylor series, less the Chebyshev polynomials that cancel its top terms.
    """
    series = np.array([math.log(2) ** k / math.factorial(k) for k in range(degree + 4)])
    for top in range(degree + 3, degree, -1):
        chebyshev = Chebyshev.basis(top, domain=[-0.5, 0.5]).convert(kind=Polynomial).coef
        series = (series - series[top] / chebyshev[top] * chebyshev)[:top]
    return tuple(series[::-1].tolist())


_DOUBLE = _series(10)
_SINGLE = tuple(map(np.float32, _series(5)))
# Adding one of these rounds to an integer, and leaves it, biased as an exponent, in the low bits.
_DOUBLE_BIAS = 1.5 * 2**52 + 1023
_SINGLE_BIAS = np.float32(1.5 * 2**23 + 127)


@compiled(inline=True)
def exp2(x: Any) -> Any:
    """2^x in x's own precision. It is zero well before the subnormal numbers, which are slow."""
    if isinstance(x, np.float32):
        single = np.float32(x + _SINGLE_BIAS)
        power = np.int32(single.view(np.int32) << 23).view(np.float32)
        value = power * _horner(_SINGLE, x - (single - _SINGLE_BIAS))
        return (
            np.float32(0)
            if x < np.float32(-50)
            else np.float32(np.inf)
            if x > np.float32(127)
            else value
        )
    double = np.float64(x + _DOUBLE_BIAS)
    scale = np.int64(double.view(np.int64) << 52).view(np.float64)
    result = scale * _horner(_DOUBLE, x - (double - _DOUBLE_BIAS))
    return 0.0 if x < -900 else np.inf if x > 1023 else result


@compiled(inline=True)
def _horner(coefficients: tuple[Any, ...], r: Any) -> Any:
    """Horner's rule on the even and the odd powers apart, which halves the wait for each sum."""
    first, second, square = coefficients[0], coefficients[1], r * r
    for k in range(2, len(coefficients) - 1, 2):
        first, second = first * square + coefficients[k], second * square + coefficients[k + 1]
    total = first * r + second
    return total * r + coefficients[-1] if len(coefficients) % 2 else total
