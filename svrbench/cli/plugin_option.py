"""`--plugin FILE.py`. It is apart from the other flags, whose options take a while to import."""

from collections.abc import Sequence
from pathlib import Path

import click


def _add_files(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> None:
    for path in given:
        from svrbench.registry import installed

        installed().add_file(Path(path))


plugin_option = click.option(
    "--plugin",
    metavar="FILE.py",
    help="Load the plugins that this Python file defines. Repeat the flag for several files.",
    multiple=True,
    callback=_add_files,
    expose_value=False,
)
