from dataclasses import dataclass
from typing import Any

from svrbench import param
from svrbench_plugins.kernels.gamma import GammaKernel


@dataclass(frozen=True)
class Poly(GammaKernel):
    """(gamma xᵀz + coef0)^degree.

    `coef0` is 1 by default, since 0 fits a pure power with no lower terms.
    """

    name = "poly"
    aliases = ("polynomial",)
    metric = "dot"

    degree: int = param(3, at_least=0, search=(2, 5))
    coef0: float = param(1.0, search=(0, 2))

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0

    def profile(self, value: Any) -> Any:
        return (value * self.gamma + self.coef0) ** self.degree
