from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import param
from svrbench_plugins.kernels.gamma import GammaKernel


@dataclass(frozen=True)
class Sigmoid(GammaKernel):
    """tanh(gamma xᵀz + coef0). It is indefinite, so the core repairs its matrix."""

    name = "sigmoid"
    metric = "dot"
    definite = False
    practical_rows = 4_000  # the repair takes cubic time

    coef0: float = param(0.0, search=(-1, 1))

    def profile(self, value: Any) -> Any:
        return np.tanh(value * self.gamma + self.coef0)
