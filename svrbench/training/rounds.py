"""Solve a model's penalties one after another, until its answer has settled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svrbench.api.model import Model, Round, TrainingData
from svrbench.arrays import Array
from svrbench.dual.certificate import Certificate, relative_gap
from svrbench.dual.penalty import Penalty
from svrbench.dual.posing import Posing
from svrbench.dual.problem import Problem
from svrbench.errors import FitError
from svrbench.training.solver import Solver

_TIGHTER = 0.1
_TIGHTEST = 1e-3  # of the tolerance
_WITHIN_REACH = 2  # times the gap at which a backend gave up


@dataclass(frozen=True, eq=False)
class RoundsResult:
    """The last answer and its problem. Its gap is that of the whole formulation.

    `shortfall` says why it is not certified, or is empty if it is.
    """

    penalty: Penalty
    problem: Problem
    raw: Certificate
    shortfall: str


@dataclass(frozen=True, eq=False)
class _Step:
    """A round that is still to come, and the last answer as it is `judged` on that problem."""

    number: int
    penalty: Penalty
    problem: Problem
    judged: Certificate
    is_solved: bool


@dataclass(frozen=True, eq=False)
class Rounds:
    """One fit of `model` to `data`."""

    model: Model
    data: TrainingData
    posing: Posing
    solver: Solver
    tol: float

    def run(self, penalty: Penalty, start: Array | None) -> RoundsResult:
        """Go on from the first penalty until the model is done, or its answer has settled.

        If the model ends the rounds, each of them must have been certified. If they settle, the
        earlier ones were only a way to the last answer, which is judged on the penalty it leads to.
        """
        model, tol = self.model, self.tol
        number, problem, aim, worst = 1, self.posing.problem(penalty), tol, 0.0
        while True:
            raw = self.solver(problem, start, aim)
            last, worst = self._round(number, penalty, raw), max(worst, raw.gap)
            own = relative_gap(model.duality_gap(self.data, last), raw.scale) if raw.scale else 0.0
            if (following := self._penalty_after(last)) is None:
                return self._outcome(penalty, problem, replace(raw, gap=max(worst, own)))
            # Where the backend fell short, the rounds can settle no further than it came.
            reach = tol if raw.gap <= tol else _WITHIN_REACH * raw.gap
            step = self._step(number + 1, following, raw, reach)
            if step.is_solved and own > reach and aim > _TIGHTEST * tol:
                aim *= _TIGHTER
            elif (step := self._past_solved(step, raw, reach)).is_solved:
                moved = max(step.judged.infeasibility, raw.infeasibility)
                whole = replace(step.judged, gap=max(step.judged.gap, own), infeasibility=moved)
                return self._outcome(step.penalty, step.problem, whole)
            if step.number > model.max_rounds:
                break
            number, penalty, problem, start = step.number, step.penalty, step.problem, raw.beta
        gap = max(step.judged.gap, own, step.judged.infeasibility)
        message = (
            f"{model.name} had not settled after {step.number - 1} rounds: for the next, its "
            f"answer has a gap of {gap:.1e}, and tol={tol:g}. Lower C or raise tol."
        )
        return RoundsResult(penalty, problem, replace(raw, gap=gap), message)

    def _past_solved(self, step: _Step, raw: Certificate, reach: float) -> _Step:
        """The first round from `step` on that the answer `raw` does not solve, or else the last.

        One round that changes nothing is not the end, since a model may follow a schedule.
        """
        while step.is_solved and step.number <= self.model.max_rounds:
            following = self._penalty_after(self._round(step.number, step.penalty, raw))
            if following is None:
                break
            if all(map(np.array_equal, vars(following).values(), vars(step.penalty).values())):
                step = replace(step, number=step.number + 1)
            else:
                step = self._step(step.number + 1, following, raw, reach)
        return step

    def _step(self, number: int, penalty: Penalty, raw: Certificate, reach: float) -> _Step:
        problem = self.posing.problem(penalty)
        judged = self.solver.certify(problem, raw.beta, raw.intercept)
        is_solved = judged.is_feasible(self.tol) and judged.gap <= reach
        return _Step(number, penalty, problem, judged, is_solved)

    def _penalty_after(self, last: Round) -> Penalty | None:
        following = self.model.next_penalty(self.data, last)
        return None if following is None else _checked(following, self.model, "next_penalty")

    def _round(self, number: int, penalty: Penalty, raw: Certificate) -> Round:
        """What the model sees: the training rows alone, in arrays of its own."""
        beta, residual = map(self.posing.on_rows, (raw.beta, raw.residual))
        return Round(number, penalty, beta, self.posing.intercept(raw.intercept), residual)

    def _outcome(self, penalty: Penalty, problem: Problem, raw: Certificate) -> RoundsResult:
        shortfall = "" if raw.meets(self.tol) else self.solver.shortfall(raw, self.tol)
        return RoundsResult(penalty, problem, raw, shortfall)


def first_penalty(model: Model, data: TrainingData) -> Penalty:
    """The penalty of the model's first round on these rows."""
    return _checked(model.penalty_for(data), model, "penalty")


def _checked(penalty: Any, model: Model, method: str) -> Penalty:
    """What a `method` of the model returned, if that is a penalty."""
    if not isinstance(penalty, Penalty):
        raise FitError(f"The {method} of {model.name} is {penalty!r}. Return svrbench.Penalty.")
    return penalty
