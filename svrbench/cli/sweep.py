"""`svrbench sweep`."""

from collections.abc import Sequence
from typing import Any

import click

from svrbench.cli.options import data_options, list_option
from svrbench.errors import InputError


def _params(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    params: dict[str, str] = {}
    for item in given:
        name, equals, values = (part.strip() for part in item.partition("="))
        if not (name and equals):
            raise InputError(f"Cannot read --param {item!r}. Write NAME=VALUES, as in C=0.1,1,10.")
        params[name] = f"{params[name]},{values}" if name in params else values
    return params


@click.command()
@click.argument("spec", required=False, metavar="[SPEC.toml]")
@data_options
@list_option("--model", "models", help="Models, or all. [l1,l2,glmm,sklearn]")
@list_option("--kernel", "kernels", help="Kernels, or all. [the six built in]")
@list_option("--backend", "backends", help="Backends, or all. [every built-in but libsvm]")
@click.option(
    "--param",
    "params",
    multiple=True,
    callback=_params,
    metavar="NAME=VALUES",
    help="Values to try, as in C=0.1,1,10 or gamma=log:0.01:1:5 or osqp.rho=0.1; repeatable.",
)
@click.option("--repeats", metavar="N", help="How many random splits, or rounds of folds. [1]")
@click.option("--test-size", metavar="SHARE", help="The share of rows to test on. [0.2]")
@click.option("--folds", metavar="K", help="Cross-validate, in place of --test-size.")
@click.option("--seed", metavar="N", help="The seed of the splits. [0]")
@click.option(
    "--scale",
    metavar="both|x|none",
    help="Standardise features and target, features only, or neither. [both]",
)
@click.option(
    "--tol", metavar="GAP", help="The relative duality gap that counts as optimal. [1e-6]"
)
@click.option("--timeout", metavar="SECONDS", help="The time limit of each fit. [300]")
@click.option("--jobs", metavar="N", help="How many fits run at once. [all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on the workers of a Dask cluster.")
@click.option(
    "--warm-start", is_flag=True, default=None, help="Start each fit from a like one's answer."
)
@click.option("--tracking-uri", metavar="URI", help="The MLflow store. [SQLite in ./mlruns]")
@click.option("--experiment", metavar="NAME", help="The MLflow experiment. [svrbench]")
@click.option("--out", metavar="FILE", help="Write the results table: .csv, .json or .parquet.")
@click.option("--dry-run", is_flag=True, help="List the combinations, and fit nothing.")
@click.option(
    "--force", is_flag=True, default=None, help="Fit again what an earlier sweep finished."
)
def sweep(spec: str | None, data: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Fit every combination, certify it and log it to MLflow.

    Flags replace what SPEC.toml says. `svrbench plugins list` shows the names and parameters.

    \b
    Examples:
      svrbench sweep
      svrbench sweep --data houses.csv --target price --drop id --repeats 5
      svrbench sweep --model l1,glmm --kernel rbf --param C=0.1,1,10
    """
    from svrbench.cli import summary
    from svrbench.cli.terminal import print_faults
    from svrbench.results import Status
    from svrbench.runner.spec import build_spec
    from svrbench.runner.sweep import checked_plan, run

    built = build_spec(spec, data=list(data) or None, **options)
    print_faults()
    cases = checked_plan(built)
    summary.print_plan(built, cases, in_full=dry_run)
    if dry_run:
        return
    try:
        outcome = run(built, cases, progress=True)
    except KeyboardInterrupt:
        click.echo("Stopped. The finished fits are kept: the same command carries on.", err=True)
        raise
    summary.print_outcome(built, outcome)
    if outcome.logging_error:
        raise outcome.logging_error
    if any(fit.status is Status.FAILED for fits in outcome.results.values() for fit in fits):
        raise SystemExit(1)
