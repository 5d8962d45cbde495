"""What runs inside a lane's process: one fit at a time, on the split that it holds."""

import gc
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline, Model
from svrbench.api.plugin import Plugin
from svrbench.api.scores import MAE, MSE, R2, RMSE
from svrbench.data.prepared import Split
from svrbench.dual.arrays import Array
from svrbench.dual.gram import Gram
from svrbench.errors import FitError, NotApplicableError, describe
from svrbench.fitting import fit_dual, training_gram, warm_up_core
from svrbench.results import Result, Status

_SAMPLED_ROWS = 100
_LONGEST_MESSAGE = 1_000


@dataclass(frozen=True)
class _Trained:
    predict: Callable[[Array], Array]
    status: Status
    message: str
    figures: dict[str, float]


class Worker:
    """Holds one split, and the Gram matrix of the last kernel used on it."""

    _split: Split
    _held: tuple[Kernel, Gram] | None = None

    def hold(self, split: Split) -> None:
        """Make `split` the data of the fits that follow."""
        self._split, self._held = split, None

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

    def fit(self, tol: float, plugins: dict[str, Any]) -> Result:
        """Fit and score one case, given its plugins by kind."""
        started = time.time()
        try:
            with warnings.catch_warnings(action="ignore"):  # the status says what matters
                model = plugins["model"]
                kernel: Any = plugins.get("kernel")
                kernel = kernel and kernel.resolve(self._split.x_train)
                if isinstance(model, Baseline):
                    trained = self._train_baseline(model, kernel)
                else:
                    trained = self._train_dual(model, kernel, plugins["backend"], tol)
                figures, sample = self._score(model, trained)
        except Exception as error:
            status = Status.SKIPPED if isinstance(error, NotApplicableError) else Status.FAILED
            message = describe(error)[:_LONGEST_MESSAGE]
            return Result(status, message, started=started, seconds=time.time() - started)
        message = trained.message[:_LONGEST_MESSAGE]
        return Result(trained.status, message, figures, sample, started, time.time() - started)

    def _train_dual(self, model: Model, kernel: Kernel, backend: Backend, tol: float) -> _Trained:
        x, y = self._split.x_train, self._split.y_train
        if self._held is None or self._held[0] != kernel:
            self._held = None  # free the last matrix before building the next
            self._held = kernel, training_gram(kernel, x)
        gram = self._held[1]
        fit = fit_dual(model.penalty(), gram, y, backend, tol=tol, thorough=True)
        names = ("gap", "objective", "solve_time", "fit_time")
        figures = {"n_support": len(fit.support), **{name: getattr(fit, name) for name in names}}
        if gram.negative_share is not None:
            figures["negative_share"] = gram.negative_share

        def predict(rows: Array) -> Array:
            return kernel.pairwise().product(rows, x[fit.support], fit.coefficients) + fit.intercept

        return _Trained(predict, fit.status, fit.message, figures)

    def _train_baseline(self, model: Baseline, kernel: Kernel | None) -> _Trained:
        regressor = model.regressor(kernel)
        began = time.perf_counter()
        regressor.fit(self._split.x_train, self._split.y_train)
        figures = dict.fromkeys(["solve_time", "fit_time"], time.perf_counter() - began)
        if hasattr(regressor, "support_"):
            figures["n_support"] = len(regressor.support_)
        return _Trained(regressor.predict, Status.UNCERTIFIED, "", figures)

    def _score(
        self, model: Model | Baseline, trained: _Trained
    ) -> tuple[dict[str, float], tuple[tuple[float, float], ...]]:
        split = self._split
        began = time.perf_counter()
        predicted = np.ravel(trained.predict(split.x_test)) * split.y_unit + split.y_offset
        predict_time = time.perf_counter() - began
        if predicted.shape != split.y_test.shape or not np.isfinite(predicted).all():
            raise FitError(f"{model.name} did not predict a finite number for each test row.")
        mean = split.y_train.mean() * split.y_unit + split.y_offset
        penalty = model.penalty()
        figures = {
            **{
                s.name: s.measure(split.y_test, predicted)
                for s in (R2, MSE, RMSE, MAE, model.score())
            },
            **trained.figures,
            **(asdict(penalty) if penalty else {}),
            "predict_time": predict_time,
            "mse_of_mean": MSE.measure(split.y_test, np.full_like(predicted, mean)),
            "n_train": len(split.y_train),
            "n_test": len(split.y_test),
            "n_features": split.x_train.shape[1],
        }
        rows = range(0, len(predicted), math.ceil(len(predicted) / _SAMPLED_ROWS))
        sample = tuple((float(split.y_test[row]), float(predicted[row])) for row in rows)
        return {name: float(v) for name, v in figures.items() if not math.isnan(v)}, sample


_warm_up_core_once = cache(warm_up_core)
