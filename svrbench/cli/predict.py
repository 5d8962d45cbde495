"""`svrbench predict`."""

from pathlib import Path
from typing import Any

import click

from svrbench.cli import options as shared
from svrbench.cli.options import options


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--out", required=True, metavar="FILE", help="To write: .csv, .json or .parquet.")
@options(shared.PLUGIN_FILES, shared.READING)
def predict(model: str, data: str, out: str, **flags: Any) -> None:
    """Apply a saved model to a table, and add a column "prediction".

    The columns of the file DATA are matched by name, in any order.

    \b
    Example:
      svrbench predict houses.svr new.csv --out priced.csv
    """
    from svrbench.cli.terminal import say
    from svrbench.data.writing import WRITERS, write_table
    from svrbench.files import check_destination
    from svrbench.saved.archive import load
    from svrbench.saved.predictions import with_predictions
    from svrbench.wording import counted

    check_destination(out, [model, data], WRITERS)
    reading = {name: value for name, value in flags.items() if value is not None}
    as_text = out.lower().endswith(".csv")
    table, notes = with_predictions(load(model), Path(data), as_text=as_text, **reading)
    write_table(table, out)
    for note in notes:
        say(f"- {note}")
    say(f"Wrote {counted(len(table), 'row')} to {out}, with the column {table.columns[-1]!r}.")
