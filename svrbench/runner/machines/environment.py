"""Everything besides the case that decides a result: code, libraries and hardware."""

import hashlib
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from inspect import ismodule
from pathlib import Path
from typing import Any, Self

import cloudpickle

_CORE_MODULES = ("svrbench", "numpy", "scipy", "numba")
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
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
        """This machine, with its `cores` shared among `jobs` lanes (one each, by default)."""
        from llvmlite.binding import get_host_cpu_name

        source = cache(_source)  # for this call only: the files may change before the next
        code = {}
        for plugin in plugins:
            hashes = b"".join(source(_origin(base)) for base in plugin.__mro__)
            modules = [*_CORE_MODULES, *plugin.requires, plugin.__module__]
            versions = dict(
                filter(None, (_distribution(name.partition(".")[0]) for name in modules))
            )
            versions["python"] = platform.python_version()
            code[_label(plugin)] = hashlib.sha256(hashes).hexdigest(), versions
        jobs = jobs or cores
        return cls(f"{platform.machine()} {get_host_cpu_name()}", jobs, max(1, cores // jobs), code)

    def signature(self, plugins: Iterable[type[Any]]) -> Any:
        """A plain value that changes whenever a fit with `plugins` might."""
        return [self.code[_label(plugin)] for plugin in plugins], self.cpu, self.threads

    def description(self, plugins: Iterable[type[Any]]) -> dict[str, Any]:
        """What a fit with `plugins` records of where it ran."""
        versions = {k: v for plugin in plugins for k, v in self.code[_label(plugin)][1].items()}
        return {"cpu": self.cpu, "threads": self.threads, "jobs": self.jobs, "versions": versions}


def _label(plugin: type[Any]) -> str:
    return f"{plugin.kind} {plugin.name} {plugin.__module__}"


def _origin(cls: type) -> Any:
    """The top-level module that defines `cls`, or `cls` itself if it travels by value."""
    package = cls.__module__.partition(".")[0]
    if package in sys.stdlib_module_names:
        return None
    module = sys.modules.get(package)
    in_files = getattr(module, "__file__", None) or getattr(module, "__path__", None)
    return (
        module if in_files and package != "__main__" and "<locals>" not in cls.__qualname__ else cls
    )


def _source(origin: Any) -> bytes:
    if origin is None or isinstance(origin, type):
        return hashlib.sha256(cloudpickle.dumps(origin)).digest()
    files = sorted(_files(origin, set()))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).digest()


def _files(module: Any, seen: set[str]) -> set[Path]:
    """All of a package; or a lone module, and the user's other code that it has imported."""
    seen.add(module.__name__)
    if folders := getattr(module, "__path__", []):
        return {path for folder in folders for path in Path(folder).rglob("*.py")}
    files = {Path(module.__file__)}
    for value in list(vars(module).values()):
        name = value.__name__ if ismodule(value) else getattr(value, "__module__", None)
        other = sys.modules.get(str(name).partition(".")[0])
        file = getattr(other, "__file__", None)
        if other and file and other.__name__ not in seen and not file.startswith(_INSTALLED):
            files |= _files(other, seen)
    return files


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
