"""Coefficients with their exact slopes, and the rows that are most worth working on."""

import numpy as np
from numpy.typing import NDArray

from svrbench import Array, Index, Problem, compiled
from svrbench_plugins.backends.native.pair_steps import offsets

_WORST = 0.02  # the share of a working set's newcomers that comes from each extreme


class Point:
    """β, and how the objective responds to each row, in float64.

    Parameters
    ----------
    pull
        y − Kβ − ridge · β.
    limits
        The tube, lower bound and upper bound of each row, of shape (3, n).

    Attributes
    ----------
    up, down, violation
        As in `pair_steps`.
    """

    def __init__(self, beta: Array, pull: Array, limits: Array, ridge: Array) -> None:
        self.beta, self.pull, self.limits, self.ridge = beta, pull, limits, ridge
        self.slope, self.up, self.down, self._top, self._bottom = _slopes(beta, pull, limits)
        self.violation = self._top - self._bottom
        self.middle = (self._top + self._bottom) / 2

    @classmethod
    def of(cls, problem: Problem, beta: Array) -> "Point":
        """The point `beta` of a problem."""
        pull = problem.y - problem.gram.dot(beta) - problem.ridge * beta
        limits = np.array([problem.tube, problem.lower, problem.upper])
        return cls(beta, pull, limits, problem.ridge)

    def take(self, rows: Index) -> "Point":
        """The same point, on some of the rows."""
        return Point(self.beta[rows], self.pull[rows], self.limits.take(rows, 1), self.ridge[rows])

    def gain_over(self, other: "Point") -> float:
        """How much lower the objective is here. It is quadratic, so the mean slope is exact."""
        return _gain(other.beta, other.pull, self.beta, self.pull, self.limits, self.middle)

    def free(self) -> Index:
        """The rows that are neither at zero nor at a bound."""
        return np.flatnonzero(self.up == self.down)

    def unsettled(self) -> Index:
        """The rows that are in some violating pair."""
        return np.flatnonzero((self.up >= self._bottom) | (self.down <= self._top))

    def violators(self) -> NDArray[np.bool_]:
        """Whether each row would gain from moving."""
        rising, falling = self._margins()
        return (rising < 0) | (falling < 0)

    def sides(self) -> Array:
        """The sign of each coefficient or, for one at zero, of the move that it is nearer to."""
        rising, falling = self._margins()
        return np.where(np.where(self.beta, self.beta > 0, rising < falling), 1.0, -1.0)

    def count_entering(self) -> int:
        """Count the rows at zero that would gain from leaving it."""
        return int(np.count_nonzero((self.beta == 0) & self.violators()))

    def working_set(
        self, kept: Index, count: int, seed: int, sampled: NDArray[np.bool_] | None = None
    ) -> Index:
        """`kept`, and up to `count` more rows.

        The worst violators lie close together, where a few of them mend the fit and the others
        stay put. So most newcomers are a random sample of all violators, while there are enough.

        If `sampled` is given, it marks the rows that earlier samples took, and is updated. No row
        is then sampled again until all violators have had their turn.
        """
        rising, falling = self._margins()
        rising[kept] = falling[kept] = np.inf
        violators = np.flatnonzero((rising < 0) | (falling < 0))
        chosen = np.zeros(len(self.beta), bool)
        chosen[kept] = True
        worst = count // 2
        if len(violators) > count:
            worst = max(int(_WORST * count), 1)
            rng = np.random.default_rng(seed)
            size = count - 2 * worst
            if sampled is None:
                chosen[rng.choice(violators, size, replace=False, shuffle=False)] = True
            else:
                chosen[_next_in_turn(rng.permutation(violators), size, sampled)] = True
        for side in rising, falling:
            chosen[np.argpartition(side, worst)[:worst]] = True
        return np.flatnonzero(chosen)

    def _margins(self) -> tuple[Array, Array]:
        """What each row loses for a unit of rise, and of fall, at the likeliest intercept."""
        free = self.up[self.up == self.down]
        intercept = free.mean() if len(free) else self.middle
        return intercept - self.up, self.down - intercept


def _next_in_turn(rows: Index, size: int, sampled: NDArray[np.bool_]) -> Index:
    """Take `size` of `rows`, those not yet `sampled` first. When they run out, start a new turn."""
    waiting, again = rows[~sampled[rows]][:size], rows[sampled[rows]]
    if len(waiting) == size:
        sampled[waiting] = True
        return waiting
    again = again[: size - len(waiting)]
    sampled[:] = False
    sampled[again] = True
    return np.concatenate([waiting, again])


@compiled()
def _slopes(beta: Array, pull: Array, limits: Array) -> tuple[Array, Array, Array, float, float]:
    slope, up, down = np.empty(len(beta)), np.empty(len(beta)), np.empty(len(beta))
    for k in range(len(beta)):
        slope[k] = pull[k] - limits[0, k] * np.sign(beta[k])
        above, below = offsets(beta[k], 0.0, limits[0, k], limits[1, k], limits[2, k])
        up[k], down[k] = slope[k] + above, slope[k] + below
    top, bottom = -np.inf, np.inf
    for k in range(len(beta)):
        top, bottom = max(top, up[k]), min(bottom, down[k])
    return slope, up, down, top, bottom


@compiled(reorder=True)
def _gain(
    old: Array, old_pull: Array, new: Array, new_pull: Array, limits: Array, b: float
) -> float:
    total = 0.0
    for k in range(len(old)):
        total += (new[k] - old[k]) * ((old_pull[k] + new_pull[k]) / 2 - b)
        total -= limits[0, k] * (abs(new[k]) - abs(old[k]))
    return total
