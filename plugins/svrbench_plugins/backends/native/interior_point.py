"""Mehrotra's interior-point method on a factor, K = F Fᵀ, at O(n rank²) a step.

It takes some twenty steps however large C is, where pair steps can take millions.

β = z[0] − z[1], with 0 ≤ z ≤ cap. `slacks` holds z and cap − z, and `prices` their multipliers.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svrbench import Array, Certificate, Gram, Problem
from svrbench_plugins.backends.native.design import Design
from svrbench_plugins.backends.native.effort import Effort

_SIGN = np.array([[1.0], [-1.0]])
_MOST_STEPS = 80
_USUAL_STEPS = 18
_NEAR = 1e-4  # the relative gap from which an exact finish is tried


def affordable_rank(rows: int, time: float) -> int:
    """The largest rank for which a solve takes about `time` nanoseconds."""
    return int(np.sqrt(max(time / _USUAL_STEPS - 2e5 - 120 * rows, 0) / (0.016 * rows)))


def solve(problem: Problem, factor: Array, tol: float, effort: Effort) -> Certificate | None:
    """The best answer found, with exact zeros, as judged on the factor."""
    # Centring changes nothing while Σβ = 0.
    matrix = np.ones((len(factor), factor.shape[1] + 1))
    np.subtract(factor, factor.mean(axis=0), out=matrix[:, :-1])
    problem = replace(problem, gram=Gram.of_factor(matrix[:, :-1]))
    best = None
    with np.errstate(all="ignore"):
        for beta in _candidates(problem, Design(matrix), effort):
            found = problem.certify(beta)
            if best is None or found.gap < best.gap:
                best = found
            if best.gap <= tol:
                break
    return best


def _candidates(problem: Problem, design: Design, effort: Effort) -> Iterator[Array]:
    lower, upper = problem.finite_bounds()
    cap = np.array([upper, -lower])
    cap = np.maximum(cap, 1e-12 * cap.max(axis=0))  # a one-sided row still needs an interior
    start = np.broadcast_to(cap.min(axis=0) / 2, cap.shape)
    slacks = np.array([start, cap - start])
    cost = problem.tube - _SIGN * problem.y
    prices = np.maximum([cost, -cost], 0) + problem.y.std()
    # The weights and the intercept are kept beside β. Derived from it, they would have its rounding
    # times the square of the largest feature.
    weights = np.zeros(design.matrix.shape[1])

    for _ in range(min(_MOST_STEPS, effort.most_steps - effort.steps)):
        effort.steps += 1
        beta = slacks[0, 0] - slacks[0, 1]
        gain = beta * (problem.y - problem.ridge * beta / 2) - problem.tube * np.abs(beta)
        size = abs(gain.sum() - weights[:-1] @ weights[:-1] / 2)
        complementarity = (slacks * prices).sum()
        if complementarity < _NEAR * size:
            yield _finish(problem, design, cap, slacks, prices, weights)
            if complementarity < 1e-15 * size:
                return
        error = (
            _SIGN * (design.matrix @ weights + problem.ridge * beta) + cost - prices[0] + prices[1]
        )
        excess = design.excess(beta, weights)
        try:
            moves, changes, shift = _direction(problem, design, slacks, prices, error, excess)
        except np.linalg.LinAlgError:
            break
        length = 0.995 * _longest_step(slacks, prices, moves, changes)
        if not length > 1e-8:
            break
        slacks += length * moves
        prices += length * changes
        weights += length * shift
    yield _finish(problem, design, cap, slacks, prices, weights)
    yield slacks[0, 0] - slacks[0, 1]


def _direction(
    problem: Problem, design: Design, slacks: Array, prices: Array, error: Array, excess: Array
) -> tuple[Array, Array, Array]:
    """A predictor, then a corrector: the moves of the slacks, the prices and the weights."""
    stiffness = prices / slacks
    give = 1 / (stiffness[0] + stiffness[1])
    barrier = 1 / (give[0] + give[1])
    newton = design.newton(problem.ridge + barrier)

    def towards(aim: Array) -> tuple[Array, Array, Array]:
        force = (aim[0] - aim[1] - error) * give
        step, response, shift = newton(barrier * (force[0] - force[1]), excess)
        move = force - _SIGN * (response + problem.ridge * step) * give
        moves = np.array([move, -move])
        return moves, aim - stiffness * moves, shift

    moves, changes, _ = towards(-prices)
    length = _longest_step(slacks, prices, moves, changes)
    now, second_order = (slacks * prices).sum(), moves * changes
    ahead = (1 - length) * now + length**2 * second_order.sum()
    centre = (ahead / now) ** 3 * now / slacks.size
    return towards((centre - second_order) / slacks - prices)


def _longest_step(slacks: Array, prices: Array, moves: Array, changes: Array) -> float:
    return float(1 / np.max([1.0, -(moves / slacks).min(), -(changes / prices).min()]))


def _finish(
    problem: Problem, design: Design, cap: Array, slacks: Array, prices: Array, weights: Array
) -> Array:
    """Put each row where its slacks and prices say that it belongs, and solve for the free ones."""
    unit = np.abs(slacks[0, 0] - slacks[0, 1]).max() / problem.y.std()
    empty, full = slacks < unit * prices
    z = np.where(empty, 0.0, np.where(full, cap, slacks[0]))
    beta = z[0] - z[1]
    free = np.flatnonzero((~empty & ~full).any(axis=0))
    if len(free):
        rows, ridge = design.matrix[free], problem.ridge[free]
        aim = problem.y[free] - np.sign(beta[free]) * problem.tube[free]
        with suppress(np.linalg.LinAlgError):
            newton = Design(rows).newton(ridge + 1e-9 / unit)
            for _ in range(3):  # the later steps mend the first one's rounding
                pull = aim - rows @ weights - ridge * beta[free]
                step, _, shift = newton(pull, design.excess(beta, weights))
                beta[free] += step
                weights = weights + shift
    return np.asarray(np.clip(np.nan_to_num(beta), problem.lower, problem.upper))
