"""Working sets for a ν-problem, in which the tube is found together with the coefficients.

While the fit is rough, each block is an ordinary one, at the tube that is best for the residuals.

After that, each row of a block keeps to one side of zero, so that Σ|β| is linear: sidesᵀβ. The
budget enters as an augmented Lagrangian, which widens the tube by a stiffness for each unit that is
spent. That only adds stiffness · sides sidesᵀ to the block's matrix. The pair steps are the same.
"""

import numpy as np

from svrbench import Array, Index, NuProblem
from svrbench_plugins.backends.native.block import Block
from svrbench_plugins.backends.native.effort import Effort
from svrbench_plugins.backends.native.point import Point
from svrbench_plugins.backends.native.working_sets import IDLE_GAIN, Descent

_NEAR = 0.1  # the fit is rough while more than this share of the budget is left
_ROUGH_GAIN = 0.1  # a rough block is solved to this share of the violation
_MET = 1e-3  # of the budget: from there on, the gap is worth checking
_STIFFEST = 0.25  # of K's diagonal: more would cost the block's float32 its digits
_STIFFEST_IF_FLAT = 100.0  # spreads of the target for the whole budget, if K hardly matters
_LEAST_PUSH = 0.1  # of the targets' spread


class NuDescent(Descent):
    """A descent whose tubes are wider than the problem's by `widening`, which it adjusts."""

    def __init__(
        self,
        problem: NuProblem,
        point: Point,
        widening: float,
        origin: Array,
        block: Block,
        effort: Effort,
    ) -> None:
        self._problem, self.widening = problem, widening
        self._counted = (np.arange(len(origin)) < problem.rows).astype(float)
        self._limits = np.array([problem.tube, problem.lower, problem.upper])
        self._stiffest = max(
            _STIFFEST * float(np.mean(problem.gram.diagonal() + problem.ridge)),
            _STIFFEST_IF_FLAT * problem.spread / problem.budget,
        )
        self._is_rough = False
        self._move = widening, 0.0  # the widening at which the last block began, and its stiffness
        super().__init__(problem.gram, self._widened(point, widening), origin, block, effort)

    @classmethod
    def within(cls, problem: NuProblem, beta: Array, block: Block, effort: Effort) -> "NuDescent":
        """A descent on the whole problem, from a feasible `beta`."""
        point = Point.of(problem, beta)
        widening = problem.best_widening(point.pull + point.ridge * beta)
        descent = cls(problem, point, widening, np.zeros(len(beta)), block, effort)
        descent._is_rough = True
        return descent

    @property
    def violation(self) -> float:
        """With the change of the tube that the rest of the budget would take, roughly."""
        share = self._unspent(self.point.beta) / self._problem.budget
        return self.point.violation + abs(share) * self.widening

    def answer(self) -> Array:
        """The coefficients, with any excess over the budget taken from the free rows."""
        beta, excess = self.point.beta, -self._unspent(self.point.beta)
        if excess <= 0:
            return beta
        free, beta = self.point.free(), beta.copy()
        free = free[free < self._problem.rows]
        sides = [free[beta[free] > 0], free[beta[free] < 0]]
        if all(np.abs(beta[rows]).sum() > excess / 2 for rows in sides):
            for rows in sides:
                beta[rows] *= 1 - excess / 2 / np.abs(beta[rows]).sum()
        return beta

    def _has_reached(self, goal: float) -> bool:
        return super()._has_reached(goal) and self._meets_budget

    def _may_shrink(self) -> bool:
        return self._meets_budget

    def _solve_block(self, rows: Index, target: float) -> Array:
        point = self.point
        if self._is_rough:
            self._move = self.widening, 0.0
            return super()._solve_block(rows, max(target, _ROUGH_GAIN * point.violation))
        sides = point.sides() * self._counted
        # The block is a sample of the violators, and spends their share of what is left.
        violates = point.violators()
        wanted = self._unspent(point.beta) * (violates[rows].sum() + 1) / (violates.sum() + 1)
        # The push that this gives the tube must not take it below zero.
        push = self.widening if wanted > 0 else max(self.widening, _LEAST_PUSH * self._spread)
        stiffness = push / abs(wanted) if push < self._stiffest * abs(wanted) else self._stiffest
        widening = self.widening - stiffness * wanted
        self._move = widening, stiffness
        tube, lower, upper = self._limits
        limits = np.array([tube * (sides == 0), lower * (sides <= 0), upper * (sides >= 0)])
        one_sided = Point(point.beta, point.pull - sides * (tube + widening), limits, point.ridge)
        coupling = np.sqrt(stiffness) * sides[rows]
        return self._block.solve(self._gram, one_sided, rows, target, self._effort, coupling)

    def _solve_part(self, rows: Index, goal: float) -> Array:
        problem, point = self._problem, self.point.take(rows)
        y, tube, ridge, lower, upper = (values[rows] for values in (problem.y, *problem.penalties))
        counted = self._counted[rows]
        budget = float((counted * np.abs(point.beta)).sum()) + self._unspent(self.point.beta)
        budget = max(budget, _MET * problem.budget)
        gram = self._gram.take(rows)
        part = NuProblem(gram, y, tube, ridge, lower, upper, budget, int(counted.sum()))
        descent = NuDescent(part, point, self.widening, point.beta, self._block, self._effort)
        descent.reach(goal, goal)
        self._move = descent.widening, 0.0
        return descent.point.beta

    def _judge(self, beta: Array, pull: Array) -> tuple[Point, float]:
        problem, old, (began, stiffness) = self._problem, self.point, self._move
        ended = began + stiffness * (problem.spent(beta) - problem.spent(old.beta))
        new = Point(beta, pull, old.limits, old.ridge)
        gain = self._widened(new, (began + ended) / 2).gain_over(old)
        has_moved = gain > 0
        if gain == 0 and (self._is_rough or ended != self.widening):
            gain = IDLE_GAIN  # it is no fault of rounding if only the tube can move
        if gain <= 0:
            return new, gain
        self.widening = max(ended, 0.0)
        if self._is_rough or not has_moved:
            is_far = self._unspent(beta) > _NEAR * problem.budget
            self._is_rough = has_moved and is_far and new.violation > self.widening
            self.widening = problem.best_widening(pull + old.ridge * beta)
        return self._widened(new, self.widening), gain

    @property
    def _meets_budget(self) -> bool:
        unspent = self._unspent(self.point.beta) / self._problem.budget
        return abs(unspent) <= _MET or (unspent > 0 and self.widening <= _MET * self._spread)

    @property
    def _spread(self) -> float:
        return self._problem.spread

    def _unspent(self, beta: Array) -> float:
        return self._problem.budget - self._problem.spent(beta)

    def _widened(self, point: Point, widening: float) -> Point:
        limits = self._limits.copy()
        limits[0] += widening * self._counted
        return Point(point.beta, point.pull, limits, point.ridge)
