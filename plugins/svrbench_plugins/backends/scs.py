from dataclasses import dataclass
from typing import Any

from svrbench import CvxpyBackend, param


@dataclass(frozen=True)
class Scs(CvxpyBackend):
    """SCS, an operator-splitting solver for quadratic objectives on cones."""

    name = "scs"
    solver = "SCS"
    requires = ("cvxpy", "scs")
    in_default_sweep = True

    max_iter: int = param(100_000, at_least=1, below=2**31)

    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        return {"eps_abs": accuracy, "eps_rel": accuracy, "max_iters": self.max_iter}

    def verdict(self, raw: Any) -> str:
        return str(raw["info"]["status"])
