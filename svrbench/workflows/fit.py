"""`svrbench.fit`: one combination on all rows, as a model that can be saved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svrbench.api.model import Baseline
from svrbench.data.table import Table
from svrbench.errors import InputError, TrackingError
from svrbench.execution.environment import versions_of
from svrbench.messages import note, warn
from svrbench.planning.combination import Combination, varied
from svrbench.planning.options import FitSpec, SavingSpec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.saved import archive
from svrbench.saved.kernel_record import kernel_record
from svrbench.saved.model import SavedModel, joined
from svrbench.tracking.autologging import no_autologging
from svrbench.tracking.location import chosen_uri
from svrbench.tracking.models import LoggedModel, log_model
from svrbench.tracking.store import Store
from svrbench.training.fit_progress import fit_progress
from svrbench.training.preparation import TrainingRows
from svrbench.workflows.estimates import fit_estimate
from svrbench.workflows.held_out import held_out_summary
from svrbench.workflows.sweep import announce

if TYPE_CHECKING:  # these are slow to import, and not every command needs them
    from svrbench.saved.fitting import Fitted, Fitter
    from svrbench.saved.regressor import FittedModel


@dataclass(frozen=True)
class Saved:
    """A fit for each target; and where in MLflow their file was `logged`, or why it was not."""

    combinations: Sequence[Combination]
    fits: Sequence["Fitted"]
    logged: LoggedModel | None = None
    logging_error: TrackingError | None = None

    @property
    def model(self) -> SavedModel:
        """What the file holds."""
        return joined([fitted.model for fitted in self.fits])

    @property
    def problems(self) -> list[str]:
        """What a Python caller is to be warned of."""
        found = [*(fitted.warning for fitted in self.fits), self.logging_error]
        return [str(problem) for problem in found if problem]

    def serving_notes(self) -> list[str]:
        """Tell a Python caller where the model was logged, if it was, and how to serve it."""
        if not (logged := self.logged):
            return []
        return [
            f"In MLflow: {logged.uri} in {logged.shown_store}",
            f"Serve it: `{logged.serve_command()}`",
        ]

    def test_summaries(self) -> list[str]:
        """The scores on the rows of `--test-data`, if there are any."""
        pairs = zip(self.combinations, self.fits, strict=True)
        return [
            *filter(None, (held_out_summary(combination, own.model) for combination, own in pairs))
        ]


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
    """Fit one model on all rows of a table, and return it with its preprocessing.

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
    combinations = plan_fit(built)
    announce(combinations, progress=progress)
    fit_combinations = partial(fit_and_save, built) if built.save else fit_on_all_rows
    saved = fit_combinations(combinations, progress=progress)
    for sentence in [*saved.test_summaries(), *saved.serving_notes()] if progress else ():
        note(sentence)
    for problem in saved.problems:
        warn(problem, stacklevel=2)
    regressor: FittedModel = regressor_of(combinations, saved)
    return regressor


def plan_fit(spec: FitSpec) -> list[Combination]:
    """The spec's one combination for each target."""
    combination, *others = combinations = plan(spec)
    if not is_one_table(combinations) or len(combinations) > len(
        {own.source for own in combinations}
    ):
        kinds = ("dataset",) * (not is_one_table(combinations)) + ("model", "kernel", "backend")
        kinds = tuple(k for k in kinds if any(o.names[k] != combination.names[k] for o in others))
        what = [*kinds, *varied(combinations), "table"][0]
        raise InputError(
            f"fit takes one combination. Give one {what}, or compare them with `svrbench sweep`."
        )
    for own in combinations:
        if own.skip:
            raise InputError(own.skip)
        check_savable(own)
    return combinations


def is_one_table(combinations: Sequence[Combination]) -> bool:
    """Whether they are all on one table, with one target or with several."""
    return (
        len(
            {combination.source.one_target_of or combination.source for combination in combinations}
        )
        == 1
    )


def check_savable(combination: Combination) -> None:
    """Refuse a model that is no weighted sum of a kernel, or that could not be used again."""
    model = combination.model.instance
    if combination.kernel is None or (isinstance(model, Baseline) and not model.can_be_saved):
        raise InputError(
            f"The baseline {model.name!r} cannot be saved, since it does not give its fit as rows "
            "and coefficients. Choose a model such as l1."
        )
    kernel_record(combination.kernel.instance)
    table = combination.source.table
    if repeated := [name for name, count in Counter(table.features).items() if count > 1]:
        raise InputError(
            f"{table.name} has several columns called {repeated[0]!r}, and a saved model finds its "
            "columns by name. Rename them."
        )


def fit_and_save(
    spec: SavingSpec,
    combinations: Sequence[Combination],
    store: Store | None = None,
    run_id: str | None = None,
    *,
    progress: bool,
) -> Saved:
    """Fit a combination for each target, write them to the spec's file, and only then log it."""
    assert spec.save is not None
    saved = fit_on_all_rows(combinations, progress=progress, may_sample=spec.command == "fit")
    archive.save(saved.model, spec.save)
    try:
        store = store or Store(chosen_uri(spec.tracking_uri), spec.experiment)
        path = Path(spec.save).expanduser()
        return replace(
            saved, logged=log_model(store, saved.model, path, combinations[0].name, run_id)
        )
    except TrackingError as error:
        return replace(saved, logging_error=TrackingError(f"{error} {spec.save} is written."))


def regressor_of(combinations: Sequence[Combination], saved: Saved | None = None) -> Any:
    """Return a scikit-learn regressor for all targets: fitted on all rows, or as `saved`."""
    from svrbench.saved.regressor import FittedModel
    from svrbench.training.train import TrainingSet, train

    combination = combinations[0]
    if len(combinations) > 1 or not getattr(combination.model.instance, "takes_table", False):
        for own in combinations:
            check_savable(own)
        return FittedModel((saved or fit_on_all_rows(combinations)).model)
    table = _training_rows(combination)
    table = table.take(TrainingRows(np.arange(len(table.y)), table.weights).index)
    with no_autologging():
        data = TrainingSet(table.frame, table.y, table.weights, None)
        return train(data, combination.model.instance, None, tol=combination.tol).regressor


def _training_rows(combination: Combination) -> Table:
    table = combination.source.table
    return table.take(np.arange(len(table.y) - table.test_rows)) if table.test_rows else table


def fit_on_all_rows(
    combinations: Sequence[Combination], *, progress: bool = False, may_sample: bool = True
) -> Saved:
    """Return the fits of a combination for each target, which are not yet written or logged."""
    from svrbench.saved.fitting import Fitter  # a sweep's parent has no use for Numba

    fitter = Fitter()
    return Saved(
        combinations,
        [_fitted(fitter, combination, progress, may_sample) for combination in combinations],
    )


def _fitted(
    fitter: "Fitter", combination: Combination, progress: bool, may_sample: bool
) -> "Fitted":
    assert combination.kernel is not None
    table, plugins = (
        _training_rows(combination),
        {c.plugin.kind: c.instance for c in combination.choices},
    )
    about = {
        "params": combination.names | combination.params,
        "options": asdict(combination.options),
        "scale": combination.splitter.scale,
        "tol": combination.tol,
        "versions": versions_of(combination.kernel.plugin),
    }
    if progress and (estimate := fit_estimate(combination, len(table.y), may_sample=may_sample)):
        note(estimate)
    with no_autologging(), fit_progress(combination.name, shown=progress):
        return fitter.fit(table, combination.splitter, plugins, about, table.series)
