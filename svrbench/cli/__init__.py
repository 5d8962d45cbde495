"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from svrbench.cli.repeats import refuse_repeats
from svrbench.errors import SvrbenchError
from svrbench.messages import on_command_line, printable

# In the order of the work. Each command is defined in the module of its name.
_SUMMARIES = {
    "sweep": "Fit and compare every combination of models, kernels and backends.",
    "tune": "Search for the best parameters, and score them on unseen rows.",
    "fit": "Fit one model with given parameters on all rows, and save it.",
    "predict": 'Apply a saved model to a table, and add a column "prediction".',
    "forecast": "Forecast the times that follow a history, up to a saved model's horizon.",
    "explain": "Measure a saved model's error, and which columns matter to it.",
    "report": "Write a report on which entry is best, and how sure that is.",
    "schema": "Show how a table's file would be read, as a schema to edit.",
    "ui": "Browse the logged runs in MLflow's web interface.",
    "plugins": "List, write and check models, kernels, backends and data sets.",
}


class _Deferred(click.Command):
    """Stands for a command in the list of `--help`, so that only one that runs is imported."""

    def load(self) -> click.Command:
        command: click.Command = vars(import_module(f"{__name__}.{self.name}"))[str(self.name)]
        return command


class _Commands(click.Group):
    """Applies the rules that hold for every command.

    No flag takes two values in place of one. Our own errors end it with one message and status 2,
    and Ctrl-C with status 130. No error prints a secret or a control character.
    """

    def main(self, *arguments: Any, **options: Any) -> Any:
        _set_output_encoding()
        # On Windows click would expand wildcards and variables, even in quotes: `--na-values "*"`.
        return super().main(*arguments, **{"windows_expand_args": False, **options})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        command = command.load() if isinstance(command, _Deferred) else command
        if command and not ctx.resilient_parsing:  # as it is when a shell completes a word
            refuse_repeats(command, arguments, ctx)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        with on_command_line():
            try:
                return super().invoke(ctx)
            except SvrbenchError as error:
                click.echo(f"Error: {error}", err=True)
                ctx.exit(2)
            except KeyboardInterrupt:
                ctx.exit(130)
            except click.ClickException as error:
                error.show(usage := io.StringIO())
                _print_lines(usage.getvalue())
                ctx.exit(error.exit_code)


def _set_output_encoding() -> None:
    """Write files and pipes in UTF-8, and give a terminal escapes for the characters that it lacks.

    Python would write them in Windows' legacy code page, and fail on a minus sign or on R².
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _print_lines(text: str) -> None:
    """Print an error that click or Python has worded, and which may quote anything."""
    click.echo("\n".join(map(printable, text.rstrip().split("\n"))), err=True)


@click.group(
    cls=_Commands,
    commands=[_Deferred(name, short_help=summary) for name, summary in _SUMMARIES.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="svrbench", prog_name="svrbench")
def main() -> None:
    """Compare support vector regression models, kernels and backends, with certified answers.

    To get a model for your table, start with `svrbench tune`. To compare models, start with
    `svrbench sweep`, and then `svrbench report`. Each command has its own --help.
    """
    sys.excepthook = lambda *error: _print_lines("".join(traceback.format_exception(*error)))
    # MLflow's import makes a million lasting objects. Tracing them, then and at exit, takes 1 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
