"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import gc
from typing import Any

import click

from svrbench.cli.fit import fit
from svrbench.cli.plugins import plugins
from svrbench.cli.predict import predict
from svrbench.cli.report import report
from svrbench.cli.sweep import sweep
from svrbench.cli.tune import tune
from svrbench.cli.ui import ui
from svrbench.errors import SvrbenchError


class _Commands(click.Group):
    """Ends on our own errors with one message and status 2, and on Ctrl-C with status 130."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of the work

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SvrbenchError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[sweep, tune, fit, predict, report, ui, plugins],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="svrbench", prog_name="svrbench")
def main() -> None:
    """Compare support vector regression models, kernels and solvers, with certified answers.

    Start with `svrbench sweep`, then read the results with `svrbench report`.
    """
    # MLflow's import makes a million lasting objects. Tracing them, then and at exit, takes 1 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
