"""Call a backend for each problem of one fit, and keep the account of its time and steps."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from svrbench.api.backend import Backend
from svrbench.arrays import Array
from svrbench.dual.certificate import Certificate, certify, project
from svrbench.dual.gap_watch import SolveClock
from svrbench.dual.nu_search import search
from svrbench.dual.problem import NuProblem, Problem, Solution
from svrbench.errors import FitError, NotApplicableError
from svrbench.gram.definiteness import check_all_rows
from svrbench.gram.matrix import Gram, IndefiniteError


class Solver:
    """A backend at work on one fit. Calling it solves a problem, and certifies the answer.

    The certificate builds on the last product that the backend asked `gram` for, and allows for the
    rounding of all its updates. With `audit`, a sample of its rows is first computed from nothing,
    and so is the whole if any of them disagrees or the answer falls short.

    Attributes
    ----------
    message
        The backend's word on how its last solve ended.
    """

    def __init__(self, backend: Backend, gram: Gram, *, audit: bool) -> None:
        self.backend, self.clock, self._audit = backend, SolveClock(gram), audit
        self.iterations, self.message = 0, ""

    def __call__(self, problem: Problem, start: Array | None, tol: float) -> Certificate:
        if problem.is_trivial:
            with self.clock.solving(problem):
                beta = np.zeros(len(problem.y))
            return self.certify(problem, beta)
        if start is not None:
            start, _ = project(problem, np.clip(start, problem.lower, problem.upper))
        if (answer := self._solve_counted_rows(problem, start, tol)) is None:
            assert isinstance(problem, NuProblem)
            return search(problem, self, tol, start)
        if self._audit:
            problem.gram.audit_product()
        raw = certify(problem, answer)
        if self._audit and raw.drift > 1 and not raw.meets(tol):
            problem.gram.forget_product()
            raw = certify(problem, answer)
        return raw

    def certify(self, problem: Problem, beta: Array, intercept: float | None = None) -> Certificate:
        """The certificate, with a gap of 0 for a constant that has no loss, where it is 0 / 0."""
        if problem.is_trivial and not beta.any():
            return replace(certify(problem, beta), gap=0.0, absolute_gap=0.0, scale=0.0)
        return certify(problem, beta, intercept)

    def shortfall(self, raw: Certificate, tol: float) -> str:
        """Why an answer is not certified, and what to do."""
        fault = (
            f"The gap of {raw.gap:.1e} is above tol={tol:g}."
            if raw.is_feasible(tol)
            else f"The answer breaks the constraints by {raw.infeasibility:.1e} of its size."
        )
        word = f" {self.backend.name} said: {self.message}." if self.message else ""
        return f"{fault}{word} Scale the data, lower C, raise tol or try another backend."

    def _solve_counted_rows(
        self, problem: Problem, start: Array | None, tol: float
    ) -> Array | None:
        """As `_solve`, but the backend never sees a row whose bounds are both 0."""
        if problem.is_two_sided or (counts := problem.lower < problem.upper).all():
            return self._solve(problem, start, tol)
        if isinstance(problem, NuProblem):
            return None
        rows, beta = np.flatnonzero(counts), np.zeros(len(counts))
        part = Problem(problem.gram.take(rows), *(a[rows] for a in (problem.y, *problem.penalties)))
        beta[rows] = self._solve(part, None if start is None else start[rows], tol)
        return beta

    def _solve(self, problem: Problem, start: Array | None, tol: float) -> Array | None:
        """The backend's β, or None if it leaves a ν-problem to the core.

        If the backend fails, the matrix may be to blame.
        """
        is_nu = isinstance(problem, NuProblem)
        solve: Any = self.backend.solve_nu if is_nu else self.backend.solve
        try:
            with self.clock.solving(given := _scratch_copy(problem)):
                solution = solve(given, tol=tol, start=start)
            if is_nu and solution is None:
                return None
            beta = usable_beta(solution, self.backend, len(problem.y))
        except (IndefiniteError, NotApplicableError):
            raise
        except Exception:
            check_all_rows(problem.gram)
            raise
        self.iterations += solution.iterations
        self.message = solution.message
        return beta


def _scratch_copy(problem: Problem) -> Problem:
    """The problem with arrays of its own. What a backend writes there changes no certificate."""
    _ = problem.spread  # computed once for both
    twin, arrays = copy(problem), vars(problem).items()
    vars(twin).update({name: a.copy() for name, a in arrays if isinstance(a, np.ndarray)})
    return twin


def usable_beta(solution: Solution, backend: Backend, rows: int) -> Array:
    """The backend's β, if it is of the right kind."""
    if not isinstance(solution, Solution):
        found = type(solution).__name__
        raise FitError(f"The backend {backend.name!r} returned {found}, not a svrbench.Solution.")
    beta = np.array(solution.beta, np.float64)
    if beta.shape != (rows,) or not np.isfinite(beta).all():
        raise FitError(
            f"The backend {backend.name!r} must return {rows} finite coefficients, but gave shape "
            f"{beta.shape} with {np.count_nonzero(~np.isfinite(beta))} NaN or infinite. "
            f"{solution.message}".strip()
        )
    return beta
