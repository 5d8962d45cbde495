"""`svrbench forecast`."""

from typing import Any

import click

from svrbench.cli.headings import HeadedCommand
from svrbench.cli.options import PLUGIN_FILES, flags, options
from svrbench.cli.predict import OUTPUT
from svrbench.data.options import FileOptions


@click.command(cls=HeadedCommand)
@click.argument("model")
@click.argument("history")
@options(OUTPUT, PLUGIN_FILES, flags(FileOptions))
def forecast(model: str, history: str, out: str, **given: Any) -> None:
    """Forecast the times that follow a history, up to a saved model's horizon.

    MODEL must have been fitted with --horizon or --lags. The file HISTORY has the columns of the
    training table, and should reach back as far as the longest lag.

    \b
    Example:
      svrbench forecast demand.svr demand.csv --out tomorrow.csv --interval 0.9
    """
    from svrbench.cli.terminal import say
    from svrbench.workflows.forecast import write_forecast

    for line in write_forecast(model, history, out, **given):
        say(line, wrap=False)
