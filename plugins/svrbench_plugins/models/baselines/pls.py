from dataclasses import dataclass
from typing import Any

from svrbench import Baseline, Kernel, param


@dataclass(frozen=True)
class Pls(Baseline):
    """Partial least squares, with `n_components` or as many as the training rows allow."""

    name = "pls"
    uses_kernel = False
    requires = ("sklearn.cross_decomposition", "sklearn.dummy")

    n_components: int = param(5, at_least=1, search=(1, 30))

    def regressor(self, kernel: Kernel | None) -> Any:
        from svrbench_plugins.models.baselines.sized import SizedPls

        return SizedPls(self.n_components)
