from dataclasses import dataclass

from svrbench import FeatureKernel, Rows


@dataclass(frozen=True)
class Linear(FeatureKernel):
    """xᵀz."""

    name = "linear"
    in_default_sweep = True

    def features(self, x: Rows) -> Rows:
        return x
