"""Mehrotra's interior-point method on a factor, K = F Fᵀ, at O(n rank²) a step.

It takes some twenty steps however large C is, where pair steps can take millions.

β = z[0] − z[1], with 0 ≤ z ≤ cap. `slacks` holds z and cap − z, and `prices` their multipliers.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svrbench import Array, Certificate, Gram, NuProblem, Problem
from svrbench_plugins.backends.native.design import Design
from svrbench_plugins.backends.native.effort import Effort

_SIGN = np.array([[1.0], [-1.0]])
_MOST_STEPS = 80
_USUAL_STEPS = 18
_NEAR = 1e-4  # the relative gap from which an exact finish is tried


@dataclass
class _Budget:
    """A ν-problem's constraint Σ `counted` z + `unspent` = `total`, whose price is `widening`."""

    counted: Array
    total: float
    unspent: float
    widening: float

    @classmethod
    def of(cls, problem: NuProblem, unspent: float) -> "_Budget":
        counted = (np.arange(len(problem.y)) < problem.rows).astype(float)
        return cls(counted, problem.budget, unspent, float(problem.y.std()))

    def spent(self, z: Array) -> float:
        return float((self.counted * z).sum())


class _Step(NamedTuple):
    """The changes of the slacks, their prices and the weights; and of a budget, if there is one."""

    moves: Array
    changes: Array
    shift: Array
    widening: float
    unspent: float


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
    budget = _Budget.of(problem, float(cap.mean())) if isinstance(problem, NuProblem) else None

    for _ in range(min(_MOST_STEPS, effort.most_steps - effort.steps)):
        effort.steps += 1
        beta = slacks[0, 0] - slacks[0, 1]
        gain = beta * (problem.y - problem.ridge * beta / 2) - problem.tube * np.abs(beta)
        size = abs(gain.sum() - weights[:-1] @ weights[:-1] / 2)
        complementarity = (slacks * prices).sum()
        if complementarity < _NEAR * size:
            yield _finish(problem, design, cap, slacks, prices, weights, budget)
            if complementarity < 1e-15 * size:
                return
        error = (
            _SIGN * (design.matrix @ weights + problem.ridge * beta) + cost - prices[0] + prices[1]
        )
        if budget:
            error += budget.widening * budget.counted
        excess = design.excess(beta, weights)
        try:
            step = _direction(problem, design, slacks, prices, error, excess, budget)
        except np.linalg.LinAlgError:
            break
        length = 0.995 * _longest_step(slacks, prices, step, budget)
        if not length > 1e-8:
            break
        slacks += length * step.moves
        prices += length * step.changes
        weights += length * step.shift
        if budget:
            budget.widening += length * step.widening
            budget.unspent += length * step.unspent
    yield _finish(problem, design, cap, slacks, prices, weights, budget)
    yield slacks[0, 0] - slacks[0, 1]


def _direction(
    problem: Problem,
    design: Design,
    slacks: Array,
    prices: Array,
    error: Array,
    excess: Array,
    budget: _Budget | None,
) -> _Step:
    """A predictor, then a corrector."""
    stiffness = prices / slacks
    give = 1 / (stiffness[0] + stiffness[1])
    barrier = 1 / (give[0] + give[1])
    newton = design.newton(problem.ridge + barrier)

    def under(load: Array, excess: Array) -> tuple[Array, Array]:
        force = load * give
        step, response, shift = newton(barrier * (force[0] - force[1]), excess)
        return force - _SIGN * (response + problem.ridge * step) * give, shift

    if budget:  # what a unit of widening does
        unit_move, unit_shift = under(-budget.counted, np.zeros(len(excess)))

    def towards(aim: Array, aim_unspent: float) -> _Step:
        move, shift = under(aim[0] - aim[1] - error, excess)
        widening = unspent = 0.0
        if budget:
            yielding = budget.unspent / budget.widening
            left = budget.total - budget.unspent - aim_unspent - budget.spent(slacks[0] + move)
            widening = left / (budget.spent(unit_move) - yielding)
            unspent = aim_unspent - yielding * widening
            move, shift = move + widening * unit_move, shift + widening * unit_shift
        moves = np.array([move, -move])
        return _Step(moves, aim - stiffness * moves, shift, widening, unspent)

    step = towards(-prices, -budget.unspent if budget else 0.0)
    length = _longest_step(slacks, prices, step, budget)
    now, second_order = (slacks * prices).sum(), step.moves * step.changes
    ahead = (1 - length) * now + length**2 * second_order.sum()
    centre = (ahead / now) ** 3 * now / slacks.size
    aim_unspent = 0.0
    if budget:
        aim_unspent = (centre - step.widening * step.unspent) / budget.widening - budget.unspent
    return towards((centre - second_order) / slacks - prices, aim_unspent)


def _longest_step(slacks: Array, prices: Array, step: _Step, budget: _Budget | None) -> float:
    rates = [1.0, -(step.moves / slacks).min(), -(step.changes / prices).min()]
    if budget:
        rates += [-step.widening / budget.widening, -step.unspent / budget.unspent]
    return float(1 / np.max(rates))


def _finish(
    problem: Problem,
    design: Design,
    cap: Array,
    slacks: Array,
    prices: Array,
    weights: Array,
    budget: _Budget | None,
) -> Array:
    """Put each row where its slacks and prices say that it belongs, and solve for the free ones."""
    unit = np.abs(slacks[0, 0] - slacks[0, 1]).max() / problem.y.std()
    empty, full = slacks < unit * prices
    z = np.where(empty, 0.0, np.where(full, cap, slacks[0]))
    beta = z[0] - z[1]
    free = np.flatnonzero((~empty & ~full).any(axis=0))
    if len(free):
        rows, ridge, sides = design.matrix[free], problem.ridge[free], np.sign(beta[free])
        aim = problem.y[free] - sides * problem.tube[free]
        with suppress(np.linalg.LinAlgError):
            newton = Design(rows).newton(ridge + 1e-9 / unit)
            if budget and budget.unspent >= unit * budget.widening:
                budget = None  # it is not reached
            if budget:
                sides *= budget.counted[free]
                aim -= sides * budget.widening
                unit_step, _, unit_shift = newton(-sides, np.zeros(len(weights)))
            for _ in range(3):  # the later steps mend the first one's rounding
                pull = aim - rows @ weights - ridge * beta[free]
                step, _, shift = newton(pull, design.excess(beta, weights))
                if budget and sides @ unit_step < 0:
                    left = budget.total - budget.spent(np.abs(beta)) - sides @ step
                    wider = left / (sides @ unit_step)
                    step, shift = step + wider * unit_step, shift + wider * unit_shift
                    aim -= wider * sides
                beta[free] += step
                weights = weights + shift
    return np.asarray(np.clip(np.nan_to_num(beta), problem.lower, problem.upper))
