"""The command line that a spec stands for, to be recorded with its runs."""

import dataclasses
import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from svrbench.api.combined import classes_in
from svrbench.api.plugin import Plugin
from svrbench.api.scores import score_of
from svrbench.api.value_text import split_values
from svrbench.planning.choices import keys_for
from svrbench.planning.options import PLUGIN_LISTS, Grid, Spec, flag_of
from svrbench.planning.spec import passed_classes
from svrbench.registry import installed
from svrbench.shell import command_line
from svrbench.wording import joined

# These change no result, and an address may hold a password.
_LEFT_OUT = {"grids", "tracking_uri", "scheduler", "experiment", "out", "save", "force"}
_LEFT_OUT |= {"predictions", "cv"}
# These stand for what was passed in Python as an object, and so has no path.
_TABLE, _TEST_TABLE, _PLUGIN_FILE = "YOUR-TABLE", "YOUR-TEST-TABLE", "YOUR-PLUGINS.py"


def command_of(spec: Spec) -> str:
    """Return one line for each of the spec's grids, under comments on what to prepare for it."""
    lines = []
    for grid in spec.grids or [Grid()]:
        lists = {name: getattr(grid, name) or getattr(spec, name) for name in PLUGIN_LISTS}
        one = dataclasses.replace(spec, **lists, params={**spec.params, **grid.params})
        lines += [f"# {step}" for step in _preparations(one)]
        lines.append(command_line(["svrbench", spec.command, *_arguments(one)]))
    return "\n".join(dict.fromkeys(lines))


def _preparations(spec: Spec) -> Iterator[str]:
    """Say what the command needs in place of the objects that were passed in Python."""
    if estimators := [model.name for model in spec.models if getattr(model, "takes_table", False)]:
        yield f"No flag can give the estimators {', '.join(estimators)}. Pass them in Python."
    if classes := ", ".join(cls.__name__ for cls in _unregistered(spec)):
        yield f"Define {classes} (passed in Python) in a file, and put it for {_PLUGIN_FILE}."
    if any(map(_is_table, spec.data)):
        target = ", with y as a column called y" if _needs_target(spec) else ""
        yield f"Save the data (passed in Python) to a file{target}, and put it for {_TABLE}."
    if _is_table(spec.test_data):
        yield f"Save the test data (passed in Python) to a file, and put it for {_TEST_TABLE}."
    if spec.cv is not None:
        yield f"No flag can give cv={reprlib.repr(spec.cv)}. Pass it in Python."
    if not isinstance(spec.score, str | None):
        yield f"No flag can give the score {score_of(spec.score).title}. Pass it in Python."
    if isinstance(spec.schema, Mapping):
        yield "Download the run's artifact schema.toml."
    for key, values in _params(spec).items():
        if not _can_be_typed(values):
            yield f"No flag can give {key} the values {list(values)}. Pass them in Python."


def _arguments(spec: Spec) -> Iterator[str]:
    for path in *installed().files, *([_PLUGIN_FILE] if _unregistered(spec) else []):
        yield from ("--plugin", str(path))
    for source in spec.data:
        yield from ("--data", _TABLE if _is_table(source) else _named(source))
    if _needs_target(spec):
        yield from ("--target", "y")
    for item in dataclasses.fields(spec):
        name, value = item.name, getattr(spec, item.name)
        if name in {*_LEFT_OUT, "data", "params"} or _is_default(value, item.default):
            continue
        flag = flag_of(name).removeprefix("--")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif name == "score" and not isinstance(value, str):
            continue
        elif isinstance(value, Mapping):  # a schema, which each run holds as a file
            yield from (f"--{flag}", "schema.toml")
        elif name == "test_data":
            yield from (f"--{flag}", _TEST_TABLE if _is_table(value) else str(value))
        elif name == "target":
            yield from (word for target in spec.targets for word in ("--target", target))
        elif isinstance(value, tuple):
            yield from (f"--{flag}", joined(dict.fromkeys(map(_named, value))))
        else:
            yield from (f"--{flag}", str(value))
    for name, values in _params(spec).items():
        if _can_be_typed(values):
            yield from ("--param", f"{name}={','.join(map(str, values))}")


def _params(spec: Spec) -> dict[str, tuple[Any, ...]]:
    """Return the spec's parameters, and those that plugin instances changed from the default."""
    own = {}
    instances = [plugin for plugin in spec.selection if isinstance(plugin, Plugin)]
    for cls in dict.fromkeys(type(plugin) for plugin in instances):
        for name, parameter in cls.parameters().items():
            values = [getattr(plugin, name) for plugin in instances if type(plugin) is cls]
            distinct = {repr(value): value for value in values}
            if [*distinct] != [repr(parameter.default)] and name not in keys_for(cls, spec.params):
                own[f"{cls.name}.{name}"] = tuple(distinct.values())
    return own | dict(spec.params)


def _unregistered(spec: Spec) -> list[type]:
    """Return the plugin classes that no package and no file brings."""
    known = {entry.plugin for entry in installed().entries}
    return [
        cls
        for cls in dict.fromkeys(part for cls in passed_classes(spec) for part in classes_in(cls))
        if cls not in known and not getattr(cls, "takes_table", False)
    ]


def _can_be_typed(values: tuple[Any, ...]) -> bool:
    """Whether `--param` would split the text of these values back into the same."""
    texts = [*map(str, values)]
    return split_values(",".join(texts)) == texts


def _is_default(value: Any, default: Any) -> bool:
    return value is None if default is None else bool(value == default)


def _is_table(source: Any) -> bool:
    """Whether `source` is a DataFrame or a tuple (X, y), and not the name of one."""
    return not isinstance(source, str | Path | Plugin | type | None)


def _needs_target(spec: Spec) -> bool:
    return spec.target is None and any(isinstance(source, tuple) for source in spec.data)


def _named(source: Any) -> str:
    cls = source if isinstance(source, type) else type(source)
    return installed().name_of(cls) if issubclass(cls, Plugin) else str(source)
