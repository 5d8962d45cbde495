"""Mehrotra's interior-point method on a factor, K = F Fᵀ, at O(n rank²) a step.

It takes some twenty steps however large C is, where pair steps can take millions.

β = z[0] − z[1], with 0 ≤ z ≤ cap. `slacks` holds z and cap − z, and `prices` their multipliers.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.linalg.blas import dtrsv

from svrbench import Array, Certificate, Gram, Problem
from svrbench_plugins.backends.native.effort import Effort

_SIGN = np.array([[1.0], [-1.0]])
_MOST_STEPS = 80
_USUAL_STEPS = 18
_NEAR = 1e-4  # the relative gap from which an exact finish is tried
_STRIP = 4096


def affordable_rank(rows: int, time: float) -> int:
    """The largest rank for which a solve takes about `time` nanoseconds."""
    return int(np.sqrt(max(time / _USUAL_STEPS - 2e5 - 120 * rows, 0) / (0.016 * rows)))


def solve(problem: Problem, factor: Array, tol: float, effort: Effort) -> Certificate | None:
    """The best answer found, with exact zeros, as judged on the factor."""
    # Centring changes nothing while Σβ = 0. The last column is the intercept's.
    design = np.ones((len(factor), factor.shape[1] + 1))
    np.subtract(factor, factor.mean(axis=0), out=design[:, :-1])
    problem = replace(problem, gram=Gram.of_factor(design[:, :-1]))
    best = None
    with np.errstate(all="ignore"):
        for beta in _candidates(problem, design, effort):
            found = problem.certify(beta)
            if best is None or found.gap < best.gap:
                best = found
            if best.gap <= tol:
                break
    return best


def _candidates(problem: Problem, design: Array, effort: Effort) -> Iterator[Array]:
    lower, upper = problem.finite_bounds()
    cap = np.array([upper, -lower])
    cap = np.maximum(cap, 1e-12 * cap.max(axis=0))  # a one-sided row still needs an interior
    start = np.broadcast_to(cap.min(axis=0) / 2, cap.shape)
    slacks = np.array([start, cap - start])
    cost = problem.tube - _SIGN * problem.y
    prices = np.maximum([cost, -cost], 0) + problem.y.std()
    intercept, factor = 0.0, design[:, :-1]

    for _ in range(min(_MOST_STEPS, effort.most_steps - effort.steps)):
        effort.steps += 1
        beta = slacks[0, 0] - slacks[0, 1]
        fitted = factor @ (beta @ factor) + problem.ridge * beta
        size = abs(beta @ (problem.y - fitted / 2) - problem.tube @ np.abs(beta))
        complementarity = np.vdot(slacks, prices)
        if complementarity < _NEAR * size:
            yield _finish(problem, design, cap, slacks, prices)
            if complementarity < 1e-15 * size:
                return
        error = _SIGN * (fitted + intercept) + cost - prices[0] + prices[1]
        try:
            moves, changes, shift = _direction(problem, design, slacks, prices, error, beta.sum())
        except np.linalg.LinAlgError:
            break
        length = 0.995 * _longest_step(slacks, prices, moves, changes)
        if not length > 1e-8:
            break
        slacks += length * moves
        prices += length * changes
        intercept += length * shift
    yield _finish(problem, design, cap, slacks, prices)
    yield slacks[0, 0] - slacks[0, 1]


def _direction(
    problem: Problem, design: Array, slacks: Array, prices: Array, error: Array, total: float
) -> tuple[Array, Array, float]:
    """A predictor and a corrector on one factorisation: the moves of slacks, prices and b."""
    stiffness = prices / slacks
    give = 1 / (stiffness[0] + stiffness[1])
    barrier = 1 / (give[0] + give[1])
    newton = _newton_solver(design, problem.ridge + barrier)

    def towards(aim: Array) -> tuple[Array, Array, float]:
        force = (aim[0] - aim[1] - error) * give
        step, response, shift = newton(barrier * (force[0] - force[1]), total)
        move = force - _SIGN * (response + problem.ridge * step) * give
        moves = np.array([move, -move])
        return moves, aim - stiffness * moves, shift

    moves, changes, _ = towards(-prices)
    length = _longest_step(slacks, prices, moves, changes)
    now, second_order = np.vdot(slacks, prices), moves * changes
    ahead = (1 - length) * now + length**2 * second_order.sum()
    centre = (ahead / now) ** 3 * now / slacks.size
    return towards((centre - second_order) / slacks - prices)


def _longest_step(slacks: Array, prices: Array, moves: Array, changes: Array) -> float:
    return float(1 / np.max([1.0, -(moves / slacks).min(), -(changes / prices).min()]))


def _newton_solver(
    design: Array, diagonal: Array
) -> Callable[[Array, float], tuple[Array, Array, float]]:
    """Factorise (K + diag(diagonal)) d + b = side, Σd = −total, through its small dual system.

    The returned function gives d, K d + b, and b.
    """
    weight = 1 / diagonal
    system = np.diag(np.append(np.ones(design.shape[1] - 1), 0.0))
    for start in range(0, len(design), _STRIP):
        scaled = design[start : start + _STRIP] * np.sqrt(weight[start : start + _STRIP, None])
        system += scaled.T @ scaled
    system[np.diag_indices_from(system)] *= 1 + 1e-14  # keeps it definite under rounding
    triangle = np.linalg.cholesky(system)

    def solve_for(side: Array, total: float) -> tuple[Array, Array, float]:
        small = (weight * side) @ design
        small[-1] += total
        # dtrsv starts no threads, so SciPy's pool does not spin against NumPy's.
        small = dtrsv(triangle.T, dtrsv(triangle.T, small, trans=1))
        response = design @ small
        return weight * (side - response), response, small[-1]

    return solve_for


def _finish(problem: Problem, design: Array, cap: Array, slacks: Array, prices: Array) -> Array:
    """Put each row where its slacks and prices say that it belongs, and solve for the free ones."""
    unit = np.abs(slacks[0, 0] - slacks[0, 1]).max() / problem.y.std()
    empty, full = slacks < unit * prices
    z = np.where(empty, 0.0, np.where(full, cap, slacks[0]))
    beta = z[0] - z[1]
    free = np.flatnonzero((~empty & ~full).any(axis=0))
    if len(free):
        rows, ridge = design[free], problem.ridge[free]
        side = np.sign(beta[free]) * problem.tube[free]
        with suppress(np.linalg.LinAlgError):
            newton = _newton_solver(
                rows, ridge + 1e-9 / unit + 1e-12 * np.vdot(rows, rows) / len(rows)
            )
            for _ in range(2):  # the second step mends the first one's rounding
                fitted = rows[:, :-1] @ (beta @ design)[:-1] + ridge * beta[free]
                pull = problem.y[free] - side - fitted
                beta[free] += newton(pull - pull.mean(), beta.sum())[0]
    return np.asarray(np.clip(np.nan_to_num(beta), problem.lower, problem.upper))
