"""`svrbench tune`."""

from typing import Any

import click

from svrbench.cli import options as shared
from svrbench.cli.options import flag, list_flag, options, param_flag, switch

_SEARCH = [
    list_flag("--model", "models", help="Models, or all. [l1,l2,glmm]"),
    list_flag("--kernel", "kernels", help="Kernels, or all. [rbf,laplacian,linear]"),
    list_flag("--backend", "backends", help="The solver. [native]", metavar="NAME"),
    param_flag(
        "NAME=VALUES",
        "Narrow a range (C=0.1:100), list values (degree=2,3) or fix one (C=10); repeatable.",
    ),
    flag("--trials", "N", "How many points each search tries. [30]"),
    flag("--search", "bayes|random", "How it chooses them. [bayes]"),
    flag("--inner-folds", "K", "The folds that score a trial, inside the training rows. [5]"),
    switch("--sparse", "Prefer the fewest support vectors within one standard error of the best."),
    flag("--save", "MODEL", "Refit the overall winner on all rows, and write it to this file."),
    switch("--warm-start/--no-warm-start", "Start each fit from a like one's answer. [on]"),
]


@click.command()
@options(shared.SPEC, shared.TASK, _SEARCH, shared.PLUGIN_FILES, shared.SPLITS, shared.TOLERANCE)
@options(shared.RUNNING, shared.TRACKING, shared.READING)
def tune(spec: str | None, dry_run: bool, **flags: Any) -> None:
    """Search for the best parameters, and score them on unseen rows.

    Each model and kernel gets the same trials and folds. With --repeats or --folds, this is
    nested cross-validation.

    \b
    Examples:
      svrbench tune --data houses.csv --target price --save houses.svr
      svrbench tune --model glmm --kernel rbf --param C=0.1:100 --repeats 10
    """
    from svrbench.cli import print_plan, print_results, print_saved
    from svrbench.planning.spec import TuneSpec, build_spec
    from svrbench.workflows.tune import plan_searches, run_searches
    from svrbench.workflows.winner import save_winner

    built = build_spec(TuneSpec, spec, **flags)
    cases = plan_searches(built)
    print_plan.print_searches(built, cases)
    if not dry_run:
        with print_results.resumable():
            outcome = run_searches(built, cases, progress=True)
        print_results.print_outcome(built, outcome)
        if built.save:
            print_saved.print_saved(built.save, save_winner(built, outcome))
        print_results.print_next(built, outcome)
        print_results.end(outcome)
