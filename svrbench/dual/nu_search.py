"""Solve a ν-problem on a backend that knows only the usual one.

For a fixed widening of the tubes it is the usual problem, whose Σ|β| falls as the widening grows.
So the search is for the widening at which that sum meets the budget.

The answer is a mix of the answers on both sides of that root. The mix meets the budget exactly,
even where the sum jumps, and its gap falls with the square of the distance between the two.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.certificate import Certificate, certify
from svrbench.dual.problem import NuProblem, Problem

Solve = Callable[[Problem, Array | None, float], Certificate]
"""Maps a problem, a start or None, and a gap to reach, to the certificate of an answer."""

_MOST_IDLE_SOLVES = 4  # in which the backend falls short, and the gap does not halve
_FIRST_SHARE = 0.5  # of the widening that a constant model would choose
_FIRST_GAP = 0.01
_GAP_PER_MISS = 0.01  # a solve goes to this times the square of the last one's miss
_OVERSHOOT = 1.3


@dataclass(frozen=True, eq=False)
class _Point:
    """An answer for one widening.

    Attributes
    ----------
    miss
        Σ|β| / budget − 1.
    is_exact
        Whether it was solved to the final tolerance.
    dual
        Its dual value, without the widening's term.
    """

    widening: float
    beta: Array
    miss: float
    is_exact: bool
    dual: float


def search(
    problem: NuProblem,
    solve: Solve,
    tol: float,
    start: Array | None,
    *,
    first_gap: float = _FIRST_GAP,
    most_solves: int = 60,
) -> Certificate:
    """The best answer found. Solves are rough at first, and exact only near the root."""
    zeros, tight = np.zeros(len(problem.y)), tol / 2
    if start is None:
        widening = _FIRST_SHARE * certify(problem, zeros).widening
    else:
        widening = certify(problem, start).widening
    # At this widening every row is inside its tube, with or without an intercept.
    points = [_Point(float(np.abs(problem.y).max()), zeros, -1.0, False, 0.0)]
    gap, best, idle = max(first_gap, tight), None, 0
    for _ in range(most_solves):
        answer = solve(problem.widened(widening), start, gap)
        spent, start = problem.spent(answer.beta), answer.beta
        dual = widening * spent - answer.objective
        last = _Point(widening, start, spent / problem.budget - 1, gap == tight, dual)
        points.append(last)
        if last.is_exact:
            found = certify(problem, _mix(*_bracket(points)))
            found = replace(found, infeasibility=max(found.infeasibility, answer.infeasibility))
            if found.meets(tol):
                return found
            has_gained = best is None or found.gap < best.gap / 2
            idle = 0 if has_gained else idle + (not answer.meets(tol))
            best = found if best is None or found.gap < best.gap else best
            if idle == _MOST_IDLE_SOLVES or (widening == 0 and last.miss <= 0):
                break
        widening = _next_widening(problem, points)
        is_same = widening == last.widening
        gap = tight if is_same else max(min(gap / 2, _GAP_PER_MISS * last.miss**2), tight)
    return best or certify(problem, points[-1].beta)


def _next_widening(problem: NuProblem, points: list[_Point]) -> float:
    last = points[-1]
    narrow, wide = _bracket(points)
    guess = _secant(problem, last, points[-2])
    if last.is_exact and not (narrow and narrow.is_exact and wide.is_exact):
        # A rough answer mixes badly, and may even be on the wrong side. Step across the root.
        guess = last.widening + _OVERSHOOT * (guess - last.widening)
        narrow, wide = _bracket([points[0], *(point for point in points if point.is_exact)])
    elif last.is_exact and narrow and _is_slow(points):
        # Where the two answers are equally good. If the sum jumps between them, it is there.
        guess = (narrow.dual - wide.dual) / (problem.budget * (narrow.miss - wide.miss))
    if narrow is None and not guess > 0:
        return 0.0
    low, high = narrow.widening if narrow else 0.0, wide.widening
    return guess if low < guess < high else (low + high) / 2


def _secant(problem: NuProblem, last: _Point, earlier: _Point) -> float:
    """Where log Σ|β| reaches the budget, on the line through two answers.

    If that line does not fall, it is drawn to a widening of 0 with every row at its bound.
    """
    if last.miss == -1:
        return last.widening / 2
    fullest = problem.spent(np.maximum(problem.upper, -problem.lower)) / problem.budget
    height = math.log1p(last.miss)
    for widening, share in (earlier.widening, 1 + earlier.miss), (0.0, fullest):
        run = last.widening - widening
        if share > 0 and (fall := math.log(share) - height) * run > 0:
            return last.widening + height * run / fall
    return math.nan


def _bracket(points: list[_Point]) -> tuple[_Point | None, _Point]:
    """The latest answer that overspends and the latest that does not, as far as they agree."""
    last = points[-1]
    if last.miss > 0:
        wider = (p for p in points[::-1] if p.miss <= 0 and p.widening >= last.widening)
        return last, next(wider, points[0])
    narrower = (p for p in points[::-1] if p.miss > 0 and p.widening <= last.widening)
    return next(narrower, None), last


def _mix(narrow: _Point | None, wide: _Point) -> Array:
    """The mix that meets the budget. A coefficient that the two share stays exactly as it is."""
    if narrow is None:
        return wide.beta
    return narrow.beta + narrow.miss / (narrow.miss - wide.miss) * (wide.beta - narrow.beta)


def _is_slow(points: list[_Point]) -> bool:
    """Whether the last solve failed to halve the miss, as happens beside a jump."""
    return abs(points[-1].miss) > min(abs(point.miss) for point in points[-3:-1]) / 2
