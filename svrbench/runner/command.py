"""The command line that a spec stands for, to be recorded with its runs."""

import dataclasses
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from svrbench.api.plugin import Plugin
from svrbench.registry import installed
from svrbench.runner.spec import PLUGIN_LISTS, Grid, Spec
from svrbench.wording import joined

# These change no result, and an address may hold a password.
_LEFT_OUT = {"grids", "tracking_uri", "scheduler", "experiment", "out", "save", "force"}


def command_of(spec: Spec) -> str:
    """One line for each of the spec's grids."""
    lines = []
    for grid in spec.grids or [Grid()]:
        lists = {name: getattr(grid, name) or getattr(spec, name) for name in PLUGIN_LISTS}
        one = dataclasses.replace(spec, **lists, params={**spec.params, **grid.params})
        lines.append(shlex.join(["svrbench", spec.command, *_arguments(one)]))
    return "\n".join(lines)


def _arguments(spec: Spec) -> Iterator[str]:
    for path in installed().files:
        yield from ("--plugin", str(path))
    for source in spec.data:
        yield from ("--data", _named(source))
    params = dict(spec.params)
    for plugin in *spec.data, *spec.models, *spec.kernels, *spec.backends:
        if isinstance(plugin, Plugin):
            own = {f"{plugin.name}.{name}": (value,) for name, value in plugin.values().items()}
            params = own | params
    for item in dataclasses.fields(spec):
        name, value = item.name, getattr(spec, item.name)
        if name in {*_LEFT_OUT, "data", "params"} or _is_default(value, item.default):
            continue
        flag = name.removesuffix("s") if name in PLUGIN_LISTS else name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif name == "test_data":
            yield from (f"--{flag}", _named(value))
        else:
            text = joined(map(_named, value)) if isinstance(value, tuple) else str(value)
            yield from (f"--{flag}", text)
    for name, values in params.items():
        yield from ("--param", f"{name}={','.join(map(str, values))}")


def _is_default(value: Any, default: Any) -> bool:
    return value is None if default is None else bool(value == default)


def _named(source: Any) -> str:
    """A name or a path. A table from Python has neither."""
    if isinstance(source, Plugin | type):
        return str(getattr(source, "name", source))
    return str(source) if isinstance(source, str | Path) else "YOUR-TABLE"
