"""`svrbench explain`."""

import warnings
from typing import Any

import click

from svrbench.cli.headings import HeadedCommand
from svrbench.cli.options import PLUGIN_FILES, flag, flags, options
from svrbench.data.options import FileOptions
from svrbench.planning.options import ExplainOptions

_MOST_ROWS = 30
_OUT = flag(
    "--out",
    "FILE",
    "Write a page with charts of the main columns' effects and the residuals to a .html, "
    ".md or .tex file, or the table of importances to a .csv, .json or .parquet file.",
)


@click.command(cls=HeadedCommand)
@click.argument("model")
@click.argument("data")
@options([_OUT], flags(ExplainOptions), PLUGIN_FILES, flags(FileOptions))
def explain(model: str, data: str, out: str | None, **given: Any) -> None:
    """Measure a saved model's error, and which columns matter to it.

    MODEL is a saved .svr file, and DATA is a file with the model's columns and its target. If DATA
    is the training table, a copy of the model is fitted on four fifths of it, and measured on the
    rest. A column's importance is the loss in score when its values are shuffled.

    \b
    Example:
      svrbench explain houses.svr sold.csv --out why.html
    """
    from svrbench.cli.terminal import print_table, say
    from svrbench.workflows.explain import explain as explain_model

    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        explanation = explain_model(model, data, out=out, **given)
    for warning in caught:
        say(f"- {warning.message}")
    for place, part in enumerate(explanation.parts):
        say("\n" * bool(place) + " ".join(part.sentences))
        say()
        table = part.table()
        print_table(
            table.header, table.rows[:_MOST_ROWS], wrapped={"column"}, right=table.header[1:]
        )
        if (more := len(table.rows) - _MOST_ROWS) > 0:
            say(f"… and {more:,} more, which --out writes too")
        say(table.caption)
    if out:
        say(f"\nWrote {out}.")
