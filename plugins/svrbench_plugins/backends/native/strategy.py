"""Choose between the two methods, and stop on the duality gap.

Working sets are fastest on most problems, but their cost cannot be told in advance. That of the
interior-point method can. So the working sets go first, and whenever they have doubled their time,
the other method takes over if K has a rank for which it would take no longer than that.
"""

import math

import numpy as np

from svrbench import Array, Certificate, NuProblem, Problem, Solution
from svrbench_plugins.backends.native import interior_point
from svrbench_plugins.backends.native.block import Block
from svrbench_plugins.backends.native.budget import NuDescent
from svrbench_plugins.backends.native.effort import Effort
from svrbench_plugins.backends.native.working_sets import Descent

STALLED = "stopped by rounding error"

_FIRST_REVIEW = 4e6  # nanoseconds
_CHECK_GAIN = 0.3  # the gap is checked whenever the violation has fallen to this share
_FAR = 0.1  # gaps between this and 1 say little about which answer is better
_GRACE = 4  # after the interior-point method, working sets may multiply the time by this


def solve(
    problem: Problem, tol: float, start: Array | None, megabytes: float, most_steps: int
) -> Solution:
    """Solve to a relative gap of `tol`, with about `megabytes` for K and at most `most_steps`."""
    gram, n = problem.gram, len(problem.y)
    if gram.is_costly:
        megabytes /= 2
        gram.cache_rows(megabytes)
    effort, block = Effort(most_steps), Block(gram, megabytes)
    beta = np.zeros(n) if start is None else problem.certify(start).beta
    descent = _descent(problem, beta, block, effort)
    best, gap = None, 1.0
    if start is not None:
        best = problem.certify(beta)
        gap = best.gap

    deadline, least_time = math.inf, n * n * gram.entry_time
    while gap > tol:
        if deadline == math.inf and (effort.due or descent.stalled):
            time = math.inf if descent.stalled else max(effort.time, least_time)
            effort.review = max(2 * effort.time, 2 * least_time, _FIRST_REVIEW)
            if found := _by_factor(problem, tol, time, megabytes, effort):
                best = _better(best, found)
                descent = _descent(problem, best.beta, block, effort)
                gap, deadline = best.gap, _GRACE * effort.review
                effort.review = deadline
                continue
        if descent.stalled or effort.exhausted or effort.time >= deadline:
            break
        # The gap falls about in step with the violation, or faster.
        violation = descent.violation
        target = 0.7 * violation * tol / max(gap, tol)
        descent.reach(max(target, _CHECK_GAIN * violation), target)
        found = problem.certify(descent.answer())
        best, gap = _better(best, found), found.gap

    if gap > max(tol, _FAR):
        best = _better(best, problem.certify(np.zeros(n)))
    word = "converged" if gap <= tol else STALLED
    if gap > tol and effort.exhausted:
        word = f"stopped at max_iter={most_steps}"
    return Solution(beta if best is None else best.beta, word, effort.steps)


def _descent(problem: Problem, beta: Array, block: Block, effort: Effort) -> Descent:
    if isinstance(problem, NuProblem):
        return NuDescent.within(problem, beta, block, effort)
    return Descent.of(problem, beta, block, effort)


def _by_factor(
    problem: Problem, tol: float, time: float, megabytes: float, effort: Effort
) -> Certificate | None:
    """The interior-point method's answer, if K's rank lets it finish within `time`."""
    gram, n = problem.gram, len(problem.y)
    # Explicit features are no larger than the data itself.
    rank = max(min(n, int(megabytes * 2**20 / 8 / n / 3)), gram.explicit_rank)
    if time < math.inf:
        rank = min(rank, interior_point.affordable_rank(n, time))
    if rank == 0 or effort.exhausted or (factor := gram.factor(rank)) is None:
        return None
    found = interior_point.solve(problem, factor, tol / 2, effort)
    return found and problem.certify(found.beta)


def _better(old: Certificate | None, new: Certificate) -> Certificate:
    if old is None:
        return new
    if all(_FAR < gap <= 1.01 for gap in (old.gap, new.gap)):
        return new if new.primal <= old.primal else old
    return new if new.gap <= old.gap else old
