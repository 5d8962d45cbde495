"""Give each selected plugin its share of a grid's parameters."""

import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from svrbench.api.combined import parameter_keys
from svrbench.api.plugin import Plugin
from svrbench.api.precomputed import Precomputed
from svrbench.api.training_options import options_of, settable
from svrbench.errors import InputError, as_written, listed, unknown
from svrbench.planning.values import Range
from svrbench.registry import KINDS, installed

MOST_FITS = 100_000
Params = Mapping[str, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Choice:
    """A plugin with a value for each parameter. Without an `instance`, `refusal` says why."""

    plugin: type[Any]
    values: Mapping[str, Any]
    instance: Any
    refusal: str = ""

    @property
    def name(self) -> str:
        """The plugin's name."""
        return str(self.plugin.name)

    @property
    def options(self) -> dict[str, Any]:
        """Those of its values that are training options, and not the plugin's own."""
        return {name: v for name, v in self.values.items() if name in options_of(self.plugin)}


def select(kind: str, names: Sequence[Any]) -> list[Plugin]:
    """The plugins with these names, at their defaults. With no names, those of a bare sweep."""
    registry = installed()
    if not names:
        return [cls() for cls in registry.plugins(kind) if cls.in_default_sweep]
    selected: list[Plugin] = []
    # A class that is passed takes the place, among all, of another plugin of its name.
    passed = {getattr(item, "name", None): _class_of(item) for item in names}
    for name in names:
        if _is_all(name):
            selected += [
                cls() for cls in registry.plugins(kind) if passed.get(cls.name, cls) is cls
            ]
            continue
        if kind == "kernel" and (path := Precomputed.path_in(name)):
            selected.append(Precomputed(path))
            continue
        is_instance = isinstance(name, Plugin)
        cls = registry.find(kind, _class_of(name))
        if reason := cls.unavailable():
            raise InputError(reason)
        selected.append(name if is_instance else cls())
    return selected


def named(kind: str, names: Sequence[Any]) -> set[type[Any]]:
    """The plugins that were asked for one by one."""
    explicit = [name for name in names if not _is_all(name)]
    return {type(plugin) for plugin in select(kind, explicit)} if explicit else set()


class Chooser:
    """Expands plugins over parameter values, and notes which of those found a use."""

    def __init__(self) -> None:
        self._accepted: set[tuple[str, str]] = set()
        self._refusals: dict[tuple[str, str], str] = {}

    def expand(self, plugins: Sequence[Plugin], params: Params) -> list[Choice]:
        """Each plugin with every combination of the values that apply to it."""
        return [choice for plugin in plugins for choice in self.choices(plugin, params)]

    def choices(self, plugin: Plugin, params: Params) -> list[Choice]:
        """One plugin's share of `expand`."""
        cls = type(plugin)
        keys = keys_for(cls, params)
        for key in keys.values():
            if span := next((value for value in params[key] if isinstance(value, Range)), None):
                raise InputError(
                    f"Only `tune` takes a range, and only for a model or a kernel. Give {key} its "
                    f"points, as in {key}={replace(span, spacing=span.spacing or 'lin')}:5."
                )
        choices = []
        for combination in itertools.product(*(params[key] for key in keys.values())):
            given = dict(zip(keys, combination, strict=True))
            choice = choice_of(cls, plugin.values() | given)
            choices.append(choice)
            # Blame the values that are wrong in themselves; failing that, all of them together.
            blamed = [
                n for n in given if choice.refusal and choice_of(cls, {n: given[n]}).refusal
            ] or given
            for name, value in given.items():
                key = keys[name]
                if choice.instance is None and name in blamed:
                    self._refusals.setdefault((key, repr(value)), choice.refusal)
                else:
                    self._accepted.add((key, repr(value)))
        return choices

    def check_values(self) -> None:
        """Refuse a value that no plugin accepted."""
        for given, refusal in self._refusals.items():
            if given not in self._accepted:
                raise InputError(refusal)


def check_distinct(plugins: Sequence[Plugin]) -> None:
    """Refuse two classes of one name, whose results could not be told apart."""
    classes: dict[tuple[str, str], type] = {}
    for plugin in plugins:
        if classes.setdefault((plugin.kind, plugin.name), type(plugin)) is not type(plugin):
            raise InputError(f"Two {plugin.kind}s are called {plugin.name!r}. Rename one.")


def check_names(params: Params, plugins: Sequence[Plugin]) -> None:
    """Refuse a parameter that none of `plugins` has."""
    for key in params:
        if any(keys_for(type(plugin), {key: ()}) for plugin in plugins):
            continue
        everything = [cls for kind in KINDS for cls in installed().plugins(kind)]
        everything.append(Precomputed)
        if owners := [cls.name for cls in everything if keys_for(cls, {key: ()})]:
            raise InputError(
                f"No selected plugin has the parameter {key!r}. It belongs to {listed(owners)}."
            )
        prefix = "{}." if "." in key else ""
        known = [prefix.format(p.name) + name for p in plugins for name in settable(type(p))]
        raise unknown("parameter", key, known)


def check_spellings(params: Params) -> None:
    """Refuse two keys for one parameter of one plugin, such as `l1.C` and `L1.C`."""
    seen: dict[tuple[type, str], str] = {}
    for key in (key for key in params if "." in key):
        for cls in (entry.plugin for entry in installed().entries):
            for name in keys_for(cls, {key: ()}):
                if (first := seen.setdefault((cls, name), key)) != key:
                    raise InputError(
                        f"{first!r} and {key!r} are one parameter. Give its values under one name."
                    )


def count(plugins: Sequence[Plugin], params: Params) -> int:
    """How many choices `plugins` expand to, without building them."""
    keys = (keys_for(type(plugin), params).values() for plugin in plugins)
    return sum(math.prod(len(params[key]) for key in each) for each in keys)


def check_size(fits: int) -> None:
    """Refuse a sweep that is too large to be meant."""
    if fits > MOST_FITS:
        raise InputError(
            f"This comes to {fits:,} fits, and the limit is {MOST_FITS:,}. "
            "Use fewer values, plugins, trials or repeats."
        )


def _class_of(item: Any) -> Any:
    """The class of a plugin instance. A name or a class is returned as it is."""
    return type(item) if isinstance(item, Plugin) else item


def _is_all(name: Any) -> bool:
    return isinstance(name, str) and name.casefold() == "all"


def keys_for(cls: type[Any], params: Params) -> dict[str, str]:
    """For each field of `cls` that `params` sets, its key there. `l1.C` wins over `C`."""
    return parameter_keys(cls, settable(cls), sorted(params, key=lambda key: "." in key))


def choice_of(cls: type[Any], values: dict[str, Any]) -> Choice:
    """The plugin `cls` with these values, or its refusal of them."""
    known = options_of(cls)
    try:
        instance = cls(**{name: value for name, value in values.items() if name not in known})
        options = {name: known[name].read(v) for name, v in values.items() if name in known}
    except ValueError as error:
        plain = {name: _plain(value) for name, value in values.items()}
        return Choice(cls, plain, None, as_written(error))
    return Choice(cls, instance.values() | options, instance)


def _plain(value: Any) -> Any:
    """A refused "2" as the number 2, so that its column stays numeric."""
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value
