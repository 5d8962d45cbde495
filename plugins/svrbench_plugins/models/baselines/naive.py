from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from svrbench import Baseline, Kernel


@dataclass(frozen=True)
class Naive(Baseline):
    """The target's last value or its last season, whichever errs less on the training rows."""

    name = "naive"
    uses_kernel = False
    takes_history = True

    def regressor(self, kernel: Kernel | None) -> Any:
        return BestColumn()


class BestColumn:
    """Predicts the column of X that is nearest to y. Its gaps get the first column, or the mean."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the column with the least squared error."""
        self.mean_ = np.average(y, weights=sample_weight)
        errors = (self._filled(X) - y[:, None]) ** 2
        self.column_ = np.average(errors, axis=0, weights=sample_weight).argmin()
        return self

    def predict(self, X: Any) -> Any:
        """The chosen column."""
        return self._filled(X)[:, self.column_]

    def _filled(self, X: Any) -> Any:
        return np.where(np.isnan(X), np.nan_to_num(X[:, :1], nan=self.mean_), X)
