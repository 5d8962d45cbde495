"""`svrbench.fit`: one combination on all rows, as a model that can be saved."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svrbench.api.model import Baseline
from svrbench.data.table import Table
from svrbench.errors import InputError, TrackingError
from svrbench.execution.environment import versions_of
from svrbench.messages import note, warn
from svrbench.planning.cases import Case, plan, varied
from svrbench.planning.options import FitSpec, SavingSpec
from svrbench.planning.spec import build_spec
from svrbench.saved import archive
from svrbench.saved.kernel_record import kernel_record
from svrbench.saved.model import KernelModel, fit_columns
from svrbench.tracking.autologging import no_autologging
from svrbench.tracking.location import chosen_uri
from svrbench.tracking.models import LoggedModel, log_model
from svrbench.tracking.store import Store
from svrbench.training.fit_progress import fit_progress
from svrbench.training.preparation import TrainingRows
from svrbench.workflows.estimates import fit_estimate
from svrbench.workflows.held_out import held_out_summary
from svrbench.workflows.sweep import announce

if TYPE_CHECKING:  # the command has no use for scikit-learn, whose import is slow
    from svrbench.saved.regressor import FittedModel


@dataclass(frozen=True)
class Saved:
    """A model that is in its file; and where in MLflow it was `logged`, or why it was not.

    `warning` is empty unless the model predicts a constant, and then says why.
    """

    case: Case
    model: KernelModel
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
) -> "FittedModel":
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
    for name in plugins.keys() & options.keys():
        raise InputError(f"fit takes one of each plugin. Write {name[:-1]}= in place of {name}=.")
    built = build_spec(FitSpec, spec, data=data, **plugins, params=params, save=save, **options)
    case = plan_fit(built)
    announce([case], progress=progress)
    saved = (
        fit_and_save(built, case, progress=progress)
        if built.save
        else _fitted(case, progress=progress)
    )
    if progress and (summary := held_out_summary(case, saved.model)):
        note(summary)
    for warning in filter(None, [saved.warning, saved.logging_error]):
        warn(str(warning), stacklevel=2)
    regressor: FittedModel = regressor_of(case, saved)
    return regressor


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
    spec: SavingSpec,
    case: Case,
    store: Store | None = None,
    run_id: str | None = None,
    *,
    progress: bool,
) -> Saved:
    """Fit `case`, write it to the spec's file, and only then log it."""
    assert spec.save is not None
    saved = _fitted(case, progress=progress, may_sample=spec.command == "fit")
    archive.save(saved.model, spec.save)
    try:
        store = store or Store(chosen_uri(spec.tracking_uri), spec.experiment)
        path = Path(spec.save).expanduser()
        return replace(saved, logged=log_model(store, saved.model, path, case.name, run_id))
    except TrackingError as error:
        return replace(saved, logging_error=TrackingError(f"{error} {spec.save} is written."))


def regressor_of(case: Case, saved: Saved | None = None) -> Any:
    """A scikit-learn regressor that is `case` fitted on all rows, or is the one already `saved`."""
    from svrbench.saved.regressor import FittedModel
    from svrbench.training.train import TrainingSet, train

    if not getattr(case.model.instance, "takes_table", False):
        check_savable(case)
        return FittedModel((saved or _fitted(case)).model)
    table = _training_rows(case)
    table = table.take(TrainingRows(np.arange(len(table.y)), table.weights).index)
    with no_autologging():
        data = TrainingSet(table.frame, table.y, table.weights, None)
        return train(data, case.model.instance, None, tol=case.tol).regressor


def _training_rows(case: Case) -> Table:
    table = case.source.table
    return table.take(np.arange(len(table.y) - table.test_rows)) if table.test_rows else table


def _fitted(case: Case, *, progress: bool = False, may_sample: bool = True) -> Saved:
    """Return the fit of `case` on all rows, which is not yet written or logged."""
    assert case.kernel is not None
    table, plugins = _training_rows(case), {c.plugin.kind: c.instance for c in case.choices}
    about = {
        "params": case.names | case.params,
        "options": asdict(case.options),
        "scale": case.splitter.scale,
        "tol": case.tol,
        "versions": versions_of(case.kernel.plugin),
    }
    if progress and (estimate := fit_estimate(case, len(table.y), may_sample=may_sample)):
        note(estimate)
    rows = table.columns, table.y, table.weights
    with no_autologging(), fit_progress(case.name, shown=progress):
        fitted = fit_columns(table.schema, *rows, plugins, about, table.series)
    return Saved(case, *fitted)
