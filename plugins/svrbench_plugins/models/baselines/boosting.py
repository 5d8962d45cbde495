from dataclasses import dataclass
from typing import Any, Literal

from svrbench import Baseline, Kernel, Score, param


@dataclass(frozen=True)
class Boosting(Baseline):
    """Gradient-boosted trees: scikit-learn's HistGradientBoostingRegressor.

    Its own defaults can hardly split 40 rows, and underfit thousands. These take more and smaller
    steps, with penalised leaves whose number grows with the training rows.
    """

    name = "boosting"
    uses_kernel = False
    takes_sparse = True
    requires = ("sklearn.ensemble",)

    n_estimators: int | Literal["auto"] = param("auto", at_least=1)
    learning_rate: float = param(0.05, above=0, search=(0.01, 0.2))
    max_leaf_nodes: int | Literal["auto"] = param("auto", at_least=2, search=(4, 255))
    min_samples_leaf: int = param(4, at_least=1, search=(2, 40))
    max_features: float = param(0.5, above=0, at_most=1, search=(0.2, 1))
    l2_regularization: float = param(5.0, at_least=0)
    quantile: float | None = param(None, above=0, below=1)

    def score(self) -> Score:
        return super().score() if self.quantile is None else Score.pinball(self.quantile)

    def regressor(self, kernel: Kernel | None) -> Any:
        from svrbench_plugins.models.baselines.sized import SizedBoosting

        settings = self.values() | {"early_stopping": False, "random_state": 0}
        settings["loss"] = "squared_error" if self.quantile is None else "quantile"
        settings["max_iter"] = settings.pop("n_estimators")  # `--param max_iter` is the backends'
        return SizedBoosting(settings.pop("max_leaf_nodes"), settings)
