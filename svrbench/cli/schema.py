"""`svrbench schema`."""

from typing import Any

import click

from svrbench.cli.options import flags, options
from svrbench.data.options import ColumnOptions, FileOptions


@click.command()
@click.argument("file")
@options(flags(ColumnOptions, FileOptions))
def schema(file: str, **given: Any) -> None:
    """Print how a file would be read, as TOML.

    Edit what is wrong, and give the result to --schema. Anything that keeps the file from being
    read is listed at the top.

    \b
    Example:
      svrbench schema houses.csv --target price > houses.toml
    """
    from svrbench.workflows import inspection

    # As bytes, since TOML is UTF-8 wherever it is sent.
    click.echo(inspection.schema(file, **given).encode(), nl=False)
