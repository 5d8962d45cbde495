"""`train`: the one way from rows to a fitted model, for `SVR`, sweeps, searches and `fit`."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Self

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline, CvxpyModel, Model, TrainingData
from svrbench.arrays import Array, Index, Rows, read_only, same_rows
from svrbench.dual.penalty import Penalty
from svrbench.dual.warm_start import WarmStart
from svrbench.errors import NotApplicableError
from svrbench.evaluation.results import Status
from svrbench.gram.function_kernel import shape_of, take
from svrbench.gram.matrix import Centred, Gram
from svrbench.memory import require_memory
from svrbench.training.dual_fit import fit_dual, training_gram
from svrbench.training.expansion import Expansion
from svrbench.training.prepared import Split, TargetScale
from svrbench.training.program_fit import fit_program
from svrbench.training.sparse_rows import rows_for_baseline
from svrbench.training.widths.kernel import with_widths
from svrbench.training.widths.source import WidthSource

_AS_IT_IS = TargetScale()


class TrainingSet:
    """Training rows with a kernel that is resolved on them. Its fits share one Gram matrix.

    Parameters
    ----------
    weights
        A row of weight w counts as w copies of it, so one of weight 0 is left out.
    kernel
        A plugin; or, for any other kernel, a function from rows' indices to their `Gram`; or None.
    widths
        The source of the kernel's widths, unless they are equal.
    target, scale
        The target in its own units, and the scale that made `y` of it. By default it is `y`.
    fit_intercept
        False to fit every model without an intercept.

    Attributes
    ----------
    plugin, widths, kernel
        The resolved kernel plugin; its widths, if it has any; and the kernel that the two make.
    """

    def __init__(
        self,
        x: Any,
        y: Array,
        weights: Array | None,
        kernel: Kernel | Callable[[Index], Gram] | None,
        widths: WidthSource | None = None,
        *,
        target: Array | None = None,
        scale: TargetScale = _AS_IT_IS,
        fit_intercept: bool = True,
    ) -> None:
        self.rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        is_plugin = isinstance(kernel, Kernel)
        if weights is not None and len(self.rows) < len(y):
            x, y, weights = x[self.rows] if is_plugin else x, y[self.rows], weights[self.rows]
            target = None if target is None else target[self.rows]
        self.x, self.y, self.weights = x, y, weights
        self._target = y if target is None else target
        self._scale, self._fit_intercept = scale, fit_intercept
        self.plugin = kernel.resolve(x, weights) if isinstance(kernel, Kernel) else None
        self.widths = widths.widths(self.plugin, x, y, weights) if widths and self.plugin else None
        self.kernel = self.plugin and with_widths(self.plugin, self.widths)
        self._build: Any = kernel
        self._gram: Gram | None = None

    @classmethod
    def of(cls, split: Split, kernel: Kernel | None, widths: WidthSource | None = None) -> Self:
        """The training rows of a split."""
        return cls(
            split.x_train,
            split.y_train,
            split.weights,
            kernel,
            widths,
            target=split.target_train,
            scale=split.target,
            fit_intercept=split.fit_intercept,
        )

    def take(self, rows: Index, y: Array) -> Self:
        """Some of the rows, with the targets `y` and with the kernel as it is now."""
        part = copy(self)
        part.rows, part.x, part.y, part.widths = self.rows[rows], self.x[rows], y, None
        part.weights = None if self.weights is None else self.weights[rows]
        part._target, part._gram = self._target[rows], None
        return part

    def use_widths(self, source: WidthSource) -> None:
        """Give the kernel the widths that these rows call for, in place of those that it has."""
        assert self.plugin
        self.widths = source.widths(self.plugin, self.x, self.y, self.weights)
        self.kernel, self._gram = with_widths(self.plugin, self.widths), None

    def share_gram(self, other: "TrainingSet | None", *, at_once: bool = False) -> bool:
        """Use the Gram matrix of `other` if it is the same, and say whether it is.

        That is so for two targets of one table, unless each has widths of its own. If they are to
        be fitted `at_once`, they share only what `other` has computed by now.
        """
        if other is None or other._gram is None or self.widths or other.widths:
            return False
        is_alike = (
            (self._build == other._build if self.plugin else other.plugin is None)
            and self._fit_intercept == other._fit_intercept
            and same_rows(self.weights, other.weights)
        )
        if not is_alike or not same_rows(self.x, other.x):
            return False
        self._gram = other._gram.twin() if at_once else other._gram
        return True

    def predict(self, trained: "Trained", x: Rows) -> Array:
        """What a fit on these rows predicts for others."""
        assert trained.expansion
        assert self.kernel
        fit = replace(trained.expansion, support=self.rows.searchsorted(trained.expansion.support))
        return fit.predict(self.kernel.pairwise(), x, self.x)

    @property
    def learning_time(self) -> float:
        """The seconds that its widths took to learn, whichever fit learnt them."""
        return self.widths.seconds if self.widths else 0.0

    def for_model(self) -> TrainingData:
        """The rows as a model sees them."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        # Without a plugin, `x` still has the rows of weight 0.
        x = self.x if shape_of(self.x)[0] == len(self.y) else take(self.x, self.rows)
        arrays = x, self.y, self._target, self._scale.units(self._target), weights
        x, y, target, unit, weights = map(read_only, arrays)
        return TrainingData(x, y, target, unit, weights, self._fit_intercept)

    @property
    def gram(self) -> Gram:
        """The positive semi-definite Gram matrix of the rows, for a `Model`."""
        if self._gram is None:
            self._gram = (
                training_gram(self.kernel, self.x, centred=self._fit_intercept)
                if self.kernel
                else self._build(self.rows)
            )
        return self._gram

    @property
    def plain_gram(self) -> Gram:
        """The same, with no centring, for coefficients that need not sum to zero."""
        if self.kernel and isinstance(self.gram, Centred):
            return training_gram(self.kernel, self.x, centred=False)
        return self.gram


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model, and how it was found.

    Attributes
    ----------
    message
        Why the answer fell short or, if it is optimal, why the model is a constant.
    metrics
        Those of the results table that the fit itself gives, such as `gap` and `solve_time`.
    expansion, regressor
        A baseline has its fitted `regressor`, and may lack an `expansion`.
    warm_start
        The answer, for a later fit to start from.
    """

    status: Status
    message: str
    metrics: dict[str, float]
    expansion: Expansion | None
    regressor: Any = field(default=None, repr=False)
    warm_start: WarmStart | None = None
    iterations: int = 0


def train(
    data: TrainingSet,
    model: Model | CvxpyModel | Baseline,
    backend: Backend | None,
    *,
    tol: float,
    warm_start: WarmStart | None = None,
    audit: bool = False,
    recount: bool = False,
) -> Trained:
    """Fit a model on a backend and certify it, or fit a baseline. The options are `fit_dual`'s."""
    if isinstance(model, Baseline):
        return _train_baseline(data, model)
    assert backend is not None
    rows, seen = len(data.y), data.for_model()
    if isinstance(model, CvxpyModel):
        require_memory(backend.memory(rows, None), rows, backend.name)
        found = fit_program(model, seen, data.plain_gram, backend, tol)
        status, message, metrics, expansion = found
        answer = None
    else:
        gram = data.gram
        require_memory(backend.memory(rows, data.kernel), rows, backend.name)
        fit = fit_dual(
            model, seen, gram, backend, tol=tol, earlier=warm_start, audit=audit, recount=recount
        )
        names = "gap", "objective", "iterations", "solve_time", "fit_time", "negative_share"
        metrics = {name: value for name in names if (value := getattr(fit, name)) is not None}
        metrics |= _penalty_metrics(fit.penalty)
        expansion = Expansion(fit.support, fit.coefficients, fit.intercept)
        status, message, answer = fit.status, fit.message, fit.answer
    metrics = {"n_support": len(expansion.support), **metrics}
    metrics["fit_time"] += data.learning_time
    expansion = replace(expansion, support=data.rows[expansion.support])
    return Trained(status, message, metrics, expansion, None, answer, int(metrics["iterations"]))


def _train_baseline(data: TrainingSet, model: Baseline) -> Trained:
    regressor, expansion = model.regressor(data.kernel), None
    weights = {} if data.weights is None else {_weight_keyword(regressor, model): data.weights}
    x, began = rows_for_baseline(model, data.x), perf_counter()
    regressor.fit(x, data.y, **weights)
    metrics = dict.fromkeys(("solve_time", "fit_time"), perf_counter() - began)
    metrics["fit_time"] += data.learning_time
    metrics |= _penalty_metrics(model.penalty())
    if model.has_expansion:
        support, coefficients, intercept = model.expansion(regressor)
        expansion = Expansion(data.rows[support], coefficients, intercept)
    if expansion or hasattr(regressor, "support_"):
        metrics["n_support"] = len(expansion.support if expansion else regressor.support_)
    return Trained(Status.UNCERTIFIED, "", metrics, expansion, regressor)


def _penalty_metrics(penalty: Penalty | None) -> dict[str, float]:
    """The tube, ridge and box, as far as each is one number for all rows."""
    values = {name: getattr(penalty, name) for name in ("tube", "ridge", "box") if penalty}
    return {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}


def _weight_keyword(regressor: Any, model: Baseline) -> str:
    """The keyword under which a regressor, or the one that it wraps, takes weights."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
    from sklearn.utils.validation import has_fit_parameter

    if steps := getattr(regressor, "steps", None):
        return f"{steps[-1][0]}__{_weight_keyword(steps[-1][1], model)}"
    if isinstance(regressor, TransformedTargetRegressor):  # its default is a linear regression
        inner = regressor.regressor
        return "sample_weight" if inner is None else _weight_keyword(inner, model)
    if isinstance(regressor, GridSearchCV | RandomizedSearchCV):
        return _weight_keyword(regressor.estimator, model)
    if not has_fit_parameter(regressor, "sample_weight"):
        raise NotApplicableError(f"{model.name} cannot weigh rows. Leave it out, or --weights.")
    return "sample_weight"
