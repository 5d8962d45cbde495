"""`svrbench.sweep`, and the steps that it shares with the command."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.registry import installed
from svrbench.runner.cases import Case, plan
from svrbench.runner.execute import Outcome, execute
from svrbench.runner.progress import progress_bar
from svrbench.runner.spec import Spec, build_spec
from svrbench.runner.table import check_destination, plan_table, results_table, write_table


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
    """Fit every combination, certify each answer, and log it to MLflow.

    Parameters
    ----------
    spec
        A TOML file. The other arguments replace what it says.
    data
        A data set's name, a path, a DataFrame, a tuple (X, y), or a list of these.
    models, kernels, backends
        Names, plugin classes or instances, or "all".
    params
        Values for each parameter, such as `{"C": [1, 10], "gamma": "log:0.01:1:5"}`.
    dry_run
        Fit nothing, and return one row for each combination.
    progress
        Say what was decided about the data, and show a progress bar on a terminal or notebook.
    **options
        `grids`, and any other flag of the command, such as `target`, `folds` or `test_data`.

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
    built = build_spec(
        spec, data=data, models=models, kernels=kernels, backends=backends, params=params, **options
    )
    for fault in installed().faults:
        warnings.warn(fault, stacklevel=2)
    cases = checked_plan(built)
    for source in dict.fromkeys(case.source for case in cases):
        if progress and source.table.notes:
            print(f"{source.table.name}: {'; '.join(source.table.notes)}", file=sys.stderr)
        if source.leak:
            warnings.warn(source.leak, stacklevel=2)
    if dry_run:
        return plan_table(cases)
    outcome = run(built, cases, progress=progress)
    if outcome.logging_error:
        warnings.warn(str(outcome.logging_error), stacklevel=2)
    return results_table(outcome)


def checked_plan(spec: Spec) -> list[Case]:
    """The spec's cases, once all that can be refused in advance has been checked."""
    if spec.out is not None:
        check_destination(spec.out, [*spec.data, spec.test_data])
    return plan(spec)


def run(spec: Spec, cases: list[Case], *, progress: bool) -> Outcome:
    """Run the cases, and write the table if the spec names a file."""
    with progress_bar(len(cases) * spec.n_splits, progress) as on_fit:
        outcome = execute(spec, cases, on_fit)
    if spec.out is not None:
        write_table(results_table(outcome), spec.out)
    return outcome
