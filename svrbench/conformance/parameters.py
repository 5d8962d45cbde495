"""What every plugin must do with its parameters."""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

import cloudpickle

from svrbench.api.plugin import Plugin
from svrbench.errors import ConformanceError, describe


def variants(plugin: Plugin) -> Iterator[Any]:
    """The plugin as given, and at each end of each range that `tune` would search."""
    yield plugin
    for name, parameter in plugin.parameters().items():
        for end in parameter.search or ():
            yield dataclasses.replace(plugin, **{name: end})


def _declared(plugin: Plugin) -> None:
    for cls in type(plugin).__mro__:
        for name, annotation in inspect.get_annotations(cls).items():
            is_field = name in {item.name for item in dataclasses.fields(plugin)}
            if name in ("name", "kind") and is_field:
                raise ConformanceError(
                    f"`{name}` has an annotation, which makes it a parameter. Write "
                    f"{name} = {getattr(plugin, name)!r}."
                )
            if not is_field and "ClassVar" not in str(annotation) and not hasattr(Plugin, name):
                raise ConformanceError(
                    f"`{name}` looks like a parameter, but cannot be set. Put "
                    f"@dataclass(frozen=True) above {cls.__name__}."
                )


def _searchable(plugin: Plugin) -> None:
    for name, parameter in plugin.parameters().items():
        if parameter.search:
            try:
                low, high = map(parameter.read, parameter.search)
                if not low < high:
                    raise ValueError("its ends must rise")
            except (TypeError, ValueError) as error:
                raise ConformanceError(
                    f"The search range of {name} is not valid: {error} Give search=(low, high), "
                    "within the parameter's limits."
                ) from error


def _travels(plugin: Plugin) -> None:
    try:
        copy = cloudpickle.loads(cloudpickle.dumps(plugin))
    except Exception as error:
        raise ConformanceError(
            f"It cannot be sent to a worker ({describe(error)}). Keep files, locks and solver "
            "objects out of the instance, and make them inside its methods."
        ) from error
    if repr(copy) != repr(plugin):
        raise ConformanceError(
            f"A copy of it reads {copy!r}, so no fit could be resumed. Use numbers, text and "
            "tuples as parameters."
        )


CHECKS = {
    "declares its parameters": _declared,
    "has valid search ranges": _searchable,
    "travels to a worker": _travels,
}
