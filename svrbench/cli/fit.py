"""`svrbench fit`."""

from typing import Any

import click

from svrbench.cli import options as shared
from svrbench.cli.options import flag, list_flag, options, param_flag

_COMBINATION = [
    click.option("--save", required=True, metavar="MODEL", help="The file to write."),
    list_flag("--model", "models", help="[l1]", metavar="NAME"),
    list_flag("--kernel", "kernels", help="[rbf]", metavar="NAME"),
    list_flag("--backend", "backends", help="[native]", metavar="NAME"),
    param_flag("NAME=VALUE", "A parameter's value, as in C=10; repeatable."),
    flag("--test-data", "PATH", "Score the model on this file, which it is not fitted on."),
]


@click.command()
@options(shared.SPEC, shared.TASK, _COMBINATION, shared.PLUGIN_FILES, shared.TOLERANCE)
@options(shared.TRACKING, shared.READING)
def fit(spec: str | None, save: str, **flags: Any) -> None:
    """Fit one combination on all rows, and save it.

    \b
    Example:
      svrbench fit --data houses.csv --target price --param C=10 --save houses.svr
    """
    from svrbench.cli import print_plan, print_saved
    from svrbench.cli.terminal import say
    from svrbench.planning.spec import FitSpec, build_spec
    from svrbench.workflows.fit import fit_and_save, plan_fit
    from svrbench.workflows.held_out import held_out_summary

    built = build_spec(FitSpec, spec, save=save, **flags)
    case = plan_fit(built)
    print_plan.print_data([case])
    saved = fit_and_save(built, case)
    if summary := held_out_summary(case, saved.model):
        say(f"\n{summary}")
    print_saved.print_saved(save, saved)
