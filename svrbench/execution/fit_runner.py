"""What runs inside a worker's process: one fit at a time, on the split that it holds."""

import gc
import time
import warnings
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline, Model
from svrbench.api.plugin import Plugin
from svrbench.api.precomputed import StoredKernel
from svrbench.arrays import Array, same_rows
from svrbench.dual.constant import NARROW_KERNEL, is_flat, why_constant
from svrbench.errors import FitError, NotApplicableError, describe_bug
from svrbench.evaluation.results import Result, Status
from svrbench.execution.job import Job
from svrbench.execution.measuring import measuring, trace_of
from svrbench.execution.parts import Remainder
from svrbench.gram.matrix import Gram
from svrbench.training.cells.fit import fit_cells, plan_cells
from svrbench.training.dual_fit import warm_up_core
from svrbench.training.prepared import Split
from svrbench.training.rounds import first_penalty
from svrbench.training.sparse_rows import rows_for_baseline
from svrbench.training.train import Trained, TrainingSet, train
from svrbench.training.warm_start_cache import WarmStartCache
from svrbench.training.widths.source import width_source

_KEPT_TEST_ENTRIES = 20_000_000
_LONGEST_MESSAGE = 1_000
_CELLS_IN_A_PART = 8


class _Held:
    """A split as fits with one setting of widths see it: those widths, and the fits' answers."""

    def __init__(self, split: Split, widths: str | tuple[float, ...], is_trial: bool) -> None:
        self.split, self.starts = split, WarmStartCache()
        self.widths = width_source(widths, split.columns, rough=is_trial)


class _Shared:
    """What the fits with one kernel on one split share: its training and its test matrix.

    It takes over those of the `last` one if they are the same, as for another target.
    """

    def __init__(self, kernel: Kernel | None, held: _Held, last: "_Shared | None") -> None:
        self.kernel, self.held = kernel, held
        self.split = split = held.split.for_kernel(kernel)
        self.data = TrainingSet.of(split, kernel, held.widths)
        self._pairwise: Any = self.data.kernel and self.data.kernel.pairwise()
        self._test_matrix: Array | None = None
        self._test_matrix_time = 0.0
        if last and self.data.share_gram(last.data) and same_rows(split.x_test, last.split.x_test):
            self._test_matrix, self._test_matrix_time = last._test_matrix, last._test_matrix_time

    def predict(self, model: Any, trained: Trained) -> tuple[Array, float]:
        """The predictions for the test rows, and the seconds that they would take unshared."""
        x, x_test, fit = self.split.x_train, self.split.x_test, trained.expansion
        if trained.regressor is not None or fit is None:
            predicted, seconds = _timed(trained.regressor.predict, rows_for_baseline(model, x_test))
            return np.ravel(predicted).astype(float), seconds
        is_small = x.shape[0] * x_test.shape[0] <= _KEPT_TEST_ENTRIES
        if self._test_matrix is None and is_small and self._pairwise.is_costly(x):
            self._test_matrix, self._test_matrix_time = _timed(self._pairwise.matrix, x, x_test)
        if (matrix := self._test_matrix) is None:
            sums, seconds = _timed(self._pairwise.predict, x_test, x[fit.support], fit.coefficients)
        else:
            sums = np.bincount(fit.support, fit.coefficients, x.shape[0]) @ matrix
            seconds = self._test_matrix_time * len(fit.support) / x.shape[0]
        return sums + fit.intercept, seconds

    def why_constant(self, model: Any, trained: Trained, predicted: Array) -> str:
        """Why one value was predicted for all the test rows, if it was and the fit does not say."""
        fit, x, y = trained.expansion, self.split.x_train, self.split.y_train
        if fit is None or self._pairwise is None or not is_flat(predicted, y):
            return ""
        if isinstance(model, Baseline):
            beta = np.bincount(fit.support, fit.coefficients, len(y)).astype(float)
            tube = float(np.min(penalty.tube)) if (penalty := model.penalty()) else 0.0
            product = (
                np.ravel(trained.regressor.predict(rows_for_baseline(model, x))) - fit.intercept
            )
            if reason := why_constant(Gram(self._pairwise, x), y, tube, beta, product):
                return reason
        # Repeated training rows resemble each other, and hide a narrow kernel from the fit.
        is_intercept = len(predicted) > 1 and is_flat(np.append(predicted, fit.intercept), y)
        return NARROW_KERNEL if is_intercept else ""


class FitRunner:
    """Holds a few splits with their answers, and what the fits with the last kernel can share."""

    def __init__(self) -> None:
        self._splits: dict[Hashable, Callable[..., _Held]] = {}
        self._shared: _Shared | None = None
        self._stored: dict[str, StoredKernel] = {}

    def hold_matrix(self, digest: str, entries: Array) -> None:
        """Keep the matrix of a precomputed kernel."""
        self._stored[digest] = StoredKernel(entries)

    def hold(self, key: Hashable, split: Split, kept: list[Hashable]) -> None:
        """Keep `split` under `key`, and let go of any whose key is not in `kept`."""
        self._splits[key] = cache(partial(_Held, split))
        if self._shared and not same_rows(self._shared.held.split.x_train, split.x_train):
            self._shared = None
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
        """Fit one job on the split held under `key`, and predict its test rows."""
        started = time.time()
        try:
            with warnings.catch_warnings(action="ignore"):  # the status says what matters
                result = self._fit(job, self._splits[key](job.options.widths, job.is_trial))
        except Exception as error:
            status = Status.SKIPPED if isinstance(error, NotApplicableError) else Status.FAILED
            modules = (plugin.__module__ for plugin in job.plugins.values())
            result = Result(status, describe_bug(error, modules))
        message, seconds = result.message[:_LONGEST_MESSAGE], time.time() - started
        return replace(result, message=message, started=started, seconds=seconds)

    def _fit(self, job: Job, held: _Held) -> Result:
        kernel = self._stored[job.matrix] if job.matrix else job.plugins.get("kernel")
        split = held.split
        if job.part:
            split = split.for_kernel(kernel)
            data = TrainingSet.of(split, None)
            data.kernel = job.part.kernel
            with measuring(job) as memory:
                trained = fit_cells(data, job.part, _trainer(job))
            return _partial_result(trained, memory, data, split)
        if self._shared is None or (self._shared.kernel, self._shared.held) != (kernel, held):
            self._shared = _Shared(kernel, held, self._shared)
        data, split = self._shared.data, self._shared.split
        if (size := job.options.cell_size) and len(data.y) > size:
            with measuring(job) as memory:
                plan, broad = plan_cells(data, size, _trainer(job))
            remainder = Remainder(plan.parts(_CELLS_IN_A_PART), split.target)
            trace = () if job.trace else None  # many small solves make no one curve
            first = _partial_result(broad, memory, data, split)
            result = replace(first, remainder=remainder, trace=trace)
        else:
            result = _exact_result(job, self._shared, held.starts)
        metrics = {
            **result.metrics,
            "n_train": len(split.y_train),
            "n_test": len(split.y_test),
            "n_features": 0 if job.matrix else split.x_train.shape[1],
        }
        is_wanted = job.options.widths == "learned" and not job.is_trial
        widths = data.widths.by_column(split.columns) if data.widths and is_wanted else {}
        metrics = {name: float(value) for name, value in metrics.items()}
        return replace(result, metrics=metrics, widths=[*widths.items()])


def _trainer(job: Job) -> Callable[..., Trained]:
    model, backend = job.plugins["model"], job.plugins.get("backend")
    return partial(
        train, model=model, backend=backend, tol=job.tol, audit=True, recount=not job.is_trial
    )


def _exact_result(job: Job, shared: _Shared, starts: WarmStartCache) -> Result:
    model, backend, split = job.plugins["model"], job.plugins.get("backend"), shared.split
    series, is_warm = (job.tol, job.repeat), job.warm and isinstance(model, Model)
    family: Any = (model, shared.data.plugin, backend, series) if is_warm else None
    earlier = None
    if family:
        earlier = starts.nearest(*family, penalty=first_penalty(model, shared.data.for_model()))
    with measuring(job, shared.data.gram if backend else None) as memory:
        trained = _trainer(job)(shared.data, warm_start=earlier)
    if family and trained.warm_start and trained.status is Status.OPTIMAL:
        starts.add(model, family[1], family[2], series, trained.warm_start)
    predicted, seconds = shared.predict(model, trained)
    if predicted.shape != split.y_test.shape or not np.isfinite(predicted).all():
        raise FitError(f"{model.name} did not predict a finite number for each test row.")
    message = trained.message or shared.why_constant(model, trained, predicted)
    metrics = trained.metrics | memory | {"predict_time": seconds}
    result = Result(trained.status, message, metrics, predicted=split.target.own(predicted))
    return replace(result, trace=trace_of(trained)) if job.trace else result


def _partial_result(
    trained: Trained, memory: dict[str, float], data: TrainingSet, split: Split
) -> Result:
    """The result of a part of a fit in cells, with predictions on the scale of the fit."""
    assert trained.expansion
    assert data.kernel
    rows = split.x_test, split.x_train
    predicted, seconds = _timed(trained.expansion.predict, data.kernel.pairwise(), *rows)
    metrics = trained.metrics | memory | {"predict_time": seconds}
    return Result(trained.status, trained.message, metrics, predicted=predicted)


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


_warm_up_core_once = cache(warm_up_core)
