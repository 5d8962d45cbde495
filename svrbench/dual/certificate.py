"""Judge an answer by its duality gap, by one rule for every backend."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.loss import best_offset, loss_sums
from svrbench.dual.problem import NuProblem, Problem
from svrbench.gram.matrix import IndefiniteError

_FARTHEST = 100  # in spreads of the target
_FEASIBLE = 1e-5  # of max|β|
_ROUNDING = 1e-14  # of Σ|β|
_BUDGET_ROUNDING = 1e-12
_CURVATURE_ROUNDING = 1e-12  # of trace(K) ‖β‖², which is the most that βᵀKβ can be


@dataclass(frozen=True, eq=False)
class Certificate:
    """The proof of how near an answer is to the optimum, computed in float64 from the kernel.

    Attributes
    ----------
    beta
        The answer, projected onto the constraints. The other fields describe this vector.
    product, drift
        Kβ, and its rounding error as a multiple of that of a product computed afresh.
    residual
        y − Kβ − intercept.
    gap
        (primal + F(β)) / primal, which bounds the relative distance of both from the optimum. It
        allows for the rounding of Kβ. In the divisor, the loss of a far outlier is capped.
    absolute_gap, scale
        The dividend and the divisor of `gap`.
    objective, primal
        F(β), and the primal value of the model.
    infeasibility
        The projection's largest move, as a share of max|β|.
    widening
        In a ν-problem, what the model adds to every tube.
    """

    beta: Array
    product: Array
    drift: float
    residual: Array
    intercept: float
    gap: float
    absolute_gap: float
    scale: float
    objective: float
    primal: float
    infeasibility: float
    widening: float = 0.0

    def is_feasible(self, tol: float) -> bool:
        """Whether the answer met the constraints as closely as a solver can be asked to."""
        return self.infeasibility <= max(_FEASIBLE, tol)

    def meets(self, tol: float) -> bool:
        """Whether the answer was feasible, with a gap of at most `tol`."""
        return self.is_feasible(tol) and self.gap <= tol


def certify(problem: Problem, beta: Array, intercept: float | None = None) -> Certificate:
    """Project `beta` onto the constraints, and find its duality gap at the best or given intercept.

    Raises `IndefiniteError` if βᵀKβ is negative beyond rounding: the gap would then bound nothing.
    """
    if isinstance(problem, NuProblem):
        return _certify_nu(problem, beta, intercept)
    beta, infeasibility = project(problem, beta)
    # Constants in y and in Kβ belong to the intercept. Left in, a large one would drown the sums.
    product = problem.gram.dot(beta)
    product_mean = product.sum() / len(product)
    product -= product_mean
    residual = problem.centred - product
    if intercept is None:
        offset = best_offset(residual, *problem.penalties)
    else:
        offset = intercept - problem.mean + product_mean
    residual -= offset
    loss, gap = loss_sums(beta, residual, problem.gram.rounding(), *problem.penalties)
    # Not `@`: it would wake the BLAS threads, which then spin on the cores that a solver needs.
    quadratic = 0.5 * float((beta * product).sum())
    if quadratic < 0:
        largest = np.abs(problem.gram.diagonal()).sum() * (beta * beta).sum()
        if quadratic < -_CURVATURE_ROUNDING * largest:
            raise IndefiniteError.of(problem.gram)
    primal = max(quadratic, 0.0) + loss
    scale = max(quadratic, 0.0) + _capped_loss(problem, beta, residual, loss)
    penalty = problem.tube * np.sign(beta) + problem.ridge * beta / 2
    return Certificate(
        beta=beta,
        product=product + product_mean,
        drift=problem.gram.drift,
        residual=residual,
        intercept=float(problem.mean - product_mean + offset),
        gap=relative_gap(gap, scale if primal < math.inf else 0.0),
        absolute_gap=gap,
        scale=scale,
        objective=quadratic + float((beta * (penalty - problem.centred)).sum()),
        primal=primal,
        infeasibility=infeasibility,
    )


def _certify_nu(problem: NuProblem, beta: Array, intercept: float | None) -> Certificate:
    """The certificate at the widening that is best for `beta`, with the budget's terms added."""
    beta, infeasibility = project(problem, beta)
    if (excess := problem.spent(beta) / problem.budget - 1) > _BUDGET_ROUNDING:
        beta, infeasibility = beta / (1 + excess), max(infeasibility, excess)
    residual = problem.y - problem.gram.dot(beta)
    widening = problem.best_widening(residual)
    found = certify(problem.widened(widening), beta, intercept)
    cost, spent = widening * problem.budget, widening * problem.spent(beta)
    gap, scale = found.absolute_gap + max(cost - spent, 0.0), found.scale + cost
    return replace(
        found,
        gap=relative_gap(gap, scale),
        absolute_gap=gap,
        scale=scale,
        objective=found.objective - spent,
        primal=found.primal + cost,
        infeasibility=infeasibility,
        widening=widening,
    )


def relative_gap(gap: float, scale: float) -> float:
    """`gap` / `scale`. It is infinite where that is undefined, unless there is no gap at all."""
    is_defined = 0 < scale < math.inf and not math.isnan(gap)
    return gap / scale if is_defined else 0.0 if gap == 0 else math.inf


def _capped_loss(problem: Problem, beta: Array, residual: Array, loss: float) -> float:
    """The `loss`, with no residual counted as more than `_FARTHEST` spreads outside its tube.

    No model can lower the loss of a far outlier by much. Counted in full, it would make the gap of
    any answer look small, even that of one which ignores all the other rows.
    """
    farthest = _FARTHEST * problem.spread
    if np.abs(residual).max() <= farthest:
        return loss
    cap = problem.tube + farthest
    capped = np.clip(residual, -cap, cap)
    return min(loss, loss_sums(beta, capped, problem.gram.rounding(), *problem.penalties)[0])


def project(problem: Problem, beta: Array) -> tuple[Array, float]:
    """The nearest feasible point, keeping exact zeros if it can, and its relative distance."""
    lower, upper = problem.lower, problem.upper
    size = np.abs(beta)
    if abs(beta.sum()) <= _ROUNDING * size.sum() and ((lower <= beta) & (beta <= upper)).all():
        return beta, 0.0
    no_tube, unit_ridge = np.zeros(len(beta)), np.ones(len(beta))
    for movable in (beta != 0, True):
        low, high = np.where(movable, lower, 0.0), np.where(movable, upper, 0.0)
        # With no tube and a ridge of 1, u is the clip, so this is the shift that balances it.
        projected = np.clip(beta - best_offset(beta, no_tube, unit_ridge, low, high), low, high)
        distance = float(np.abs(projected - beta).max() / size.max())
        if distance <= _FEASIBLE:
            break
    return projected, distance
