"""The flags that commands share, in groups."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from svrbench.errors import InputError

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Option = Callable[[Any], Any]


def options(*groups: Sequence[_Option]) -> Callable[[_Command], _Command]:
    """Add each group's flags to a command, in order."""

    def add(command: _Command) -> _Command:
        for option in reversed([option for group in groups for option in group]):
            command = option(command)
        return command

    return add


def flag(name: str, metavar: str, help: str) -> _Option:
    """A flag with one value, which the spec will read and check."""
    return click.option(name, metavar=metavar, help=help)


def switch(name: str, help: str) -> _Option:
    """A flag with no value. Left out, it leaves what the spec file says."""
    return click.option(name, is_flag=True, default=None, help=help)


def list_flag(*names: str, help: str, metavar: str = "A,B") -> _Option:
    """A flag that takes a list, and may be repeated."""
    return click.option(*names, multiple=True, callback=_names, metavar=metavar, help=help)


def param_flag(metavar: str, help: str) -> _Option:
    """`--param`."""
    return click.option(
        "--param", "params", multiple=True, callback=_params, metavar=metavar, help=help
    )


def _names(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> list[str] | None:
    """Split each use of a flag at its commas. A name with a comma goes in double quotes."""
    rows = csv.reader((line for text in given for line in text.splitlines()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] if given else None


def _params(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    params: dict[str, str] = {}
    for item in given:
        name, equals, values = (part.strip() for part in item.partition("="))
        if not (name and equals):
            raise InputError(f"Cannot read --param {item!r}. Write NAME=VALUES, as in C=0.1,1,10.")
        params[name] = f"{params[name]},{values}" if name in params else values
    return params


def _add_files(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> None:
    for path in given:
        from svrbench.registry import installed

        installed().add_file(Path(path))


SPEC = [click.argument("spec", required=False, metavar="[SPEC.toml]")]
COLUMNS = [
    flag("--target", "COLUMN", "The column of the file to predict."),
    list_flag("--features", help="Use only these columns."),
    list_flag("--drop", help="Columns to leave out."),
    list_flag("--categorical", help="Columns to one-hot encode, whatever they hold."),
]
TASK = [
    click.option(
        "--data",
        multiple=True,
        callback=lambda _ctx, _option, given: list(given) or None,
        metavar="NAME|PATH",
        help="A data set or a file; repeatable. [diabetes]",
    ),
    *COLUMNS,
    flag("--max-rows", "N", "Use a sample, for a quick look."),
    flag("--seed", "N", "The seed of every random choice. [0]"),
    flag("--scale", "both|x|none", "Standardise features and target, features, or neither. [both]"),
]
READING = [
    flag("--schema", "FILE.toml", "How to read the table: the edited output of `svrbench schema`."),
    list_flag("--na-values", help="More marks for a missing value."),
    flag("--sheet", "NAME|N", "The workbook's sheet. [the first table]"),
    flag("--header", "ROW|none", "The row with the names. [detected]"),
    flag("--separator", "CHAR|tab|space", "Between cells. [detected]"),
    flag("--encoding", "NAME", "The text's encoding. [UTF-8, UTF-16 or cp1252]"),
    flag("--decimal", ".|,", "The decimal mark. [detected]"),
    flag("--dates", "ORDER", "day-first, month-first, year-first or a format such as %d%m%y."),
]
SPLITS = [
    flag("--repeats", "N", "How many random splits, or rounds of folds. [1]"),
    flag("--test-size", "SHARE", "The share of rows to test on. [0.2]"),
    flag("--folds", "K", "Cross-validate, in place of --test-size."),
    flag("--test-data", "PATH", "Test on this file, in place of a split."),
    flag("--split", "KIND", "random, time or group. [random]"),
    flag("--time", "COLUMN", "Test on later rows. [the dates, or row order]"),
    flag("--group", "COLUMN", "Keep each group on one side."),
]
PLUGIN_FILES = [
    click.option(
        "--plugin",
        multiple=True,
        callback=_add_files,
        expose_value=False,
        metavar="FILE.py",
        help="Add the plugins that a Python file defines; repeatable.",
    )
]
TOLERANCE = [flag("--tol", "GAP", "The relative duality gap that counts as optimal. [1e-6]")]
RUNNING = [
    flag("--timeout", "SECONDS", "The time limit of each fit. [300]"),
    flag("--jobs", "N", "How many fits run at once. [all cores]"),
    flag("--scheduler", "ADDRESS", "Fit on the workers of a Dask cluster."),
    switch("--force", "Fit again what an earlier command finished."),
    click.option("--dry-run", is_flag=True, help="List the combinations, and fit nothing."),
    flag("--out", "FILE", "Write the results table: .csv, .json or .parquet."),
]
_STORE = flag("--tracking-uri", "URI", "The MLflow store. [SQLite in ./mlruns]")
TRACKING = [_STORE, flag("--experiment", "NAME", "The MLflow experiment. [svrbench]")]
STORED = [_STORE, flag("--experiment", "NAME", "The MLflow experiment. [the last one used]")]
