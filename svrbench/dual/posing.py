"""Turn a penalty on the training rows into the problem that is solved, and its solution back."""

from svrbench.arrays import Array, Index
from svrbench.dual.origin import WithOrigin, pinned
from svrbench.dual.penalty import Penalty
from svrbench.dual.problem import NuProblem, Problem
from svrbench.gram.matrix import Gram


class Posing:
    """The problems of one fit, and the way back from their solutions to the training rows.

    With an intercept, their targets are centred. Without one, they have the origin as a last row.

    Attributes
    ----------
    gram
        The problems' matrix.
    """

    def __init__(
        self, gram: Gram, y: Array, weights: Array | None = None, *, fit_intercept: bool = True
    ) -> None:
        self.gram = gram if fit_intercept else WithOrigin(gram)
        self._of_rows, self._weights, self._fit_intercept = gram, weights, fit_intercept
        self._offset = float(y.mean()) if fit_intercept else 0.0
        self._y = y - self._offset

    def problem(self, penalty: Penalty) -> Problem:
        """The problem for `penalty`, which is a `NuProblem` if that has a `nu`."""
        rows = len(self._y)
        penalties = _, _, lower, upper = penalty.by_row(rows, self._weights)
        if self._fit_intercept:
            problem = Problem(self.gram, self._y, *penalties)
        else:
            problem = pinned(self.gram, self._y, penalties)
        if penalty.nu is None:
            return problem
        budget = penalty.nu * float((upper - lower).sum()) / 2
        return NuProblem(self.gram, problem.y, *problem.penalties, budget, rows)

    def on_rows(self, values: Array) -> Array:
        """A copy of a problem's `values` for the training rows alone."""
        return values[: len(self._y)].copy()

    def intercept(self, found: float) -> float:
        """The intercept for the training rows' own targets, from the one `found` for a problem."""
        return found + self._offset if self._fit_intercept else 0.0

    def model(self, beta: Array, intercept: float) -> tuple[Index, Array, float]:
        """The support vectors, coefficients and intercept that a problem's solution gives."""
        return self._of_rows.model(self.on_rows(beta), self.intercept(intercept))
