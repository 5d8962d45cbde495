"""The contracts of models."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from svrbench.api.kernel import Kernel
from svrbench.api.plugin import Plugin
from svrbench.api.scores import R2, Score
from svrbench.arrays import Array, Index
from svrbench.dual.problem import Penalty


@dataclass(frozen=True)
class Regressor(Plugin):
    """What `Model` and `Baseline` share: both are chosen with `--model`."""

    kind: ClassVar[str] = "model"

    def score(self) -> Score:
        """The score that ranks and tunes this model."""
        return R2

    def other_scores(self) -> tuple[Score, ...]:
        """Further figures to report beside R², MSE, RMSE and MAE."""
        return ()


@dataclass(frozen=True)
class Model(Regressor):
    """A formulation of support vector regression. It runs with any kernel on any backend."""

    @abstractmethod
    def penalty(self) -> Penalty:
        """The tube, ridge and box that its parameters stand for."""


@dataclass(frozen=True)
class Baseline(Regressor):
    """Any scikit-learn regressor, to compare with. It needs no backend and is not certified.

    Attributes
    ----------
    uses_kernel
        If False, a sweep runs it once instead of once for each kernel.
    takes_table
        If True, it gets the table's own columns and target, with no encoding and no scaling. It
        must then use no kernel.
    takes_history
        If True, it runs only in splits by time, and its features are the target's own values that
        were known at each row's origin: the last one, and the last of each season, or NaN. It must
        then use no kernel.
    """

    uses_kernel: ClassVar[bool] = True
    takes_table: ClassVar[bool] = False
    takes_history: ClassVar[bool] = False

    @abstractmethod
    def regressor(self, kernel: Kernel | None) -> Any:
        """A new, unfitted regressor. `kernel` is already resolved on the training rows."""

    def penalty(self) -> Penalty | None:
        """The penalty that the regressor stands for, if any. It is only reported."""
        return None

    def expansion(self, fitted: Any) -> tuple[Index, Array, float]:
        """(rows, c, b) such that `fitted` predicts Σ c[i] kernel(x_train[rows[i]], x) + b.

        Only a baseline that gives this can be saved.
        """
        raise NotImplementedError

    @property
    def has_expansion(self) -> bool:
        """Whether it implements `expansion`."""
        return type(self).expansion is not Baseline.expansion

    @property
    def can_be_saved(self) -> bool:
        """Whether it is a weighted sum of a kernel, and gives that sum."""
        return self.uses_kernel and self.has_expansion
