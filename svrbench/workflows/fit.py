"""`svrbench.fit`: one combination on all rows, as a model that can be saved."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from svrbench.api.model import Baseline
from svrbench.arrays import Array, Index
from svrbench.errors import FitError, InputError, SvrbenchError, TrackingError, describe
from svrbench.evaluation.results import Status
from svrbench.execution.environment import versions_of
from svrbench.memory import require_memory
from svrbench.messages import note, warn
from svrbench.planning.cases import Case, plan, varied
from svrbench.planning.spec import FitSpec, SavingSpec, Spec, build_spec
from svrbench.saved.archive import kernel_record
from svrbench.saved.model import FittedModel
from svrbench.tracking.autologging import no_autologging
from svrbench.tracking.location import chosen_uri
from svrbench.tracking.models import LoggedModel, log_model
from svrbench.tracking.store import Store
from svrbench.training.preparation import target_scale
from svrbench.training.preprocessor import Preprocessor
from svrbench.workflows.held_out import held_out_summary
from svrbench.workflows.sweep import announce


@dataclass(frozen=True)
class Saved:
    """A model that is in its file; and where in MLflow it was `logged`, or why it was not.

    `warning` is empty unless the model predicts a constant, and then says why.
    """

    case: Case
    model: FittedModel
    warning: str
    logged: LoggedModel | None = None
    logging_error: TrackingError | None = None


def fit(
    spec: str | Path | None = None,
    *,
    data: Any = None,
    model: Any = None,
    kernel: Any = None,
    backend: Any = None,
    params: Mapping[str, Any] | None = None,
    save: str | Path | None = None,
    progress: bool = True,
    **options: Any,
) -> FittedModel:
    """Fit one combination on all rows of a table, with its preprocessing.

    Parameters
    ----------
    spec, data, params, progress, **options
        As in `sweep`, with one value for each parameter.
    model, kernel, backend
        A name, a plugin class or an instance. By default, `l1`, `rbf` and `native`.
    save
        A file to write it to. It is then logged to MLflow as well.

    Raises
    ------
    FitError
        If the answer misses `tol`.
    """
    plugins = {"models": model, "kernels": kernel, "backends": backend}
    built = build_spec(FitSpec, spec, data=data, **plugins, params=params, save=save, **options)
    case = plan_fit(built)
    announce([case], progress=progress)
    saved = fit_and_save(built, case) if built.save else _fitted(built, case)
    if progress and (summary := held_out_summary(case, saved.model)):
        note(summary)
    for warning in filter(None, [saved.warning, saved.logging_error]):
        warn(str(warning), stacklevel=2)
    return saved.model


def plan_fit(spec: FitSpec) -> Case:
    """The spec's one case."""
    case, *others = plan(spec)
    if others:
        kinds = [k for k, name in case.names.items() if any(o.names[k] != name for o in others)]
        what = [*kinds, *varied([case, *others]), "table"][0]
        raise InputError(
            f"fit takes one combination. Give one {what}, or compare them with `svrbench sweep`."
        )
    if case.skip:
        raise InputError(case.skip)
    check_savable(case)
    return case


def check_savable(case: Case) -> None:
    """Refuse a model that is no weighted sum of a kernel, or that could not be used again."""
    model = case.model.instance
    if case.kernel is None or (isinstance(model, Baseline) and not model.can_be_saved):
        raise InputError(
            f"The baseline {model.name!r} cannot be saved, since it does not give its fit as rows "
            "and coefficients. Choose a model such as l1."
        )
    kernel_record(case.kernel.instance)
    table = case.source.table
    if repeated := [name for name, count in Counter(table.features).items() if count > 1]:
        raise InputError(
            f"{table.name} has several columns called {repeated[0]!r}, and a saved model finds its "
            "columns by name. Rename them."
        )


def fit_and_save(
    spec: SavingSpec, case: Case, store: Store | None = None, run_id: str | None = None
) -> Saved:
    """Fit `case`, write it to the spec's file, and only then log it."""
    assert spec.save is not None
    saved = _fitted(spec, case)
    saved.model.save(spec.save)
    try:
        store = store or Store(chosen_uri(spec.tracking_uri), spec.experiment)
        path = Path(spec.save).expanduser()
        return replace(saved, logged=log_model(store, saved.model, path, case.name, run_id))
    except TrackingError as error:
        return replace(saved, logging_error=TrackingError(f"{error} {spec.save} is written."))


def _fitted(spec: Spec, case: Case) -> Saved:
    """Return the fit of `case` on all rows, which is not yet written or logged."""
    assert case.kernel is not None
    table = case.source.table
    rows = np.arange(len(table.y) - table.test_rows)
    preprocessor, x = Preprocessor.learn(table, rows, case.splitter.scales_features)
    offset, unit = target_scale(table.y[rows], case.splitter)
    try:
        kernel = case.kernel.instance.resolve(x)
        y = (table.y[rows] - offset) / unit
        with no_autologging():
            support, weights, intercept, gap, warning = _solved(case, kernel, x, y)
    except SvrbenchError:
        raise
    except Exception as error:
        raise FitError(f"{case.name} failed. {describe(error)}") from error
    about = {
        "params": case.names | case.params,
        "status": str(Status.UNCERTIFIED if gap is None else Status.OPTIMAL),
        "gap": gap,
        "n_train": len(rows),
        "versions": versions_of(case.kernel.plugin),
    }
    expansion = x[support], unit * weights, unit * intercept + offset
    return Saved(case, FittedModel(kernel, preprocessor, *expansion, about), warning)


def _solved(case: Case, kernel: Any, x: Array, y: Array) -> tuple[Index, Array, float, Any, str]:
    """Return the support, its coefficients, the intercept, any gap, and any warning."""
    from svrbench.training.dual_fit import (  # a sweep's parent has no use for Numba
        fit_dual,
        training_gram,
    )

    model = case.model.instance
    if case.backend is None:
        support, weights, intercept = model.expansion(model.regressor(kernel).fit(x, y))
        return support, weights, intercept, None, ""
    gram = training_gram(kernel, x)
    require_memory(case.backend.instance.memory(len(y), kernel), len(y), case.backend.name)
    found = fit_dual(model.penalty(), gram, y, case.backend.instance, tol=case.tol)
    if found.status is not Status.OPTIMAL:
        raise FitError(f"{case.name} could not be certified. {found.message}")
    return found.support, found.coefficients, found.intercept, found.gap, found.message
