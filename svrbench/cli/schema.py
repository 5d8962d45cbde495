"""`svrbench schema`."""

from typing import Any

import click

from svrbench.cli.options import flags, options
from svrbench.data.options import ColumnOptions, FileOptions


@click.command()
@click.argument("file")
@click.option(
    "--out", metavar="FILE.toml", help="Write the schema to this file, and print nothing."
)
@options(flags(ColumnOptions, FileOptions))
def schema(file: str, out: str | None, **given: Any) -> None:
    """Print how a file would be read, as TOML.

    Edit what is wrong, and give the result to --schema. Anything that keeps the file from being
    read is listed at the top.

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
