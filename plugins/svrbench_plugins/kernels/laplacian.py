import math
from dataclasses import dataclass
from typing import Literal

from svrbench_plugins.kernels.gamma import DecayKernel


@dataclass(frozen=True)
class Laplacian(DecayKernel):
    """exp(−gamma d), with gamma = 1 / sigma.

    scikit-learn's `laplacian_kernel` is this with `metric="manhattan"`.
    """

    name = "laplacian"

    metric: Literal["euclidean", "manhattan"] = "euclidean"

    def gamma_of_scale(self, scale: float) -> float:
        return math.sqrt(2 * scale)  # a root, or a change of units would change the fit

    def gamma_of_sigma(self, sigma: float) -> float:
        return 1 / sigma
