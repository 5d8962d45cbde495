"""The primal loss of one row, and the sums over all rows that the certificate needs.

For a residual r, the row's best coefficient is
u(r) = clip(sign(r) max(|r| − tube, 0) / ridge, lower, upper), and its loss is
ρ(r) = u r − tube |u| − ½ ridge u².
"""

import numpy as np

from svrbench.arrays import Array
from svrbench.compiling.compiled import compiled

_BISECTIONS = 64
_ZERO = 1e-12  # of Σ|u|


@compiled(inline=True)
def _response(r: float, tube: float, ridge: float, lower: float, upper: float) -> float:
    """u(r). With no ridge the quotient is infinite, and the clip gives the bound."""
    excess = r - min(max(r, -tube), tube)
    return 0.0 if excess == 0 else min(max(excess / ridge, lower), upper)


@compiled()
def responses(r: Array, tube: Array, ridge: Array, lower: Array, upper: Array) -> Array:
    """u(r) for each row."""
    u = np.empty(len(r))
    for i in range(len(r)):
        u[i] = _response(r[i], tube[i], ridge[i], lower[i], upper[i])
    return u


@compiled(reorder=True)
def _balance(b: float, r: Array, tube: Array, ridge: Array, lower: Array, upper: Array) -> int:
    """The sign of Σu(r − b), which falls as b grows."""
    total = size = 0.0
    for i in range(len(r)):
        u = _response(r[i] - b, tube[i], ridge[i], lower[i], upper[i])
        total += u
        size += abs(u)
    return int(total > _ZERO * size) - int(total < -_ZERO * size)


@compiled()
def best_offset(r: Array, tube: Array, ridge: Array, lower: Array, upper: Array) -> float:
    """The b that minimises Σρ(r − b): the midpoint of the interval where Σu(r − b) crosses 0."""
    low, high = np.inf, -np.inf
    for i in range(len(r)):
        low, high = min(low, r[i] - tube[i]), max(high, r[i] + tube[i])
    # Bisect for both ends of the interval. They share each step until one lands inside it.
    left, right = (low, high), (low, high)
    for _ in range(_BISECTIONS):
        m, n = (left[0] + left[1]) / 2, (right[0] + right[1]) / 2
        sign = _balance(m, r, tube, ridge, lower, upper)
        left = (m, left[1]) if sign > 0 else (left[0], m)
        if n != m:
            sign = _balance(n, r, tube, ridge, lower, upper)
        right = (right[0], n) if sign < 0 else (n, right[1])
    return ((left[0] + left[1]) / 2 + (right[0] + right[1]) / 2) / 2


def edge(excess: Array, ridge: Array, caps: Array, total: float) -> float:
    """The level at which the rows above it have coefficients, up to `caps`, that sum to `total`."""
    # A last row, below all the others, balances that total.
    r = np.append(excess, (excess - ridge * caps).min())
    lower = np.append(np.zeros(len(caps)), -total)
    return best_offset(r, np.zeros(len(r)), np.append(ridge, 0.0), lower, np.append(caps, 0.0))


@compiled(inline=True)
def _gain(u: float, r: float, tube: float, ridge: float) -> float:
    return u * r - tube * abs(u) - 0.5 * ridge * u * u


@compiled(reorder=True)
def loss_sums(
    beta: Array, r: Array, error: Array, tube: Array, ridge: Array, lower: Array, upper: Array
) -> tuple[float, float]:
    """Σρ(r), and the absolute duality gap: the largest that it is for r ± error."""
    loss = gap = 0.0
    for i in range(len(r)):
        t, d, low, high = tube[i], ridge[i], lower[i], upper[i]
        loss += _gain(_response(r[i], t, d, low, high), r[i], t, d)
        worst = 0.0
        for end in (r[i] - error[i], r[i] + error[i]):  # a row's share is convex in its residual
            best = _gain(_response(end, t, d, low, high), end, t, d)
            worst = max(worst, best - _gain(beta[i], end, t, d))
        gap += worst
    return loss, gap
