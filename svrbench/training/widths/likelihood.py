"""The likelihood of some rows under a Gaussian process, and its gradient.

The covariance is A = Σₜ signalₜ kₜ(x / widthsₜ, x' / widthsₜ) + 1 + noise I, where the 1 stands for
an intercept. The loss is the negative log likelihood, ½ yᵀA⁻¹y + ½ log det A. Its derivative by any
parameter is ½ Σᵢⱼ Wᵢⱼ dAᵢⱼ, with W = A⁻¹ − aaᵀ and a = A⁻¹y.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import get_ident
from typing import Any

import numpy as np
from scipy.linalg import lapack

from svrbench.arrays import Array, Index
from svrbench.compiling.compiled import compiled
from svrbench.gram.pairwise import Profile

_STEP = 1e-7  # of the finite difference that gives any profile's slope, relative to the distances


@dataclass(frozen=True, eq=False)
class Block:
    """Rows whose likelihood is taken together. A row of weight w has 1/w of the noise."""

    x: Array
    y: Array
    weights: Array

    def take(self, rows: Index) -> "Block":
        """Some of the rows."""
        return Block(self.x[rows], self.y[rows], self.weights[rows])


@dataclass(frozen=True, eq=False)
class Loss:
    """A negative log likelihood, and its derivatives by the logarithm of each parameter.

    `residuals` are those of leaving each row out, in units of their expected size.
    """

    value: float
    by_noise: float
    by_signals: Array
    by_widths: Array
    residuals: Array


class Likelihood:
    """Gives the loss of blocks of up to `rows` rows, under a sum of these `kernels`.

    Each thread reuses its matrices, since fresh memory would cost as much as the arithmetic.
    """

    def __init__(self, kernels: Sequence[Profile], rows: int) -> None:
        self._kernels = kernels
        self._memory = cache(lambda thread: np.zeros((2 * len(kernels) + 2, rows * rows)))

    def loss(self, block: Block, widths: Array, signals: Array, noise: float) -> Loss | None:
        """The loss for `widths` of shape (terms, features). None if A is not positive definite."""
        n, terms = len(block.y), len(self._kernels)
        memory = self._memory(get_ident())
        covariance, stepped, *rest = (own[: n * n].reshape(n, n) for own in memory)
        measures, values = rest[:terms], rest[terms:]
        scaled = [(block.x - block.x[0]) / own for own in widths]
        covariance.fill(1.0)
        covariance.flat[:: n + 1] += noise / block.weights
        for t, kernel in enumerate(self._kernels):
            kernel.of_measure(
                kernel.measure(scaled[t], scaled[t], measures[t]), 0.0, values[t], lower=True
            )
            _add_lower(covariance, signals[t], values[t])

        # LAPACK counts by columns, so its upper triangle is the lower one here.
        factor, failed = lapack.dpotrf(covariance.T, overwrite_a=True, clean=False)
        if failed:
            return None
        a, _ = lapack.dpotrs(factor, block.y)
        value = 0.5 * block.y @ a + np.log(factor.diagonal()).sum()
        inverse = lapack.dpotri(factor, overwrite_c=True)[0].T

        by_signals, by_widths = np.empty(terms), np.zeros(widths.shape)
        for t, kernel in enumerate(self._kernels):
            step = _STEP * measures[t][-1].mean() or _STEP
            kernel.of_measure(measures[t], step, stepped, lower=True)
            features = np.ascontiguousarray(scaled[t].T, np.float32)
            by_signals[t] = signals[t] * _weighted_sums(
                inverse, a, values[t], stepped, step, features, kernel.sums_squares, by_widths[t]
            )
            by_widths[t] *= -signals[t] * (2 if kernel.sums_squares else 1)
        if not np.isfinite(value + by_widths.sum()):
            return None
        by_noise = 0.5 * noise * ((inverse.diagonal() - a * a) / block.weights).sum()
        return Loss(value, by_noise, by_signals, by_widths, a / np.sqrt(inverse.diagonal()))


def warm_up() -> None:
    """Load, or compile, the loops of `Likelihood`."""
    block = Block(np.eye(2), np.ones(2), np.ones(2))
    likelihood = Likelihood([Profile("manhattan", lambda d: np.exp(-d), "warm-up")], 2)
    likelihood.loss(block, np.ones((1, 2)), np.ones(1), 1.0)


@compiled()
def _add_lower(total: Array, factor: float, matrix: Array) -> None:
    """Add `factor` times the lower triangle of `matrix` to that of `total`."""
    for i in range(len(total)):
        for j in range(i + 1):
            total[i, j] += factor * matrix[i, j]


@compiled(reorder=True)
def _weighted_sums(
    inverse: Array,
    a: Array,
    values: Array,
    stepped: Array,
    step: float,
    features: Any,
    squares: bool,
    out: Array,
) -> float:
    """Return ½ Σᵢⱼ Wᵢⱼ Kᵢⱼ, and add ½ Σᵢⱼ Wᵢⱼ K'ᵢⱼ |zᵢₖ − zⱼₖ|ᵖ to `out[k]`, for p of 2 or 1.

    K is `values`, K' its slope from `stepped`, and `features` is zᵀ.
    """
    total, pulls = 0.0, np.empty(len(a), np.float32)
    for i in range(len(a)):
        total += 0.5 * (inverse[i, i] - a[i] * a[i]) * values[i, i]
        own, per_step = a[i], 1 / step
        for j in range(i):
            w = inverse[i, j] - own * a[j]
            total += w * values[i, j]
            pulls[j] = w * (stepped[i, j] - values[i, j]) * per_step
        for k in range(len(out)):
            part, z = np.float32(0), features[k, i]
            if squares:
                for j in range(i):
                    part += pulls[j] * (z - features[k, j]) * (z - features[k, j])
            else:
                for j in range(i):
                    part += pulls[j] * abs(z - features[k, j])
            out[k] += part
    return total
