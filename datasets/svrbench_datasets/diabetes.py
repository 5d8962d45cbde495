from dataclasses import dataclass
from typing import Any

from svrbench import Dataset


@dataclass(frozen=True)
class Diabetes(Dataset):
    """Disease progression in 442 patients (Efron, Hastie, Johnstone and Tibshirani, 2004)."""

    name = "diabetes"
    in_default_sweep = True
    requires = ("sklearn.datasets",)

    def load(self) -> tuple[Any, Any]:
        from sklearn.datasets import load_diabetes

        data = load_diabetes(as_frame=True, scaled=False)
        return data.data, data.target.rename("progression")
