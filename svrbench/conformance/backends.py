"""Problems with known answers, which a backend must solve or decline.

Each is built backwards: choose β, then the targets for which it meets the optimality conditions.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svrbench.api.backend import Backend
from svrbench.arrays import Array
from svrbench.dual.penalty import Penalty
from svrbench.dual.problem import NuProblem, Problem
from svrbench.errors import ConformanceError, FitError
from svrbench.gram.matrix import Gram
from svrbench.training.solver import usable_beta

_ROWS = 40
_TOL = 1e-6
_PLAIN = Penalty(tube=0.1, box=1.0)


@dataclass(frozen=True)
class _Known:
    """A check on one problem, with `advice` for a backend that gets it wrong."""

    advice: str
    penalty: Penalty = _PLAIN
    weighted: bool = False
    low_rank: bool = False
    target_unit: float = 1.0
    kernel_unit: float = 1.0
    warm: bool = False
    has_origin: bool = False
    has_budget: bool = False

    def __call__(self, backend: Backend) -> None:
        problem, answer = self.build()
        arrays = [problem.y, *problem.penalties]
        before = np.array(arrays)
        try:
            solve: Any = backend.solve_nu if self.has_budget else backend.solve
            solution = solve(problem, tol=_TOL, start=answer / 2 if self.warm else None)
            if solution is None and self.has_budget:  # the core's search needs only `solve`
                return
            beta = usable_beta(solution, backend, _ROWS)
        except FitError as error:
            raise ConformanceError(f"{error} {self.advice}") from error
        if not np.array_equal(before, arrays):
            raise ConformanceError("It changes the problem's arrays. Work on copies.")
        if fault := _infeasibility(problem, beta):
            raise ConformanceError(fault)
        found, best = problem.certify(beta), problem.certify(answer)
        if not found.meets(_TOL):
            raise ConformanceError(
                f"Its answer has a gap of {found.gap:.1e} at tol={_TOL:g}, and an objective of "
                f"{found.objective:.7g} where the optimum is {best.objective:.7g}. "
                f"{_ignored(problem, beta) or self.advice}"
            )

    def build(self) -> tuple[Problem, Array]:
        """The problem, and a β that solves it."""
        rng = np.random.default_rng(0)
        x = rng.normal(size=(_ROWS, 3))
        # Neighbours share a weight, so that each pair can be balanced on its own.
        weights = np.repeat(rng.uniform(0.3, 3, _ROWS // 2), 2) if self.weighted else None
        unit = self.target_unit / self.kernel_unit
        tube, ridge, lower, upper = self.penalty.by_row(_ROWS, weights)
        tube, lower, upper = tube * self.target_unit, lower * unit, upper * unit
        # Rows alternate between a coefficient above 0 and one below it.
        reach = np.minimum(upper[::2], -lower[1::2])
        shares = np.resize([1.0, 0.0, 1.0, 0.4, 0.0], _ROWS // 2)
        shares *= np.where(reach < math.inf, reach, unit)
        beta = np.column_stack([shares, -shares]).ravel()
        if self.has_origin:  # as the core adds it, for a model without an intercept
            x[-1], tube[-1], lower[-1], upper[-1] = 0.0, 0.0, -2.0 * _ROWS, 2.0 * _ROWS
            beta[-2:] = 0.7, -0.7
        beyond = ((beta >= upper) | (beta <= lower)) * rng.uniform(0.1, 1, _ROWS) * self.target_unit
        inside = tube * rng.uniform(-0.9, 0.9, _ROWS)
        inside += (upper == 0) * beyond - (lower == 0) * beyond
        residual = np.where(beta == 0, inside, np.sign(beta) * (tube + beyond) + ridge * beta)
        y = self._kernel(x, x) @ beta + residual
        gram, y = Gram(self._kernel, x), y - y.mean()
        if self.has_budget:
            budget = float(np.abs(beta).sum())
            return NuProblem(gram, y, 0 * tube, ridge, lower, upper, budget, _ROWS), beta
        return Problem(gram, y, tube, ridge, lower, upper), beta

    def _kernel(self, a: Array, b: Array) -> Array:
        plain = a @ b.T if self.low_rank else np.exp(-((a[:, None] - b) ** 2).sum(axis=2))
        return np.asarray(self.kernel_unit * plain)


def _infeasibility(problem: Problem, beta: Array) -> str:
    slack = 1e-5 * np.abs(beta).max()
    excess = np.maximum(beta - problem.upper, problem.lower - beta)
    if excess[row := int(excess.argmax())] > slack:
        return (
            f"Its answer leaves the box: β[{row}] is {beta[row]:.4g}, and must lie from "
            f"{problem.lower[row]:.4g} to {problem.upper[row]:.4g}. Keep each entry between "
            "problem.lower and problem.upper."
        )
    if abs(beta.mean()) > slack:
        return f"Its answer sums to {beta.sum():.2g}. Add the constraint Σβ = 0."
    if isinstance(problem, NuProblem) and problem.spent(beta) > (1 + 1e-5) * problem.budget:
        return f"Σ|β| is {problem.spent(beta):.4g}, above problem.budget of {problem.budget:.4g}."
    return ""


def _ignored(problem: Problem, beta: Array) -> str:
    """Which term, if any, the answer would be right without."""
    zeros = np.zeros(len(beta))
    for name, term, without in (
        ("ridge", "½ Σ problem.ridge[i] β[i]²", replace(problem, ridge=zeros)),
        ("tube", "Σ problem.tube[i] |β[i]|", replace(problem, tube=zeros)),
    ):
        if getattr(problem, name).any() and without.certify(beta).meets(100 * _TOL):
            return f"It solves the problem without its {name}. Add {term} to the objective."
    return ""


_RIDGE = "Add problem.ridge to the diagonal of K"
_SCALE = "Divide y, tube and the bounds by y's deviation before solving, and scale β back."
_UNEVEN = "Use both problem.lower and problem.upper, or raise NotApplicableError."
_FIRST_IS_ZERO = np.array([0.0, 1, 1, 1, 1, 1])
CHECKS = {
    "solves a tube and a box": _Known(
        "Minimise ½ βᵀKβ − yᵀβ + Σ tube |β|, and go on until problem.certify(β).meets(tol)."
    ),
    "solves a ridge without a box": _Known(
        f"{_RIDGE}, and allow for infinite bounds.", Penalty(tube=0.1, ridge=0.5)
    ),
    "solves a ridge with a box": _Known(f"{_RIDGE}.", Penalty(tube=0.1, ridge=0.5, box=1.0)),
    "solves a ridge without a tube": _Known(f"{_RIDGE}; the tube may be 0.", Penalty(ridge=0.5)),
    "solves a box with a near floor": _Known(_UNEVEN, Penalty(box=1.0, level=0.8)),
    "solves a box with a near ceiling": _Known(_UNEVEN, Penalty(box=1.0, level=0.2)),
    "solves weighted rows": _Known(
        "Take the ridge and the bounds of each row, and not only the first's.",
        Penalty(tube=0.1, ridge=0.5, box=1.0),
        weighted=True,
    ),
    "solves a tube for each row": _Known(
        "Take problem.tube of each row, or raise NotApplicableError.",
        Penalty(tube=np.linspace(0.02, 0.5, _ROWS), box=1.0),
    ),
    "solves one-sided bounds": _Known(
        "A bound may be 0. Allow for that, or raise NotApplicableError.",
        Penalty(
            tube=0.1,
            lower=-np.resize(_FIRST_IS_ZERO, _ROWS),
            upper=np.resize(_FIRST_IS_ZERO[::-1], _ROWS),
        ),
    ),
    "solves without an intercept": _Known(
        "One row may have a kernel of 0, no tube and wide bounds. Allow for that, or raise "
        "NotApplicableError.",
        low_rank=True,
        has_origin=True,
    ),
    "solves a budget, or leaves it": _Known(
        "In solve_nu, keep problem.spent(β) within problem.budget; or return None.", has_budget=True
    ),
    "solves a matrix of low rank": _Known(
        "K may be singular: problem.gram.factor() gives F with K = F Fᵀ.", low_rank=True
    ),
    "solves a tiny target": _Known(_SCALE, target_unit=1e-6),
    "solves a huge target": _Known(_SCALE, target_unit=1e6),
    "solves a large kernel": _Known("Scale β by the size of its bounds.", kernel_unit=1e3),
    "solves from a start": _Known(
        "`start` is only a hint: go on from it, or ignore it.", warm=True
    ),
}
