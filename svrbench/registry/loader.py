"""Load plugins by entry point, so that a broken one costs only itself."""

import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import pluggy

from svrbench.api.plugin import Plugin
from svrbench.errors import InputError, describe, unknown
from svrbench.registry import hooks
from svrbench.registry.lone_file import module_of

KINDS = ("model", "kernel", "backend", "dataset")


@dataclass(frozen=True)
class Entry:
    """A plugin, and the package or file that brought it."""

    plugin: type[Plugin]
    package: str


class Registry:
    """The plugins that these entry points bring.

    Attributes
    ----------
    entries
        Those that loaded, in order.
    faults
        A sentence for each that did not, naming its package.
    files
        The lone files that were added.
    """

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.entries: list[Entry] = []
        self.faults: list[str] = []
        self.files: list[Path] = []
        self._by_name: dict[tuple[str, str], Entry] = {}
        # Our own package goes first, so that installing another never changes what "rbf" means.
        owned = [(point.dist.name if point.dist else point.module, point) for point in points]
        for package, point in sorted(owned, key=lambda pair: (pair[0] != hooks.GROUP, pair[0])):
            try:
                self._load(point.load(), package)
            except (Exception, SystemExit) as error:
                self.faults.append(f"{package}: {point.value} did not load. {describe(error)}")

    def add_file(self, path: Path) -> None:
        """Add the plugins of a Python file. Any fault in it is an error."""
        if path in self.files:
            return
        earlier = len(self.faults)
        try:
            self._load(module_of(path), str(path))
        except (Exception, SystemExit) as error:
            raise InputError(f"{path} did not load. {describe(error)}") from error
        if faults := self.faults[earlier:]:
            raise InputError(faults[0])
        self.files.append(path)

    def package_of(self, plugin: type[Any]) -> str | None:
        """The installed package that brings `plugin`, if any does."""
        found = (entry.package for entry in self.entries if entry.plugin is plugin)
        return next((name for name in found if Path(name) not in self.files), None)

    def plugins(self, kind: str) -> list[type[Any]]:
        """Every plugin of one kind."""
        return [entry.plugin for entry in self.entries if entry.plugin.kind == kind]

    def knows(self, kind: str, name: str) -> bool:
        """Whether `find` would find this name."""
        return (kind, name.strip().casefold()) in self._by_name

    def called(self, name: str) -> list[type[Any]]:
        """The plugins of any kind with this name, or all that the package of this name brings."""
        found = [self.find(kind, name) for kind in KINDS if self.knows(kind, name)]
        found += [e.plugin for e in self.entries if _normal(e.package) == _normal(name)]
        if not found:
            known = [text for entry in self.entries for text in (entry.package, entry.plugin.name)]
            raise InputError(
                " ".join([str(unknown("plugin or package", name, known)), *self.faults])
            )
        return list(dict.fromkeys(found))

    def find(self, kind: str, name: Any) -> type[Any]:
        """The plugin with this name or alias, whatever its case. A class stands for itself."""
        if not isinstance(name, str):
            return checked(kind, name)
        if not self.knows(kind, name):
            error = unknown(kind, name, [plugin.name for plugin in self.plugins(kind)])
            raise InputError(" ".join([str(error), *self.faults]))
        return self._by_name[kind, name.strip().casefold()].plugin

    def _load(self, module: object, package: str) -> None:
        # A manager for each module: pluggy calls all implementations at once, and one that
        # raises would lose the others' results.
        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        manager.register(module)
        manager.check_pending()
        offered = [
            (kind, plugin)
            for kind in KINDS
            for classes in getattr(manager.hook, f"svrbench_{kind}s")()
            for plugin in classes
        ]
        if not manager.get_hookcallers(module):
            offered = [(plugin.kind, plugin) for plugin in _defined_in(module)]
        if not offered:
            raise InputError(
                "It has no hook marked @svrbench.hookimpl, and no class with a `name`."
            )
        for kind, plugin in offered:
            try:
                self._add(Entry(checked(kind, plugin), package))
            except InputError as error:
                self.faults.append(f"{package}: {error}")

    def _add(self, entry: Entry) -> None:
        plugin = entry.plugin
        keys = [(plugin.kind, name.casefold()) for name in (plugin.name, *plugin.aliases)]
        for key in keys:
            if key in self._by_name:
                owner = self._by_name[key].package
                raise InputError(f"The {key[0]} name {key[1]!r} is taken by {owner}. Rename it.")
        self._by_name.update(dict.fromkeys(keys, entry))
        self.entries.append(entry)


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).casefold()


def _defined_in(module: Any) -> list[type[Plugin]]:
    """The named plugin classes of a module that has no hooks to list them."""
    return [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, Plugin)
        and value.__module__ == module.__name__
        and "name" in vars(value)
    ]


def checked(kind: str, plugin: Any) -> type[Plugin]:
    """`plugin`, if it is a usable class of this kind."""
    is_plugin = inspect.isclass(plugin) and issubclass(plugin, Plugin)
    if not is_plugin or getattr(plugin, "kind", None) != kind:
        raise InputError(f"{plugin!r} is not a subclass of svrbench.{kind.title()}.")
    name = getattr(plugin, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"(?!all$)\w[\w-]*", name):
        raise InputError(f"{plugin.__name__} needs a `name` of letters, digits, '-' and '_'.")
    try:
        plugin()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {kind} {name!r} needs its methods, and a default for each parameter: {error}."
        ) from error
    return plugin  # type: ignore[no-any-return]


@cache
def installed() -> Registry:
    """The plugins of this environment."""
    return Registry(entry_points(group=hooks.GROUP))
