"""The contracts of models."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from svrbench.api.kernel import Kernel
from svrbench.api.plugin import Plugin
from svrbench.api.scores import R2, Score
from svrbench.arrays import Array, Index, Rows
from svrbench.dual.penalty import Penalty

if TYPE_CHECKING:
    from svrbench.gram.matrix import Gram


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The n rows that a model is about to be fitted to. The arrays are read-only.

    Attributes
    ----------
    x
        The features, as the kernel gets them.
    y
        What is fitted: the target after any transform and scaling, and in a cell, less what the
        broad model predicts. Tubes and residuals are on this scale.
    target
        The target in its own units.
    unit
        For each row, the step in the target's own units that a step of 1 in `y` stands for. Under
        a transform it is the slope at that row's target.
    weights
        Each is above 0, and counts as that many copies of its row. They are 1 unless given.
    fit_intercept
        False if the user wants a model without an intercept.
    """

    x: Rows
    y: Array
    target: Array
    unit: Array
    weights: Array
    fit_intercept: bool = True


@dataclass(frozen=True, eq=False)
class Round:
    """The answer to one of a model's penalties: f(x) = Σ beta[i] k(x[i], x) + intercept.

    Attributes
    ----------
    number
        1 for the first round.
    residual
        y − f(x), for each training row.
    """

    number: int
    penalty: Penalty
    beta: Array
    intercept: float
    residual: Array


@dataclass(frozen=True)
class Regressor(Plugin):
    """What `Model`, `CvxpyModel` and `Baseline` share: all are chosen with `--model`."""

    kind: ClassVar[str] = "model"

    def score(self) -> Score:
        """The score that ranks and tunes this model."""
        return R2

    def other_scores(self) -> tuple[Score, ...]:
        """Further figures to report beside R², MSE, RMSE and MAE."""
        return ()


@dataclass(frozen=True)
class Model(Regressor):
    """Base class of a support vector regression model, for any kernel and any backend.

    Implement `penalty`, or `penalty_for` if the loss depends on the training rows. Add
    `next_penalty` if it also depends on the answer. svrbench applies the user's weights, and
    leaves out the intercept when asked to.

    Attributes
    ----------
    max_rounds
        A fit that has not settled after this many rounds is `inaccurate`.
    """

    max_rounds: ClassVar[int] = 100

    def __post_init__(self) -> None:
        if not (self._implements("penalty") or self._implements("penalty_for")):
            raise TypeError(f"{type(self).__name__} must implement penalty() or penalty_for(data)")
        super().__post_init__()

    def penalty(self) -> Penalty:
        """Return the `Penalty` (tube, ridge and box) that the model's parameters stand for."""
        raise NotImplementedError(f"The penalty of {self.name} depends on the training rows.")

    def penalty_for(self, data: TrainingData) -> Penalty:
        """Return the first round's penalty for these rows. It may differ from row to row."""
        return self.penalty()

    def next_penalty(self, data: TrainingData, last: Round) -> Penalty | None:
        """Return the penalty for another round, or None if `last` is the final answer.

        It needs no test of convergence. The rounds have settled once an answer is also certified
        for every penalty that it leads to, up to `max_rounds`.
        """
        return None

    def duality_gap(self, data: TrainingData, last: Round) -> float:
        """Return primal − dual for the whole formulation, where that exceeds the last round's.

        The rounds then go on until this too is within the tolerance, as a share of the primal.
        """
        return 0.0

    @property
    def fixed_penalty(self) -> Penalty | None:
        """The penalty of every fit, or None if that is only known from the rows or the answer."""
        if self._implements("penalty_for") or self._implements("next_penalty"):
            return None
        return penalty if (penalty := self.penalty()).nu is None else None

    def _implements(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Model, method)


@dataclass(frozen=True)
class CvxpyModel(Regressor):
    """Base class of a model that writes its own cvxpy program. Its answer is not certified.

    It runs with any kernel, on any backend that is a `CvxpyBackend`.
    """

    requires: ClassVar[tuple[str, ...]] = ("cvxpy",)

    @abstractmethod
    def fit(
        self, data: TrainingData, gram: "Gram", solve: Callable[[Any], None]
    ) -> tuple[Array, float]:
        """(c, b) such that the model predicts Σ c[i] k(data.x[i], x) + b.

        `gram.dense()` is the kernel's matrix on the rows, and is positive semi-definite. Build a
        `cvxpy.Problem` and pass it to `solve`, which gives its variables and constraints their
        values; as often as needed. The program must heed `data.weights` and `data.fit_intercept`.
        """


@dataclass(frozen=True)
class Baseline(Regressor):
    """Base class of a baseline: a scikit-learn regressor, which fits itself and is not certified.

    Attributes
    ----------
    uses_kernel
        If False, a sweep runs it once instead of once for each kernel.
    takes_table
        If True, it gets the table's own columns and target, with no encoding and no scaling. It
        must then use no kernel.
    takes_sparse
        If True, a large table with many categories reaches it as a CSR matrix, and not made dense.
    takes_history
        If True, it runs only in splits by time, and its features are the target's own values that
        were known at each row's origin: the last one, and the last of each season, or NaN. It must
        then use no kernel.
    """

    uses_kernel: ClassVar[bool] = True
    takes_table: ClassVar[bool] = False
    takes_sparse: ClassVar[bool] = False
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
