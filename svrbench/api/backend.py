"""The contract of backends."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from svrbench.api.plugin import Plugin
from svrbench.arrays import Array
from svrbench.dual.penalty import Penalty
from svrbench.dual.problem import NuProblem, Problem, Solution


@dataclass(frozen=True)
class Backend(Plugin):
    """Base class of a backend, which solves a `Problem`. svrbench certifies each answer itself."""

    kind: ClassVar[str] = "backend"

    @abstractmethod
    def solve(self, problem: Problem, *, tol: float, start: Array | None = None) -> Solution:
        """Find β with a relative duality gap of at most `tol`.

        `start` is a feasible β to begin from, which a backend may ignore. Raise
        `NotApplicableError` for a problem that the solver cannot express, and `FitError` if it
        gives no answer.
        """

    def solve_nu(
        self, problem: NuProblem, *, tol: float, start: Array | None = None
    ) -> Solution | None:
        """As `solve`, with the further constraint Σ|β| ≤ `problem.budget`.

        This is optional. On None, the core searches for the tube with several calls of `solve`.
        `start` may exceed the budget.
        """
        return None

    def rehearse(self) -> None:
        """Solve a tiny problem at default settings. Most backends need no other `warm_up`."""
        from svrbench.gram.matrix import Gram

        x = np.linspace(0, 1, 16)[:, None]
        gram = Gram(lambda a, b: np.exp(-np.abs(a - b.T)), x)
        type(self)().solve(
            Problem.of(Penalty(tube=0.1, box=1), gram, np.sin(6 * x[:, 0])), tol=1e-6
        )
