"""Descend by working sets: solve a block of rows, then update every row's slope in float64."""

import numpy as np

from svrbench import Array, Gram, Index, Problem
from svrbench_plugins.backends.native.block import Block
from svrbench_plugins.backends.native.effort import Effort
from svrbench_plugins.backends.native.point import Point

_ALL_AT_ONCE = 2000  # up to this many rows are one block
_ALL_AT_ONCE_CACHED = 6000  # or this many if K is cached whole, and a block is only a copy of it
_NEWCOMERS = 768  # a block takes the free rows and at least this many more
_GROWTH = 0.3  # or this many for each free row
_MOSTLY_FREE, _FAST_GROWTH = 0.7, 1.5  # or more, where most support vectors turn out free
_CROWDED = 2800  # the size of a block when the free rows are too many to keep
_NEARLY_ALL = 0.75  # a block this large takes the remaining rows too, and is then computed once
_BLOCK_GAIN = 0.1  # a block is solved to this share of the violation
_SHRUNK = 0.4  # the settled rows are set aside when the others are at most this share
_SHRUNK_GAIN = 0.03  # and are looked at again at this share of the violation
_RESOLUTION = 1e-16  # of the objective: float64 cannot tell a smaller gain from none
_NEW_LOW = 0.9  # a violation below this share of the lowest so far is progress
_MOST_IDLE_MOVES = 200

IDLE_GAIN = float(np.finfo(float).tiny)
"""The gain of a move that is to be accepted, though it is no progress."""


class Descent:
    """A point that moves towards the optimum of the rows in `gram`.

    Attributes
    ----------
    stalled
        Rounding allows no further progress.
    """

    def __init__(
        self, gram: Gram, point: Point, origin: Array, block: Block, effort: Effort
    ) -> None:
        """Products are taken of β − `origin`. With an origin of 0, the certificate shares them."""
        self._gram, self._origin, self._block, self._effort = gram, origin, block, effort
        self._base = point.pull + point.ridge * point.beta + gram.dot(point.beta - origin)
        self.point = point
        self.stalled = False
        self._sampled = np.zeros(len(gram), bool)
        self._lowest_violation, self._idle_moves = point.violation, 0

    @classmethod
    def of(cls, problem: Problem, beta: Array, block: Block, effort: Effort) -> "Descent":
        """A descent on the whole problem, from a feasible `beta`."""
        return cls(problem.gram, Point.of(problem, beta), np.zeros(len(beta)), block, effort)

    @property
    def violation(self) -> float:
        """How far it is from the optimum, in units of the target."""
        return self.point.violation

    def answer(self) -> Array:
        """The coefficients to certify."""
        return self.point.beta

    def reach(self, goal: float, target: float) -> None:
        """Go on to a violation of `goal`, or until a decision is due. Blocks aim at `target`."""
        while not self.stalled:
            self._move_to(self._propose(target))
            if self._has_reached(goal) or self._effort.due:
                return

    def _has_reached(self, goal: float) -> bool:
        return self.violation <= goal

    def _may_shrink(self) -> bool:
        return True

    def _solve_block(self, rows: Index, target: float) -> Array:
        """New coefficients for rows that fit in memory together."""
        return self._block.solve(self._gram, self.point, rows, target, self._effort)

    def _solve_part(self, rows: Index, goal: float) -> Array:
        """New coefficients for any number of rows, from a descent on those alone."""
        point = self.point.take(rows)
        part = Descent(self._gram.take(rows), point, point.beta, self._block, self._effort)
        part.reach(goal, goal)
        return part.point.beta

    def _judge(self, beta: Array, pull: Array) -> tuple[Point, float]:
        """The point that a move leads to, and how much lower the objective is there."""
        new = Point(beta, pull, self.point.limits, self.point.ridge)
        return new, new.gain_over(self.point)

    def _propose(self, target: float) -> Array:
        point, block, n = self.point, self._block, len(self._gram)
        most = _ALL_AT_ONCE_CACHED if self._gram.is_cached_whole else _ALL_AT_ONCE
        if block.holds(self._gram) or n <= min(most, block.capacity):
            return self._solve_block(np.arange(n), target)

        # Free rows are strongly coupled, so a block takes them all while it can.
        kept = point.free()
        growth = (
            _FAST_GROWTH if len(kept) > _MOSTLY_FREE * np.count_nonzero(point.beta) else _GROWTH
        )
        count = min(max(_NEWCOMERS, int(growth * len(kept))), block.capacity // 2)
        if n <= block.capacity and len(kept) + count > _NEARLY_ALL * n:
            return self._solve_block(np.arange(n), target)

        beta = point.beta.copy()
        rows = point.unsettled()
        if len(kept) + count < len(rows) < _SHRUNK * n and self._may_shrink():
            beta[rows] = self._solve_part(rows, max(target, _SHRUNK_GAIN * point.violation))
            return beta

        count = min(count, max(block.capacity - len(kept), _NEWCOMERS))
        sampled = None
        if len(kept) + count > block.capacity or self._will_outgrow_block(len(kept)):
            kept, count, sampled = kept[:0], min(block.capacity, _CROWDED), self._sampled
        gain = _SHRUNK_GAIN if len(rows) <= len(kept) + count else _BLOCK_GAIN
        rows = point.working_set(kept, count, self._effort.steps, sampled)
        target = max(target, gain * point.violation)
        beta[rows] = self._solve_block(rows, target)
        return beta

    def _will_outgrow_block(self, free: int) -> bool:
        """Whether the free rows are heading past a block's capacity, so that growing it is waste.

        That can be foreseen with a ridge and no bounds, where each row outside its tube ends up
        free, once there are enough free rows for the fit to be near its final shape.
        """
        point = self.point
        if free < _CROWDED or np.isfinite(point.limits[1:]).any():
            return False
        return free + point.count_entering() > self._block.capacity

    def _move_to(self, beta: Array) -> None:
        """Accept `beta` if float64 confirms that it is better."""
        old = self.point
        if np.isfinite(beta).all():
            pull = self._base - self._gram.dot(beta - self._origin) - old.ridge * beta
            entries = np.count_nonzero(beta != old.beta) * len(beta)
            self._effort.time += entries * self._gram.entry_time / 2
            new, gain = self._judge(beta, pull)
            if gain > 0:
                self.point = new
                if self._makes_progress(gain):
                    return
        self.stalled = self._effort.exhausted or not self._block.take_more_care()

    def _makes_progress(self, gain: float) -> bool:
        """Count the move that led to the present point, and say whether moves still achieve much.

        Near the limit of float64, rounding can make each move of a cycle look like a gain. Such
        moves are idle: they lower neither the violation nor, measurably, the objective.
        """
        point = self.point
        if (violation := max(point.violation, 0.0)) < _NEW_LOW * self._lowest_violation:
            self._lowest_violation, self._idle_moves = violation, 0
        elif gain > max(_RESOLUTION * np.abs(point.beta * self._base).sum(), IDLE_GAIN):
            self._idle_moves = 0
        else:
            self._idle_moves += 1
        if self._idle_moves < _MOST_IDLE_MOVES:
            return True
        self._idle_moves = 0  # the caller now takes more care, which gets its own chance
        return False
