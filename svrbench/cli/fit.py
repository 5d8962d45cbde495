"""`svrbench fit`."""

from typing import Any

import click

from svrbench.cli.headings import OUTPUT, HeadedCommand
from svrbench.cli.options import PLUGIN_FILES, SPEC, flag, flags, options
from svrbench.data.options import ColumnOptions, FileOptions, SplitOptions
from svrbench.planning.options import (
    DataOptions,
    ExecutionOptions,
    FitSpec,
    Grid,
    OutputOptions,
    ScoreOptions,
)

_TASK = DataOptions, ColumnOptions, Grid, ScoreOptions, SplitOptions


@click.command(cls=HeadedCommand)
@options(
    SPEC,
    [
        flag(
            "--save",
            "FILE.svr",
            "The file to save the fitted model to.",
            required=True,
            heading=OUTPUT,
        )
    ],
)
@options(flags(*_TASK, of=FitSpec), PLUGIN_FILES)
@options(flags(ExecutionOptions, OutputOptions, FileOptions, of=FitSpec))
def fit(spec: str | None, save: str, **given: Any) -> None:
    """Fit one model with given parameters on all rows, and save it.

    SPEC.toml is an optional file of options, which any flags override.

    \b
    Example:
      svrbench fit --data houses.csv --target price --param C=10 --save houses.svr
    """
    from svrbench.cli import print_plan, print_saved
    from svrbench.cli.terminal import say
    from svrbench.planning.spec import build_spec
    from svrbench.workflows.fit import fit_and_save, plan_fit

    built = build_spec(FitSpec, spec, save=save, **given)
    combinations = plan_fit(built)
    print_plan.print_data(combinations)
    saved = fit_and_save(built, combinations, progress=True)
    for summary in saved.test_summaries():
        say(f"\n{summary}")
    print_saved.print_saved(save, saved)
