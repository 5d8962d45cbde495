"""Load plugins by entry point, so that a broken one costs only itself."""

import dataclasses
import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import pluggy

from svrbench.api.combined import CombinedKernel
from svrbench.api.plugin import Plugin
from svrbench.api.precomputed import Precomputed
from svrbench.errors import InputError, describe_bug, unknown
from svrbench.messages import note
from svrbench.registry import hooks
from svrbench.registry.formulas import is_formula, kernel_of_formula
from svrbench.registry.lone_file import module_name, module_of
from svrbench.registry.reserved import RESERVED

KINDS = ("model", "kernel", "backend", "dataset")
CORE = hooks.GROUP  # the package of the built-in plugins
_MATRIX_SUFFIXES = ".npy", ".csv", ".txt"


@dataclass(frozen=True)
class Entry:
    """A plugin, and the package or file that brought it."""

    plugin: type[Plugin]
    package: str

    @property
    def is_built_in(self) -> bool:
        """Whether svrbench itself brought it."""
        return self.package == CORE


class Registry:
    """The plugins that these entry points bring.

    Another plugin may take a built-in one's name, unless that is `RESERVED`. The built-in plugin
    is then shadowed, and answers only to `built_in` and to its full name, as in "svrbench/matern".

    Attributes
    ----------
    entries
        Those that loaded, in order, shadowed or not.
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
        self._noted: set[tuple[str, str]] = set()
        # Our own package goes first, so that installing another never changes what "rbf" means.
        owned = [(point.dist.name if point.dist else point.module, point) for point in points]
        for package, point in sorted(owned, key=lambda pair: (pair[0] != CORE, pair[0])):
            try:
                self._load(point.load(), package)
            except (Exception, SystemExit) as error:
                fault = describe_bug(error, [point.module])
                self.faults.append(f"{package}: {point.value} did not load. {fault}")

    def add_file(self, path: Path) -> str:
        """Add the plugins of a Python file, and return the `package` of their entries.

        Any fault in the file is an error.
        """
        for file in self.files:
            if file.expanduser().resolve() == path.expanduser().resolve():
                return str(file)
        earlier = len(self.faults)
        try:
            self._load(module_of(path), str(path))
        except (Exception, SystemExit) as error:
            fault = describe_bug(error, [module_name(path)])
            raise InputError(f"{path} did not load. {fault}") from error
        if faults := self.faults[earlier:]:
            raise InputError(faults[0])
        self.files.append(path)
        return str(path)

    def package_of(self, plugin: type[Any]) -> str | None:
        """The installed package that brings `plugin`, if any does."""
        found = (entry.package for entry in self.entries if entry.plugin is plugin)
        return next((name for name in found if Path(name) not in self.files), None)

    def plugins(self, kind: str) -> list[type[Any]]:
        """Every plugin of one kind that is not shadowed."""
        of_kind = (entry.plugin for entry in self.entries if entry.plugin.kind == kind)
        return [plugin for plugin in of_kind if self.name_of(plugin) == plugin.name]

    def entry(self, kind: str, name: str) -> Entry | None:
        """The entry that this name or alias stands for, whatever its case."""
        return self._by_name.get((kind, name.strip().casefold()))

    def built_in(self, kind: str, name: str) -> type[Any]:
        """The built-in plugin with this name, even if it is shadowed."""
        return self.find(kind, full_name(name))

    def name_of(self, plugin: type[Any]) -> str:
        """The name that selects `plugin`: its own, or its full name if it is shadowed."""
        if issubclass(plugin, CombinedKernel):
            return "+".join("*".join(map(self.name_of, term)) for term in plugin.formula)
        built_in = self.entry(plugin.kind, full_name(plugin.name))
        is_built_in = built_in is not None and built_in.plugin is plugin
        is_shadowed = is_built_in and self.entry(plugin.kind, plugin.name) is not built_in
        return full_name(plugin.name) if is_shadowed else str(plugin.name)

    def knows(self, kind: str, name: str) -> bool:
        """Whether a plugin has this name or alias."""
        return self.entry(kind, name) is not None

    def called(self, name: str) -> list[type[Any]]:
        """The plugins of any kind with this name, or all that this package or file brings."""
        if name.endswith(".py") or Path(name) in self.files:
            package = self.add_file(Path(name))
            return [entry.plugin for entry in self.entries if entry.package == package]
        if is_formula(name):
            return [self.find("kernel", name)]
        found = [self.find(kind, name) for kind in KINDS if self.knows(kind, name)]
        found += [e.plugin for e in self.entries if same_package(e.package, name)]
        if not found:
            known = [text for entry in self.entries for text in (entry.package, entry.plugin.name)]
            raise InputError(
                " ".join([str(unknown("plugin or package", name, known)), *self.faults])
            )
        return list(dict.fromkeys(found))

    def find(self, kind: str, name: Any) -> type[Any]:
        """The plugin with this name or alias, whatever its case. A class stands for itself.

        The first time that it is found in place of a built-in plugin, a note says so. A kernel
        may also be a sum or a product of names, or "precomputed".
        """
        if not isinstance(name, str):
            plugin = checked(kind, name)
            self._note_shadowing(plugin, plugin.name)
            return plugin
        if kind == "kernel" and is_formula(name):
            return kernel_of_formula(name, partial(self.find, kind))
        if (entry := self.entry(kind, name)) is None:
            if kind == "kernel" and Precomputed.path_in(name) is not None:
                return Precomputed
            if kind == "kernel" and name.endswith(_MATRIX_SUFFIXES):
                raise InputError(f"{name!r} is a file. For a matrix, write 'precomputed:{name}'.")
            error = unknown(kind, name, [plugin.name for plugin in self.plugins(kind)])
            raise InputError(" ".join([str(error), *self.faults]))
        self._note_shadowing(entry.plugin, name)
        return entry.plugin

    def _note_shadowing(self, plugin: type[Plugin], name: str) -> None:
        built_in = self.entry(plugin.kind, full_name(name))
        if built_in is None or built_in.plugin is plugin:
            return
        if (key := (plugin.kind, built_in.plugin.name)) not in self._noted:
            self._noted.add(key)
            origins = (f"from {entry.package}" for entry in self.entries if entry.plugin is plugin)
            note(
                f"Note: the {plugin.kind} {name!r} is the one {next(origins, 'that you passed')}. "
                f"For the built-in one, write {full_name(built_in.plugin.name)}."
            )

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
        names = [name.casefold() for name in (plugin.name, *plugin.aliases)]
        for name in names:
            owner = self.entry(plugin.kind, name)
            if owner and (not owner.is_built_in or (plugin.kind, name) in RESERVED):
                raise InputError(
                    f"The {plugin.kind} name {name!r} is taken by {owner.package}. Rename it, or "
                    "leave it out if it is a copy of that plugin."
                )
        names += [full_name(name) for name in names if entry.is_built_in]
        keys = [(plugin.kind, name) for name in names]
        self._by_name.update(dict.fromkeys(keys, entry))
        self.entries.append(entry)


def full_name(name: str) -> str:
    """The name of a built-in plugin that no other plugin can take."""
    return f"{CORE}/{name.strip()}"


def same_package(one: str, other: str) -> bool:
    """Whether two names of packages differ only in their case and punctuation."""
    return _normal(one) == _normal(other)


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
    is_named = isinstance(name, str) and re.fullmatch(r"(?!all$)\w[\w-]*", name)
    if not is_named and not issubclass(plugin, CombinedKernel):
        raise InputError(f"{plugin.__name__} needs a `name` of letters, digits, '-' and '_'.")
    _refuse_undecorated(plugin)
    try:
        plugin()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {kind} {name!r} needs its methods, and a default for each parameter: {error}."
        ) from error
    return plugin  # type: ignore[no-any-return]


def _refuse_undecorated(plugin: type[Plugin]) -> None:
    """Refuse a `param` that no dataclass made a field, since its methods would get no value."""
    fields = {item.name for item in dataclasses.fields(plugin)}
    for cls in plugin.__mro__:
        for name, value in vars(cls).items():
            if isinstance(value, dataclasses.Field) and name not in fields:
                raise InputError(
                    f"The parameter `{name}` has no value, because {cls.__name__} is not a "
                    "dataclass. Put @dataclass(frozen=True) above it."
                )


@cache
def installed() -> Registry:
    """The plugins of this environment."""
    return Registry(entry_points(group=hooks.GROUP))
