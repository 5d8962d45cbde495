from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import Array, Baseline, Index, Kernel, param


@dataclass(frozen=True)
class KernelRidge(Baseline):
    """scikit-learn's kernel ridge regression, which has no intercept, on any kernel."""

    name = "kernel-ridge"
    requires = ("sklearn.kernel_ridge", "sklearn.pipeline")
    practical_rows = 10_000

    alpha: float = param(1.0, above=0, search=(1e-4, 100))

    def regressor(self, kernel: Kernel | None) -> Any:
        from sklearn import kernel_ridge, pipeline

        # Given a function, scikit-learn would call it once for each pair of rows.
        ridge = kernel_ridge.KernelRidge(self.alpha, kernel="precomputed")
        return pipeline.make_pipeline(_Matrix(kernel), ridge)

    def expansion(self, fitted: Any) -> tuple[Index, Array, float]:
        coefficients = fitted[-1].dual_coef_
        return np.arange(len(coefficients)), coefficients, 0.0

    def memory(self, rows: int, kernel: Any) -> float:
        return 24.0 * rows**2


class _Matrix:
    """A pipeline's step that turns rows into their kernel values against the training rows."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def fit(self, x: Array, y: Array) -> "_Matrix":
        self._rows = x
        return self

    def transform(self, x: Array) -> Any:
        return self._kernel(x, self._rows)
