from dataclasses import dataclass
from typing import Any

from svrbench import CvxpyBackend, param

_SIGINT = -4


@dataclass(frozen=True)
class Ecos(CvxpyBackend):
    """ECOS, an interior-point solver for second-order cones (GPL-3)."""

    name = "ecos"
    solver = "ECOS"
    requires = ("cvxpy", "ecos")
    in_default_sweep = True
    takes_quadratic = False
    practical_rows = 1_300

    max_iter: int = param(200, at_least=1, below=2**31)

    def settings(self, accuracy: float, low_rank: bool) -> dict[str, Any]:
        tight = accuracy / 100  # the last steps cost little, and a second attempt starts afresh
        return {"abstol": tight, "reltol": tight, "feastol": tight, "max_iters": self.max_iter}

    def verdict(self, raw: Any) -> str:
        info = raw["info"]
        return "interrupted" if info["exitFlag"] == _SIGINT else str(info["infostring"])
