"""Give a nearly optimal answer its exact zeros, so that support vectors can be counted.

General solvers return no exact zeros, and no threshold tells them from small coefficients. One
proximal step guesses which rows are at zero or at a bound, and an active-set method settles it.
"""

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.dual.certificate import Certificate, certify
from svrbench.dual.loss import responses
from svrbench.dual.nu_search import search
from svrbench.dual.problem import NuProblem, Problem

_NEAR = 1e-3  # the gap above which an answer is left as it is
_EXACT = 1e-11  # gaps below this differ only by rounding
_RECOUNTED_ROWS = 2_000
_MOST_WIDENINGS = 8
_MOST_STEPS = 60
_MOST_WORK = 3e11  # Σ free³ over the steps: a few seconds
_SLACK = 1e-10  # of sd(y): a smaller violation is rounding


def polish(problem: Problem, raw: Certificate, *, recount: bool = False) -> Certificate:
    """The polished answer, or `raw` if it needs no polish or the gap would grow.

    An answer with exact zeros needs none, but its count may be off by a row or two. With
    `recount`, that is settled too, at the sizes where backends are compared with each other.
    """
    is_unsure = recount and len(raw.beta) <= _RECOUNTED_ROWS and raw.gap > _EXACT
    if problem.is_two_sided:
        is_needed = (is_unsure or raw.beta.all()) and (raw.widening or problem.tube.any())
    else:  # clipping to a bound of 0 gives any answer some exact zeros
        is_needed = is_unsure or raw.beta[(problem.lower < 0) & (problem.upper > 0)].all()
    if raw.gap > _NEAR or not is_needed:
        return raw
    if isinstance(problem, NuProblem):
        polished = search(
            problem, _from_start, _EXACT, raw.beta, first_gap=0.0, most_solves=_MOST_WIDENINGS
        )
    else:
        polished = _from_answer(problem, raw)
    return polished if polished.gap <= max(raw.gap, _EXACT) else raw


def _from_start(problem: Problem, start: Array | None, tol: float) -> Certificate:
    assert start is not None
    return _from_answer(problem, certify(problem, start))


def _from_answer(problem: Problem, raw: Certificate) -> Certificate:
    """The answer that the active-set method reaches from `raw`, within a bound on its work."""
    tube, ridge, lower, upper = problem.penalties
    tau = np.abs(raw.beta).max() / (problem.y.std() or 1.0)
    guess = responses(raw.beta + tau * raw.residual, tau * tube, 1 + tau * ridge, lower, upper)
    return raw if guess.all() else certify(problem, _settle(problem, guess))


def _settle(problem: Problem, beta: Array) -> Array:
    """Solve for the free rows, fix those that reach a breakpoint, and free those that pull away."""
    tube, ridge, lower, upper = problem.penalties
    y = problem.y - problem.y.mean()
    side = np.sign(beta)
    free = (beta != 0) & (lower < beta) & (beta < upper)
    work = 0.0
    for _ in range(_MOST_STEPS):
        rows = np.flatnonzero(free)
        work += len(rows) ** 3
        if work > _MOST_WORK:
            break
        if len(rows):
            pull = y - problem.gram.dot(beta) - side * tube - ridge * beta
            try:
                step = _newton_step(problem, rows, pull[rows], -beta.sum())
            except np.linalg.LinAlgError:
                break
            outward = np.where(side[rows] > 0, upper[rows], lower[rows])
            stop = np.where(step * side[rows] > 0, outward, 0.0)
            with np.errstate(all="ignore"):
                reach = np.where(step != 0, (stop - beta[rows]) / step, np.inf)
            length = min(1.0, reach.min())
            blocked = reach <= length
            beta[rows] = np.where(blocked, stop, beta[rows] + length * step)
            free[rows[blocked]] = False
            if blocked.any():
                continue
        pull = certify(problem, beta).residual - ridge * beta
        side = np.where(free | (beta != 0), side, np.sign(pull))
        outward_pull = side * pull - tube
        has_room = np.where(side > 0, upper, -lower) > 0
        released = ~free & has_room
        released &= np.where(beta == 0, outward_pull, -outward_pull) > _SLACK * y.std()
        if not released.any():
            break
        free |= released
    return beta


def _newton_step(problem: Problem, rows: Index, pull: Array, total: float) -> Array:
    """Minimise ½ dᵀ(K + ridge)d − pullᵀd over the free rows, subject to Σd = total."""
    from scipy.linalg import cho_factor, cho_solve

    hessian = problem.gram.block(rows, rows)
    scale = hessian.diagonal().max() or 1.0
    # A constant changes nothing while Σd is fixed, and fills the one direction that the
    # constraint holds. The shift covers repeated rows and low rank.
    hessian += scale
    hessian[np.diag_indices(len(rows))] += problem.ridge[rows] + 1e-12 * scale
    sides = np.column_stack([pull - pull.mean(), np.ones(len(rows))])
    step, balance = cho_solve(cho_factor(hessian, overwrite_a=True), sides).T
    return np.asarray(step + balance * (total - step.sum()) / balance.sum())
