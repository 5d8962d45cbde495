from dataclasses import dataclass

from svrbench_plugins.kernels.gamma import DecayKernel


@dataclass(frozen=True)
class Rbf(DecayKernel):
    """exp(−gamma d²), with gamma = 1 / (2 sigma²)."""

    name = "rbf"
    aliases = ("gaussian",)
    metric = "sqeuclidean"

    def gamma_of_sigma(self, sigma: float) -> float:
        return 1 / (2 * sigma**2)
