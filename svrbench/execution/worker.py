"""What runs inside a lane's process: one fit at a time, on the split that it holds."""

import gc
import math
import time
import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline, Model
from svrbench.api.plugin import Plugin
from svrbench.api.scores import MAE, MSE, R2, RMSE
from svrbench.arrays import Array
from svrbench.dual.constant import NARROW_KERNEL, is_flat, why_constant
from svrbench.errors import FitError, NotApplicableError, describe
from svrbench.evaluation.results import Result, Status
from svrbench.execution.job import Job
from svrbench.gram.matrix import Gram
from svrbench.training.dual_fit import Fit, fit_dual, training_gram, warm_up_core
from svrbench.training.prepared import Split
from svrbench.training.warm_start_cache import WarmStartCache

_KEPT_TEST_ENTRIES = 20_000_000
_SAMPLED_ROWS = 100
_LONGEST_MESSAGE = 1_000


@dataclass(frozen=True)
class _Trained:
    predicted: Array
    status: Status
    message: str
    metrics: dict[str, float]


class _Shared:
    """What the fits with one kernel on one split share: its training and its test matrix."""

    def __init__(self, kernel: Kernel, split: Split) -> None:
        self.kernel, self.split = kernel, split
        self.gram = training_gram(kernel, split.x_train)
        self._pairwise = kernel.pairwise()
        self._test_matrix: Array | None = None
        self._test_matrix_time = 0.0

    def predict(self, fit: Fit) -> tuple[Array, float]:
        """The predictions for the test rows, and the seconds that they would take unshared."""
        x, x_test = self.split.x_train, self.split.x_test
        is_small = len(x) * len(x_test) <= _KEPT_TEST_ENTRIES
        if self._test_matrix is None and is_small and self._pairwise.is_costly(x):
            self._test_matrix, self._test_matrix_time = _timed(self._pairwise.matrix, x, x_test)
        if (matrix := self._test_matrix) is None:
            sums, seconds = _timed(self._pairwise.predict, x_test, x[fit.support], fit.coefficients)
        else:
            sums = np.bincount(fit.support, fit.coefficients, len(x)) @ matrix
            seconds = self._test_matrix_time * len(fit.support) / len(x)
        return sums + fit.intercept, seconds


class Worker:
    """Holds a few splits with their answers, and what the fits with the last kernel can share."""

    _split: Split
    _starts: WarmStartCache

    def __init__(self) -> None:
        self._splits: dict[Hashable, tuple[Split, WarmStartCache]] = {}
        self._held: _Shared | None = None

    def hold(self, key: Hashable, split: Split, kept: list[Hashable]) -> None:
        """Keep `split` under `key`, and let go of any whose key is not in `kept`."""
        self._splits[key], self._held = (split, WarmStartCache()), None
        self._splits = {key: self._splits[key] for key in kept}

    def warm_up(self, plugins: list[Plugin]) -> None:
        """Import and compile, so that no fit is charged for it."""
        gc.disable()
        try:
            _warm_up_core_once()
            for plugin in plugins:
                for module in plugin.requires:
                    import_module(module)
                plugin.warm_up()
        finally:
            gc.freeze()  # or a fit's time would include tracing the libraries' objects
            gc.enable()

    def fit(self, job: Job, key: Hashable) -> Result:
        """Fit and score one job on the split held under `key`."""
        self._split, self._starts = self._splits[key]
        started = time.time()
        try:
            with warnings.catch_warnings(action="ignore"):  # the status says what matters
                model = job.plugins["model"]
                kernel: Any = job.plugins.get("kernel")
                kernel = kernel and kernel.resolve(self._split.x_train)
                if isinstance(model, Baseline):
                    trained = self._train_baseline(model, kernel)
                else:
                    trained = self._train_dual(model, kernel, job)
                metrics, sample = self._score(model, trained)
        except Exception as error:
            status = Status.SKIPPED if isinstance(error, NotApplicableError) else Status.FAILED
            message = describe(error)[:_LONGEST_MESSAGE]
            return Result(status, message, started=started, seconds=time.time() - started)
        message = trained.message[:_LONGEST_MESSAGE]
        return Result(trained.status, message, metrics, sample, started, time.time() - started)

    def _train_dual(self, model: Model, kernel: Kernel, job: Job) -> _Trained:
        if self._held is None or (self._held.kernel, self._held.split) != (kernel, self._split):
            self._held = None  # free the last matrix before building the next
            self._held = _Shared(kernel, self._split)
        gram, penalty, backend = self._held.gram, model.penalty(), job.plugins["backend"]
        earlier = self._starts.nearest(model, kernel, backend) if job.warm else None
        fit = fit_dual(
            penalty,
            gram,
            self._split.y_train,
            backend,
            tol=job.tol,
            earlier=earlier,
            afresh=True,
            recount=job.recount,
        )
        if job.warm and fit.status is Status.OPTIMAL:
            self._starts.add(model, kernel, backend, fit.answer)
        names = ("gap", "objective", "solve_time", "fit_time")
        metrics = {"n_support": len(fit.support), **{name: getattr(fit, name) for name in names}}
        if fit.negative_share is not None:
            metrics["negative_share"] = fit.negative_share
        predicted, metrics["predict_time"] = self._held.predict(fit)
        # Repeated training rows resemble each other, and hide a narrow kernel from the fit.
        is_narrow = not fit.message and self._is_intercept(predicted, fit.intercept)
        return _Trained(predicted, fit.status, NARROW_KERNEL if is_narrow else fit.message, metrics)

    def _train_baseline(self, model: Baseline, kernel: Kernel | None) -> _Trained:
        regressor = model.regressor(kernel)
        _, seconds = _timed(regressor.fit, self._split.x_train, self._split.y_train)
        metrics = {"solve_time": seconds, "fit_time": seconds}
        if hasattr(regressor, "support_"):
            metrics["n_support"] = len(regressor.support_)
        predicted, metrics["predict_time"] = _timed(regressor.predict, self._split.x_test)
        message = ""
        if kernel and model.can_be_saved and is_flat(predicted, self._split.y_train):
            message = self._why_constant(model, kernel, regressor, predicted)
        return _Trained(predicted, Status.UNCERTIFIED, message, metrics)

    def _why_constant(self, model: Baseline, kernel: Kernel, fitted: Any, predicted: Array) -> str:
        """The reason why a baseline predicted one value for all the test rows, if it has one."""
        x, y = self._split.x_train, self._split.y_train
        rows, coefficients, intercept = model.expansion(fitted)
        beta = np.zeros(len(y))
        beta[rows] = coefficients
        tube = penalty.tube if (penalty := model.penalty()) else 0.0
        product = np.ravel(fitted.predict(x)) - intercept
        reason = why_constant(Gram(kernel.pairwise(), x), y, tube, beta, product)
        return reason or (NARROW_KERNEL if self._is_intercept(predicted, intercept) else "")

    def _is_intercept(self, predicted: Array, intercept: float) -> bool:
        """Whether every prediction is the intercept. A single one may be so by chance."""
        return len(predicted) > 1 and is_flat(np.append(predicted, intercept), self._split.y_train)

    def _score(
        self, model: Model | Baseline, trained: _Trained
    ) -> tuple[dict[str, float], tuple[tuple[float, float], ...]]:
        split = self._split
        predicted = np.ravel(trained.predicted) * split.y_unit + split.y_offset
        if predicted.shape != split.y_test.shape or not np.isfinite(predicted).all():
            raise FitError(f"{model.name} did not predict a finite number for each test row.")
        y_train = split.y_train * split.y_unit + split.y_offset
        mean, constant = (
            np.full_like(predicted, y_train.mean()),
            model.score().best_constant(y_train),
        )
        penalty, scores = (
            model.penalty(),
            (R2, MSE, RMSE, MAE, model.score(), *model.other_scores()),
        )
        metrics = {
            **{score.name: score.measure(split.y_test, predicted) for score in scores},
            **trained.metrics,
            **{name: getattr(penalty, name) for name in ("tube", "ridge", "box") if penalty},
            "mse_of_mean": MSE.measure(split.y_test, mean),
            "constant_score": model.score().measure(split.y_test, np.full_like(mean, constant)),
            "n_train": len(split.y_train),
            "n_test": len(split.y_test),
            "n_features": split.x_train.shape[1],
        }
        rows = range(0, len(predicted), math.ceil(len(predicted) / _SAMPLED_ROWS))
        sample = tuple((float(split.y_test[row]), float(predicted[row])) for row in rows)
        return {name: float(v) for name, v in metrics.items() if not math.isnan(v)}, sample


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


_warm_up_core_once = cache(warm_up_core)
