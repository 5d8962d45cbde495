"""One tuned formulation of the problem for every solver that cvxpy can call."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.kernel import FeatureKernel
from svrbench.api.model import CvxpyModel, Regressor
from svrbench.arrays import Array
from svrbench.dual.problem import NuProblem, Problem, Solution
from svrbench.errors import FitError, NotApplicableError, describe

_LOW_RANK = 0.4  # of the rows: above it, a dense K makes the smaller system
_BYTES_PER_ENTRY = 100  # cvxpy's sparse copies of K, and the solver's factorisation
# A solver's residuals are not the gap. Where its "optimal" misses tol, it goes on at the next.
_ACCURACIES = (1e-1, 1e-3, 1e-5, 1e-7)


@dataclass(frozen=True)
class ProgramResult:
    """How the solve of a model's own program ended. `message` is the solver's word for that."""

    converged: bool
    message: str
    iterations: int
    objective: float


@dataclass(frozen=True)
class CvxpyBackend(Backend):
    """Base class of a backend that calls a solver through cvxpy, given its name and settings.

    Attributes
    ----------
    solver
        cvxpy's name for the solver.
    takes_quadratic
        False for a purely conic solver, which gets a factor of K and a single cone.
    """

    solver: ClassVar[str]
    takes_quadratic: ClassVar[bool] = True
    practical_rows: ClassVar[int | None] = 2_000

    @abstractmethod
    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        """The solver's options for residuals of `accuracy`, on a factor of K or on K itself."""

    def verdict(self, raw: Any) -> str | None:
        """Return the solver's status text from its raw result, or None to use cvxpy's.

        A solver that catches Ctrl-C must say "interrupted".
        """
        return None

    def memory(self, rows: int, kernel: Any) -> float:
        return 0.0 if isinstance(kernel, FeatureKernel) else _BYTES_PER_ENTRY * rows**2

    def warm_up(self) -> None:
        self.rehearse()

    def solve(self, problem: Problem, *, tol: float, start: Array | None = None) -> Solution:
        answers, steps = [], 0
        for solution in self._attempts(problem, tol):
            certificate, steps = problem.certify(solution.beta), steps + solution.iterations
            if certificate.meets(tol):
                return replace(solution, iterations=steps)
            answers.append((max(certificate.gap, certificate.infeasibility), solution))
        return replace(min(answers, key=lambda answer: answer[0])[1], iterations=steps)

    def solve_nu(
        self, problem: NuProblem, *, tol: float, start: Array | None = None
    ) -> Solution | None:
        """Solve a ν-problem. If a subclass has its own `solve`, return None to have that used."""
        if type(self).solve is not CvxpyBackend.solve:
            return None
        return self.solve(problem, tol=tol, start=start)

    def solve_program(self, program: Any, tol: float) -> ProgramResult:
        """Solve a model's own `cvxpy.Problem`, and give its variables their values."""
        import cvxpy as cp

        try:
            compiled = program.get_problem_data(self.solver, solver_opts={})
        except cp.SolverError as error:
            raise NotApplicableError(
                f"{self.name} cannot express this program. Use clarabel. ({describe(error)})"
            ) from error
        found, word = self._run(program, compiled, _ACCURACIES[0] * tol, low_rank=False)
        if found.status in cp.settings.INF_OR_UNB:
            raise FitError(
                f"{self.name} found the model's program {found.status.replace('_', ' ')}. Check "
                "its constraints and its objective."
            )
        if found.status not in cp.settings.SOLUTION_PRESENT:
            raise self._no_answer(word)
        program.unpack(found)
        return ProgramResult(found.status == cp.OPTIMAL, word, _steps(found), float(program.value))

    def _no_answer(self, word: str) -> FitError:
        return FitError(f"{self.name} gave no answer: {word}. Scale the data, or lower C.")

    def _run(
        self, program: Any, compiled: tuple[Any, Any, Any], accuracy: float, *, low_rank: bool
    ) -> tuple[Any, str]:
        """cvxpy's solution of a program, and the solver's word on how it ended."""
        data, chain, inverse = compiled
        settings = self.settings(max(accuracy, 1e-14), low_rank)
        raw = chain.solve_via_data(program, data, warm_start=True, solver_opts=settings)
        found = chain.invert(raw, inverse)  # `unpack_results` would also warn, or raise
        if (word := self.verdict(raw) or found.status) == "interrupted":
            raise KeyboardInterrupt
        return found, word

    def _attempts(self, problem: Problem, tol: float) -> Iterator[Solution]:
        """Ever more accurate answers, at least one, for as long as the solver converges."""
        import cvxpy as cp

        gram = problem.gram
        factor = gram.factor(int(_LOW_RANK * len(gram)) if self.takes_quadratic else None)
        program, z, unit = _formulate(problem, factor, self.takes_quadratic)
        compiled = program.get_problem_data(self.solver, solver_opts={})
        for attempt, share in enumerate(_ACCURACIES):
            found, word = self._run(program, compiled, share * tol, low_rank=factor is not None)
            beta = unit * np.asarray(found.primal_vars.get(z.id, np.nan))
            if np.isfinite(beta).all():
                yield Solution(beta, word, _steps(found))
            elif attempt == 0:
                raise self._no_answer(word)
            if found.status != cp.OPTIMAL:
                return


def program_refusal(model: Regressor, backend: type[Backend]) -> str:
    """Why this backend cannot run the model, if the model writes a program and it takes none."""
    if not isinstance(model, CvxpyModel) or issubclass(backend, CvxpyBackend):
        return ""
    return (
        f"{model.name} writes its own cvxpy program, which {backend.name} cannot run. Use "
        "--backend clarabel, or ecos, osqp or scs."
    )


def _steps(found: Any) -> int:
    import cvxpy as cp

    return int(found.attr.get(cp.settings.NUM_ITERS) or 0)


def _formulate(problem: Problem, factor: Array | None, quadratic: bool) -> tuple[Any, Any, float]:
    """The cvxpy problem in z = β / unit, scaled so that y and z are both of order one."""
    import cvxpy as cp

    spread = problem.y.std()
    y, tube = (problem.y - problem.y.mean()) / spread, problem.tube / spread
    box = np.median(np.maximum(problem.upper, -problem.lower)) / spread
    size = min(1.0, box, 1 / max(float(np.median(problem.ridge)), 1.0))
    unit = float(spread * size)
    ridge, lower, upper = size * problem.ridge, problem.lower / unit, problem.upper / unit

    z = cp.Variable(len(y))
    if factor is None:
        matrix = size * problem.gram.dense() + np.diag(ridge)
        squares = cp.quad_form(z, matrix, assume_PSD=True)
    else:
        terms = [np.sqrt(size) * factor.T @ z]
        if ridge.any():
            terms.append(cp.multiply(np.sqrt(ridge), z))
        # As a cone, the sum is set against this constant, and a solver does best if they are alike.
        balance = 1.0 if quadratic else np.sqrt(len(y))
        squares = balance * cp.quad_over_lin(cp.hstack(terms), balance)
    objective = squares / 2 - y @ z
    constraints = [cp.sum(z) == 0]
    top, bottom = z, -z
    if tube.any() or isinstance(problem, NuProblem):
        magnitude = cp.Variable(len(y))
        objective += tube @ magnitude
        constraints += [z <= magnitude, -z <= magnitude]
        if isinstance(problem, NuProblem):
            constraints.append(
                cp.mean(magnitude[: problem.rows]) <= problem.budget / unit / problem.rows
            )
        if np.array_equal(lower, -upper):
            top, bottom = magnitude, None
    for side, bound in (top, upper), (bottom, -lower):
        if side is not None and (finite := np.isfinite(bound)).any():
            constraints.append(side[finite] <= bound[finite])
    return cp.Problem(cp.Minimize(objective), constraints), z, unit
