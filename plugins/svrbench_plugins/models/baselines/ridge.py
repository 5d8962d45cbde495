from dataclasses import dataclass
from typing import Any, Literal

from svrbench import Baseline, Kernel, param


@dataclass(frozen=True)
class Ridge(Baseline):
    """Linear ridge regression, whose penalty `alpha` is by default chosen by leave-one-out."""

    name = "ridge"
    uses_kernel = False
    takes_sparse = True
    requires = ("sklearn.linear_model", "sklearn.ensemble")

    alpha: float | Literal["auto"] = param("auto", above=0, search=(1e-4, 1e4))

    def regressor(self, kernel: Kernel | None) -> Any:
        from sklearn import linear_model

        from svrbench_plugins.models.baselines.sized import SizedRidge

        return SizedRidge() if self.alpha == "auto" else linear_model.Ridge(self.alpha)
