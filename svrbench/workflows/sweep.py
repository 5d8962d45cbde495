"""`svrbench.sweep`, and the steps that it shares with the command."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.evaluation.results import Result
from svrbench.execution.cached_executor import fitting
from svrbench.execution.schedule import Task
from svrbench.keywords import protected
from svrbench.messages import for_reader, note, warn
from svrbench.planning.combination import Combination
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.registry import installed
from svrbench.workflows.estimates import sweep_estimate
from svrbench.workflows.progress import Progress
from svrbench.workflows.run_logger import RunLogger, SweepResult
from svrbench.workflows.table_notes import sources_by_table, table_notes


def sweep(
    spec: str | Path | None = None,
    *,
    data: Any = None,
    models: Sequence[Any] | str | None = None,
    kernels: Sequence[Any] | str | None = None,
    backends: Sequence[Any] | str | None = None,
    params: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Fit every combination of models, kernels, backends and parameters, and log it to MLflow.

    Parameters
    ----------
    spec
        A TOML file of options. The other arguments override it.
    data
        A data set's name, a path, a DataFrame, a tuple (X, y), or a list of these.
    models, kernels, backends
        Names, plugin classes or instances, or "all". A model may be any scikit-learn regressor.
    params
        Values for each parameter, such as `{"C": [1, 10], "gamma": "log:0.01:1:5"}`.
    dry_run
        Fit nothing, and return one row for each combination.
    progress
        Say what was decided about the data, and how long any long work will take; and show a
        progress bar on a terminal or notebook.
    **options
        Any flag that `svrbench sweep --help` lists, as a keyword: `--test-size 0.3` is
        `test_size=0.3`. `score` may also be a function of (actual, predicted), and `tol` a list.
        `cv` takes a scikit-learn splitter, and `grids` a list of grids as in a spec.

    Returns
    -------
    DataFrame
        One row for each combination and split.

    Raises
    ------
    InputError
        Before any work, for an unknown name, a value out of range or unusable data.
    TrackingError
        If the store cannot be opened. If it fails later, the sweep ends with a warning.
    """
    given = {"data": data, "models": models, "kernels": kernels, "backends": backends}
    built = build_spec(Spec, spec, **given, params=params, **options)
    combinations = plan(built)
    announce(combinations, progress=progress)
    if progress and (estimate := sweep_estimate(built, combinations)):
        note(estimate)
    return (
        plan_table(combinations)
        if dry_run
        else conclude(run_sweep(built, combinations, progress=progress))
    )


def run_sweep(spec: Spec, combinations: list[Combination], *, progress: bool) -> SweepResult:
    """Fit each combination on each split, and write the table if the spec names a file."""
    line = Progress(sum(combination.n_fits for combination in combinations if not combination.skip))
    with line.shown(progress), fitting(spec, combinations, line) as fits:
        ordered = sorted(combinations, key=_walking_order) if spec.warm_start else combinations
        tasks = [
            Task(combination, split)
            for combination in ordered
            for split in range(combination.n_splits)
        ]
        results: Iterable[tuple[Task, Result]]
        if spec.timing_repeats > 1:  # MLflow waits, or its work would show in the timings
            logger = RunLogger(spec, combinations)
            fits.submit(tasks)
            results = list(fits.results())
        else:
            fits.submit(tasks)
            logger, results = RunLogger(spec, combinations), fits.results()
        for task, result in results:
            logger.add(task, result)
    return logger.close(fits.reused)


def announce(combinations: Sequence[Combination], *, progress: bool) -> None:
    """Tell a Python caller of broken plugins, and of what was found in the data."""
    for fault in installed().faults:
        warn(fault, stacklevel=3)
    for sources in sources_by_table(combinations):
        if progress and (notes := table_notes(sources)):
            name = sources[0].one_target_of or sources[0].table.name
            note(f"{protected(name)}: {'; '.join(notes)}")
        for leak in filter(None, (source.leak for source in sources)):
            warn(leak, stacklevel=3)


def plan_table(combinations: Sequence[Combination]) -> pd.DataFrame:
    """One row for each combination, with the reason in `skip` if it would be skipped."""
    table = pd.DataFrame(
        [
            combination.names | combination.params | {"tol": combination.tol}
            for combination in combinations
        ]
    )
    return table.assign(skip=[for_reader(combination.skip) for combination in combinations])


def conclude(outcome: SweepResult) -> pd.DataFrame:
    """The table for a Python caller, who is warned if it could not all be logged."""
    if outcome.logging_error:
        warn(str(outcome.logging_error), stacklevel=3)
    table = outcome.table()
    return table.assign(message=table["message"].map(for_reader))


def _walking_order(combination: Combination) -> list[float]:
    """Small C first, and so on for each number of the model: each answer starts the next."""
    return [float(value) for value in combination.model.values.values() if isinstance(value, Real)]
