"""`svrbench sweep`."""

from typing import Any

import click

from svrbench.cli import options as shared
from svrbench.cli.options import list_flag, options, param_flag, switch

_GRID = [
    list_flag("--model", "models", help="Models, or all. [l1,l2,glmm,sklearn]"),
    list_flag("--kernel", "kernels", help="Kernels, or all. [the six built in]"),
    list_flag("--backend", "backends", help="Backends, or all. [every built-in but libsvm]"),
    param_flag(
        "NAME=VALUES",
        "Values to try, as in C=0.1,1,10 or gamma=log:0.01:1:5 or osqp.rho=0.1; repeatable.",
    ),
    switch("--warm-start", "Start each fit from a like one's answer."),
]


@click.command()
@options(shared.SPEC, shared.TASK, _GRID, shared.PLUGIN_FILES, shared.SPLITS, shared.TOLERANCE)
@options(shared.RUNNING, shared.TRACKING, shared.READING)
def sweep(spec: str | None, dry_run: bool, **flags: Any) -> None:
    """Fit every combination, certify it and log it to MLflow.

    Flags replace what SPEC.toml says. `svrbench plugins list` shows the names and parameters.

    \b
    Examples:
      svrbench sweep
      svrbench sweep --data houses.csv --target price --drop id --repeats 5
      svrbench sweep --model l1,glmm --kernel rbf --param C=0.1,1,10
    """
    from svrbench.cli import print_plan, print_results
    from svrbench.planning.cases import plan
    from svrbench.planning.spec import Spec, build_spec
    from svrbench.workflows.sweep import run_sweep

    built = build_spec(Spec, spec, **flags)
    cases = plan(built)
    print_plan.print_plan(built, cases, in_full=dry_run)
    if not dry_run:
        with print_results.resumable():
            outcome = run_sweep(built, cases, progress=True)
        print_results.print_outcome(built, outcome)
        print_results.print_next(built, outcome)
        print_results.end(outcome)
