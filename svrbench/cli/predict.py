"""`svrbench predict`."""

from typing import Any

import click

from svrbench.cli.headings import HeadedCommand
from svrbench.cli.options import PLUGIN_FILES, flag, flags, options
from svrbench.data.options import FileOptions

OUTPUT = [
    flag(
        "--out",
        "FILE",
        "Write the predictions to this .csv, .json or .parquet file.",
        required=True,
    ),
    flag(
        "--interval",
        "LEVEL",
        'Add the columns "lower" and "upper": an interval that holds the target with this '
        "probability, such as 0.9.",
    ),
]


@click.command(cls=HeadedCommand)
@click.argument("model")
@click.argument("data")
@options(OUTPUT, PLUGIN_FILES, flags(FileOptions))
def predict(model: str, data: str, out: str, **given: Any) -> None:
    """Apply a saved model to a table, and add a column "prediction".

    MODEL is a .svr file from tune or fit. DATA is a file with the columns that the model needs,
    which are matched by name, in any order.

    \b
    Examples:
      svrbench predict houses.svr new.csv --out priced.csv
      svrbench predict houses.svr new.csv --out priced.csv --interval 0.9
    """
    from svrbench.cli.terminal import say
    from svrbench.workflows.predict import write_predictions

    for line in write_predictions(model, data, out, **given):
        say(line, wrap=False)
