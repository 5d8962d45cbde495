"""`svrbench schema`."""

from typing import Any

import click

from svrbench.cli.headings import HeadedCommand
from svrbench.cli.options import flags, options
from svrbench.data.options import ColumnOptions, FileOptions


@click.command(cls=HeadedCommand)
@click.argument("file")
@click.option(
    "--out", metavar="FILE.toml", help="Write the schema to this file, and print nothing."
)
@options(flags(ColumnOptions, FileOptions))
def schema(file: str, out: str | None, **given: Any) -> None:
    """Show how a table's file would be read, as a schema to edit.

    The schema is in TOML. Correct it, and give it to the --schema flag of another command. Anything
    that keeps FILE from being read is listed at the top.

    \b
    Example:
      svrbench schema houses.csv --target price --out houses.toml
    """
    from svrbench.files import check_destination, writing
    from svrbench.workflows import inspection

    text = inspection.schema(file, **given)
    if out is None:
        click.echo(text, nl=False)
        return
    check_destination(out, [file], [".toml"])
    with writing(out) as draft:
        draft.write_text(text, encoding="utf-8")
