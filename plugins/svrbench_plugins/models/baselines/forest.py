from dataclasses import dataclass
from typing import Any

from svrbench import Baseline, Kernel, param


@dataclass(frozen=True)
class Forest(Baseline):
    """A random forest: scikit-learn's RandomForestRegressor."""

    name = "forest"
    uses_kernel = False
    requires = ("sklearn.ensemble",)
    practical_rows = 100_000

    n_estimators: int = param(100, at_least=1)
    min_samples_leaf: int = param(1, at_least=1, search=(1, 20))
    max_features: float = param(0.5, above=0, at_most=1, search=(0.2, 1))

    def regressor(self, kernel: Kernel | None) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(random_state=0, **self.values())

    def memory(self, rows: int, kernel: Any) -> float:
        """Each tree sees 63% of the rows, and has up to two nodes of 72 bytes for each."""
        return 91.0 * self.n_estimators * rows / self.min_samples_leaf
