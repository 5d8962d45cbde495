import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import InputError
from svrbench_plugins.kernels.gamma import DecayKernel


@dataclass(frozen=True)
class Matern(DecayKernel):
    """The Matérn kernel of smoothness `nu`, with gamma = 1 / sigma.

    With t = √(2 nu) gamma d, it is exp(−t) times 1, 1 + t or 1 + t + t²/3, for a `nu` of 0.5, 1.5
    or 2.5. The first is `laplacian`, and the limit of a large `nu` is `rbf`.
    """

    name = "matern"
    in_default_sweep = False

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in (0.5, 1.5, 2.5):
            raise InputError(f"nu of matern must be 0.5, 1.5 or 2.5, not {self.nu:g}.")

    def gamma_of_scale(self, scale: float) -> float:
        return math.sqrt(2 * scale)  # the default width of both `laplacian` and `rbf`

    def gamma_of_sigma(self, sigma: float) -> float:
        return 1 / sigma

    def decay(self, scaled: Any) -> Any:
        t = scaled * math.sqrt(2 * self.nu)
        if self.nu == 0.5:
            return np.exp(-t)
        return np.exp(-t) * (1 + t if self.nu == 1.5 else 1 + t * (1 + t / 3))
