"""Everything besides the combination that decides a result: code, libraries and hardware."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any, Self

from svrbench.api.combined import classes_in
from svrbench.execution.code import CodeHasher

_CORE_MODULES = ("svrbench", "numpy", "scipy", "numba")
_KNOWN = {"sklearn": "scikit-learn", "svrbench_plugins": "svrbench"}  # saves the slow search below


@dataclass(frozen=True)
class Environment:
    """A machine and the code on it, as they are when a sweep starts.

    Attributes
    ----------
    jobs, threads
        How many fits run at once, and the threads of each.
    code
        For each plugin, a hash of its source and the versions of its libraries.
    """

    cpu: str
    jobs: int
    threads: int
    code: Mapping[str, tuple[str, dict[str, str]]]

    @classmethod
    def here(cls, plugins: Iterable[type[Any]], cores: int, jobs: int | None) -> Self:
        """This machine, with its `cores` shared among `jobs` workers (one each, by default)."""
        from llvmlite.binding import get_host_cpu_name

        hasher = CodeHasher()
        code = {_label(plugin): (hasher.digest(plugin), versions_of(plugin)) for plugin in plugins}
        jobs = jobs or cores
        return cls(f"{platform.machine()} {get_host_cpu_name()}", jobs, max(1, cores // jobs), code)

    def signature(self, plugins: Iterable[type[Any]]) -> Any:
        """A plain value that changes whenever a fit with `plugins` might."""
        return [self.code[_label(plugin)] for plugin in plugins], self.cpu, self.threads

    def description(self, plugins: Sequence[type[Any]]) -> dict[str, Any]:
        """What a fit with `plugins` records of where it ran."""
        versions = {k: v for plugin in plugins for k, v in self.code[_label(plugin)][1].items()}
        # That of the problem alone: runs that agree on it differ only in how they were solved.
        code = "".join(self.code[_label(p)][0][:8] for p in plugins if p.kind != "backend")
        hardware = {"cpu": self.cpu, "threads": self.threads, "jobs": self.jobs}
        return {**hardware, "versions": versions, "code": code}


def _label(plugin: type[Any]) -> str:
    return f"{plugin.kind} {plugin.name} {plugin.__module__}"


def versions_of(plugin: type[Any]) -> dict[str, str]:
    """Of Python, the core, and the packages that the plugin comes from or needs."""
    modules = [*_CORE_MODULES, *plugin.requires, *(cls.__module__ for cls in classes_in(plugin))]
    versions = dict(filter(None, (_distribution(name.partition(".")[0]) for name in modules)))
    return versions | {"python": platform.python_version()}


@cache
def _distribution(module: str) -> tuple[str, str] | None:
    """The name and version of the package that provides a top-level module."""
    try:
        name = _KNOWN.get(module, module)
        return name, metadata.version(name)
    except metadata.PackageNotFoundError:
        names = _providers().get(module)
        return (names[0], metadata.version(names[0])) if names else None


_providers = cache(metadata.packages_distributions)  # it reads every package's list of files
