"""The flags that say which data to use, and how to read it."""

import csv
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def list_option(*names: str, help: str) -> Callable[[_Command], _Command]:
    """A flag that takes a list, and may be repeated."""
    return click.option(*names, multiple=True, callback=_names, metavar="A,B", help=help)


def data_options(command: _Command) -> _Command:
    """Add the flags of `data.options.Reading`, with `--data` and `--test-data`."""
    options: list[Callable[[_Command], _Command]] = [
        click.option(
            "--data",
            multiple=True,
            metavar="NAME|PATH",
            help="A data set or a file; repeatable. [diabetes]",
        ),
        click.option("--target", metavar="COLUMN", help="The column of the file to predict."),
        list_option("--features", help="Use only these columns."),
        list_option("--drop", help="Columns to leave out."),
        list_option("--categorical", help="Columns to one-hot encode, whatever they hold."),
        list_option("--na-values", help="More marks for a missing value."),
        click.option("--sheet", metavar="NAME|N", help="The workbook's sheet. [the first table]"),
        click.option("--header", metavar="ROW|none", help="The row with the names. [detected]"),
        click.option("--separator", metavar="CHAR|tab|space", help="Between cells. [detected]"),
        click.option("--encoding", metavar="NAME", help="[UTF-8, UTF-16 or cp1252]"),
        click.option("--decimal", metavar=".|,", help="The decimal mark. [detected]"),
        click.option("--dates", metavar="ORDER", help="day-first or month-first. [detected]"),
        click.option("--max-rows", metavar="N", help="Use a sample, for a quick look."),
        click.option("--split", metavar="KIND", help="random, time or group. [random]"),
        click.option(
            "--time", metavar="COLUMN", help="Test on later rows. [the dates, or row order]"
        ),
        click.option("--group", metavar="COLUMN", help="Keep each group on one side."),
        click.option("--test-data", metavar="PATH", help="Test on this file, in place of a split."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _names(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> list[str] | None:
    """Split each use of a flag at its commas. A name with a comma goes in double quotes."""
    rows = csv.reader((line for text in given for line in text.splitlines()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] if given else None
