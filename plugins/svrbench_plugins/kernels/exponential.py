import math
from dataclasses import dataclass

from svrbench_plugins.kernels.gamma import DecayKernel


@dataclass(frozen=True)
class Exponential(DecayKernel):
    """exp(−gamma d), with gamma = 1 / (2 sigma²).

    This is `laplacian` under another reading of `sigma`, and by default twice as wide.
    """

    name = "exponential"

    def gamma_of_scale(self, scale: float) -> float:
        return math.sqrt(scale / 2)

    def gamma_of_sigma(self, sigma: float) -> float:
        return 1 / (2 * sigma**2)
