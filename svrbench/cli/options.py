"""Build a command's flags from the fields of its options, where each is stated once."""

import csv
import dataclasses
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar, get_origin

import click

from svrbench.cli import headings
from svrbench.cli.plugin_option import plugin_option
from svrbench.data.options import ColumnOptions, FileOptions, SplitOptions, items
from svrbench.errors import InputError
from svrbench.planning.options import (
    DataOptions,
    ExecutionOptions,
    Grid,
    OutputOptions,
    SaveOptions,
    ScoreOptions,
    SearchOptions,
    flag_of,
)

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Option = Callable[[Any], Any]
_headed = partial(click.option, cls=headings.HeadedOption)

_HEADINGS: dict[type | str, str] = {
    **dict.fromkeys([DataOptions, ColumnOptions, "max_rows"], headings.TABLE),
    **dict.fromkeys([Grid, ScoreOptions, "scale"], headings.MODELS),
    **dict.fromkeys([OutputOptions, SaveOptions], headings.OUTPUT),
    **dict.fromkeys(["time", "horizon", "lags", "known", "gap", "calendar"], headings.FORECASTS),
    SearchOptions: headings.SEARCH,
    SplitOptions: headings.SPLITS,
    ExecutionOptions: headings.EXECUTION,
    FileOptions: headings.FILE,
}
"""The heading in `--help` of each class of options, and of the options that stand apart."""


def options(*groups: Sequence[_Option]) -> Callable[[_Command], _Command]:
    """Add each group's flags to a command, in order."""

    def add(command: _Command) -> _Command:
        for option in reversed([option for group in groups for option in group]):
            command = option(command)
        return command

    return add


def flags(*parts: type, of: Any = None, without: Collection[str] = ()) -> list[_Option]:
    """A flag for each option of `parts`, with the default and the help that the spec `of` gives.

    A flag that is left out is None, so that it leaves what a spec file says.
    """
    own = {field.name: field for field in dataclasses.fields(of)} if of else {}
    left_out = {*without, *getattr(of, "inapplicable", ())}
    return [
        _flag(own.get(field.name, field), _heading(part, field.name))
        for part in parts
        for field in dataclasses.fields(part)
        if field.metadata and field.name not in left_out
    ]


def flag(name: str, metavar: str, help: str, **settings: Any) -> _Option:
    """A flag with one value."""
    return _headed(name, metavar=metavar, help=help, **settings)


def _heading(part: type, name: str) -> str | None:
    return _HEADINGS.get(name, _HEADINGS[part]) if part in _HEADINGS else None


def _flag(field: dataclasses.Field[Any], heading: str | None) -> _Option:
    name, default, help = flag_of(field.name), field.default, field.metadata["help"]
    if isinstance(default, bool):
        names = f"{name}/--no-{name[2:]}" if default else name
        help += " [default: on]" * default
        return _headed(names, is_flag=True, default=None, help=help, heading=heading)
    if default not in (None, (), dataclasses.MISSING):
        shown = (f"{item:g}" if isinstance(item, float) else str(item) for item in items(default))
        help += f" [default: {','.join(shown)}]"
    special = {"params": _params, "data": _each, "target": _each}
    callback = special.get(field.name, _names if get_origin(field.type) is tuple else None)
    settings: Any = {"multiple": True, "callback": callback} if callback else {}
    metavar = field.metadata["metavar"]
    return _headed(name, field.name, metavar=metavar, help=help, heading=heading, **settings)


def _each(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> list[str] | None:
    """Take each use of a flag whole, with any commas."""
    return list(given) or None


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


SPEC = [click.argument("spec", required=False, metavar="[SPEC.toml]")]
DRY_RUN = [
    _headed(
        "--dry-run",
        is_flag=True,
        heading=headings.EXECUTION,
        help="List the combinations that would be fitted, and fit nothing.",
    )
]
PLUGIN_FILES = [plugin_option]
STORED = [
    *flags(OutputOptions, without=("out", "predictions", "experiment")),
    flag(
        "--experiment",
        "NAME",
        "The MLflow experiment to read. [default: the one with the latest run]",
    ),
]
