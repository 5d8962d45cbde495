"""Turn a penalty on the training rows into the problem that is solved."""

from svrbench.arrays import Array
from svrbench.dual.origin import WithOrigin, pinned
from svrbench.dual.penalty import Penalty
from svrbench.dual.problem import NuProblem, Problem
from svrbench.gram.matrix import Gram


def posed(penalty: Penalty, gram: Gram, y: Array, weights: Array | None = None) -> Problem:
    """A `NuProblem` if the penalty has a `nu`. With a `WithOrigin`, it has no intercept."""
    penalties = _, _, lower, upper = penalty.by_row(len(y), weights)
    if isinstance(gram, WithOrigin):
        problem = pinned(gram, y, penalties)
    else:
        problem = Problem(gram, y, *penalties)
    if penalty.nu is None:
        return problem
    budget = penalty.nu * float((upper - lower).sum()) / 2
    return NuProblem(gram, problem.y, *problem.penalties, budget, len(y))
