from dataclasses import dataclass
from typing import Any

from svrbench import CvxpyBackend, param


@dataclass(frozen=True)
class Clarabel(CvxpyBackend):
    """Clarabel, an interior-point solver for quadratic objectives on cones."""

    name = "clarabel"
    solver = "CLARABEL"
    requires = ("cvxpy", "clarabel")
    in_default_sweep = True

    max_iter: int = param(200, at_least=1, below=2**31)

    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        return {
            "tol_gap_abs": accuracy,
            "tol_gap_rel": accuracy,
            "tol_feas": accuracy,
            "max_iter": self.max_iter,
            "direct_solve_method": "qdldl" if low_rank else "faer",
        }

    def verdict(self, raw: Any) -> str:
        return str(raw.status)
