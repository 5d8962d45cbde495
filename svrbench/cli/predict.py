"""`svrbench predict`."""

from typing import Any

import click

from svrbench.cli.options import PLUGIN_FILES, flag, flags, options
from svrbench.data.options import FileOptions

OUTPUT = [
    flag("--out", "FILE", "The file to write: .csv, .json or .parquet.", required=True),
    flag(
        "--interval",
        "LEVEL",
        'Add "lower" and "upper", which hold the target this often, as in 0.9.',
    ),
]


@click.command()
@click.argument("model")
@click.argument("data")
@options(OUTPUT, PLUGIN_FILES, flags(FileOptions))
def predict(model: str, data: str, out: str, **given: Any) -> None:
    """Apply a saved model to a table, and add a column "prediction".

    The columns of the file DATA are matched by name, in any order.

    \b
    Examples:
      svrbench predict houses.svr new.csv --out priced.csv
      svrbench predict houses.svr new.csv --out priced.csv --interval 0.9
    """
    from svrbench.cli.terminal import say
    from svrbench.workflows.predict import write_predictions

    for line in write_predictions(model, data, out, **given):
        say(line, wrap=False)
