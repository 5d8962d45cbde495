"""`svrbench sweep`."""

from typing import Any

import click

from svrbench.cli.headings import HeadedCommand
from svrbench.cli.options import DRY_RUN, PLUGIN_FILES, SPEC, flags, options
from svrbench.data.options import ColumnOptions, FileOptions, SplitOptions
from svrbench.planning.options import (
    DataOptions,
    ExecutionOptions,
    Grid,
    OutputOptions,
    ScoreOptions,
    Spec,
)


@click.command(cls=HeadedCommand)
@options(
    SPEC, flags(DataOptions, ColumnOptions, Grid, ScoreOptions, SplitOptions, of=Spec), PLUGIN_FILES
)
@options(flags(ExecutionOptions), DRY_RUN, flags(OutputOptions, FileOptions))
def sweep(spec: str | None, dry_run: bool, **given: Any) -> None:
    """Fit and compare every combination of models, kernels and backends.

    Each combination is fitted on the same splits, ranked on the test rows and logged to MLflow.
    SPEC.toml is an optional file of options, which any flags override. `svrbench plugins list`
    shows the names of the models, kernels and backends, and their parameters.

    \b
    Examples:
      svrbench sweep
      svrbench sweep --data houses.csv --target price --drop id --repeats 5
      svrbench sweep --model l1,glmm --kernel rbf --param C=0.1,1,10
      svrbench sweep --kernel rbf --tol 1e-3,1e-6 --trace --timing-repeats 5
    """
    from svrbench.cli import print_plan, print_results
    from svrbench.planning.plan import plan
    from svrbench.planning.spec import build_spec
    from svrbench.workflows.sweep import run_sweep

    built = build_spec(Spec, spec, **given)
    combinations = plan(built)
    print_plan.print_plan(built, combinations, in_full=dry_run)
    if not dry_run:
        with print_results.resumable():
            outcome = run_sweep(built, combinations, progress=True)
        print_results.print_outcome(built, outcome)
        print_results.print_next(built, outcome)
        print_results.end(outcome)
