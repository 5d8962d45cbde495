"""Solve a model's penalties one after another, until its answer has settled."""

from dataclasses import dataclass, replace
from typing import Any

from svrbench.api.model import Model, Round, TrainingData
from svrbench.arrays import Array
from svrbench.dual.certificate import Certificate, relative_gap
from svrbench.dual.penalty import Penalty
from svrbench.dual.posing import posed
from svrbench.dual.problem import Problem
from svrbench.errors import FitError
from svrbench.gram.matrix import Gram
from svrbench.training.solver import Solver

_TIGHTER = 0.1
_TIGHTEST = 1e-3  # of the tolerance
_WITHIN_REACH = 2  # times the gap at which a backend gave up


@dataclass(frozen=True, eq=False)
class Outcome:
    """The last answer and its problem. Its gap is that of the whole formulation.

    `shortfall` says why it is not certified, or is empty if it is.
    """

    penalty: Penalty
    problem: Problem
    raw: Certificate
    shortfall: str


@dataclass(frozen=True, eq=False)
class Rounds:
    """One fit of `model`, to the targets of `data` less `offset`."""

    model: Model
    data: TrainingData
    gram: Gram
    offset: float
    solver: Solver
    tol: float

    def run(self, penalty: Penalty, start: Array | None) -> Outcome:
        """Go on from the first penalty until the model is done, or its answer has settled.

        If the model ends the rounds, each of them must have been certified. If they settle, the
        earlier ones were only a way to the last answer, which is judged on the penalty it leads to.
        """
        model, data, tol = self.model, self.data, self.tol
        y = data.y - self.offset
        problem, aim, worst = posed(penalty, self.gram, y, data.weights), tol, 0.0
        for number in range(1, max(model.max_rounds, 1) + 1):
            raw = self.solver(problem, start, aim)
            last, worst = self._round(number, penalty, raw), max(worst, raw.gap)
            own = relative_gap(model.duality_gap(data, last), raw.scale) if raw.scale else 0.0
            if (following := model.next_penalty(data, last)) is None:
                return self._outcome(penalty, problem, replace(raw, gap=max(worst, own)))
            penalty = _checked(following, model, "next_penalty")
            problem, start = posed(penalty, self.gram, y, data.weights), raw.beta
            again = self.solver.certify(problem, raw.beta, raw.intercept)
            # Where the backend fell short, the rounds can settle no further than it came.
            reach = tol if raw.gap <= tol else _WITHIN_REACH * raw.gap
            if again.is_feasible(tol) and again.gap <= reach:
                if own <= reach or aim <= _TIGHTEST * tol:
                    moved = max(again.infeasibility, raw.infeasibility)
                    whole = replace(again, gap=max(again.gap, own), infeasibility=moved)
                    return self._outcome(penalty, problem, whole)
                aim *= _TIGHTER
        gap = max(again.gap, own, again.infeasibility)
        message = (
            f"{model.name} had not settled after {number} rounds: for the next, its answer has a "
            f"gap of {gap:.1e}, and tol={tol:g}. Lower C or raise tol."
        )
        solved = posed(last.penalty, self.gram, y, data.weights)
        return Outcome(last.penalty, solved, replace(raw, gap=gap), message)

    def _round(self, number: int, penalty: Penalty, raw: Certificate) -> Round:
        """What the model sees: the training rows alone, in arrays of its own."""
        rows = len(self.data.y)
        intercept = raw.intercept + self.offset if self.data.fit_intercept else 0.0
        return Round(number, penalty, raw.beta[:rows].copy(), intercept, raw.residual[:rows].copy())

    def _outcome(self, penalty: Penalty, problem: Problem, raw: Certificate) -> Outcome:
        shortfall = "" if raw.meets(self.tol) else self.solver.shortfall(raw, self.tol)
        return Outcome(penalty, problem, raw, shortfall)


def first_penalty(model: Model, data: TrainingData) -> Penalty:
    """The penalty of the model's first round on these rows."""
    return _checked(model.penalty_for(data), model, "penalty")


def _checked(penalty: Any, model: Model, method: str) -> Penalty:
    """What a `method` of the model returned, if that is a penalty."""
    if not isinstance(penalty, Penalty):
        raise FitError(f"The {method} of {model.name} is {penalty!r}. Return svrbench.Penalty.")
    return penalty
