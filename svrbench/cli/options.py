"""Build a command's flags from the fields of its options, where each is stated once."""

import csv
import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar, get_origin

import click

from svrbench.cli.plugin_option import plugin_option
from svrbench.data.options import items
from svrbench.errors import InputError
from svrbench.planning.options import OutputOptions, flag_of

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Option = Callable[[Any], Any]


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
    fields = (own.get(field.name, field) for part in parts for field in dataclasses.fields(part))
    left_out = {*without, *getattr(of, "inapplicable", ())}
    return [_flag(field) for field in fields if field.metadata and field.name not in left_out]


def flag(name: str, metavar: str, help: str, **settings: Any) -> _Option:
    """A flag with one value."""
    return click.option(name, metavar=metavar, help=help, **settings)


def _flag(field: dataclasses.Field[Any]) -> _Option:
    name, default, help = flag_of(field.name), field.default, field.metadata["help"]
    if isinstance(default, bool):
        names, help = (f"{name}/--no-{name[2:]}", f"{help} [on]") if default else (name, help)
        return click.option(names, is_flag=True, default=None, help=help)
    if default not in (None, (), dataclasses.MISSING):
        shown = (f"{item:g}" if isinstance(item, float) else str(item) for item in items(default))
        help += f" [{','.join(shown)}]"
    special = {"params": _params, "data": _each, "target": _each}
    callback = special.get(field.name, _names if get_origin(field.type) is tuple else None)
    settings: Any = {"multiple": True, "callback": callback} if callback else {}
    return click.option(name, field.name, metavar=field.metadata["metavar"], help=help, **settings)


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
DRY_RUN = [click.option("--dry-run", is_flag=True, help="List the combinations, and fit nothing.")]
PLUGIN_FILES = [plugin_option]
STORED = [
    *flags(OutputOptions, without=("out", "predictions", "experiment")),
    flag("--experiment", "NAME", "The MLflow experiment. [the last one used]"),
]
