"""`svrbench tune`."""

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
    SaveOptions,
    ScoreOptions,
    SearchOptions,
    TuneSpec,
)

_TASK = DataOptions, ColumnOptions, Grid, ScoreOptions, SearchOptions, SaveOptions, SplitOptions


@click.command(cls=HeadedCommand)
@options(SPEC, flags(*_TASK, of=TuneSpec), PLUGIN_FILES, flags(ExecutionOptions, of=TuneSpec))
@options(DRY_RUN, flags(OutputOptions, FileOptions))
def tune(spec: str | None, dry_run: bool, **given: Any) -> None:
    """Search for the best parameters, and score them on unseen rows.

    With no --model and no --kernel, svrbench tries its own candidates, spends most trials on the
    most promising, and compares the best with ridge regression and gradient boosting. Models and
    kernels that you name all get the same number of trials. With --repeats or --folds, this is
    nested cross-validation. SPEC.toml is an optional file of options, which any flags override.

    \b
    Examples:
      svrbench tune --data houses.csv --target price --save houses.svr
      svrbench tune --model glmm --kernel rbf --param C=0.1:100 --repeats 10
    """
    from svrbench.cli import print_plan, print_results, print_saved
    from svrbench.cli.terminal import say
    from svrbench.planning.candidates import cell_notes
    from svrbench.planning.spec import build_spec
    from svrbench.workflows.tune import plan_searches, run_searches
    from svrbench.workflows.winner import coverages, save_winner

    built = build_spec(TuneSpec, spec, **given)
    combinations = plan_searches(built)
    print_plan.print_searches(built, combinations)
    for sentence in cell_notes(combinations, built):
        say(sentence)
    if not dry_run:
        with print_results.resumable():
            outcome = run_searches(built, combinations, progress=True)
        print_results.print_outcome(built, outcome)
        if built.save:
            saved = save_winner(built, outcome, progress=True)
            print_saved.print_saved(built.save, saved, coverages(outcome, saved))
        print_results.print_next(built, outcome)
        print_results.end(outcome)
