from dataclasses import dataclass
from typing import Any

from svrbench import CvxpyBackend, param


@dataclass(frozen=True)
class Piqp(CvxpyBackend):
    """PIQP, a proximal interior-point solver for quadratic programs."""

    name = "piqp"
    solver = "PIQP"
    requires = ("cvxpy", "piqp")

    max_iter: int = param(250, at_least=1)

    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        names = "eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"
        return dict.fromkeys(names, accuracy / 10) | {"max_iter": self.max_iter}
