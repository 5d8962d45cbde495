from dataclasses import dataclass
from typing import Any

from svrbench import CvxpyBackend, param


@dataclass(frozen=True)
class Osqp(CvxpyBackend):
    """OSQP, an operator-splitting solver for quadratic programs."""

    name = "osqp"
    solver = "OSQP"
    requires = ("cvxpy", "osqp")
    in_default_sweep = True

    rho: float | None = param(None, above=0)
    max_iter: int = param(100_000, at_least=1, below=2**31)

    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        loose = 100 * accuracy  # enough to find the active set, which OSQP's polish then solves
        return {
            "eps_abs": loose,
            "eps_rel": loose,
            "max_iter": self.max_iter,
            "polishing": True,
            **({"rho": self.rho} if self.rho else {}),  # setting it costs a factorisation
            "adaptive_rho": self.rho is None and not low_rank,
            "adaptive_rho_interval": 50,  # left to itself, an older OSQP lets the clock decide
        }

    def verdict(self, raw: Any) -> str:
        return str(raw.info.status)
