"""Everything besides the case that decides a result: code, libraries and hardware."""

import hashlib
import json
import platform
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

_CORE_MODULES = ("svrbench", "numpy", "scipy", "numba")
_KNOWN = {"sklearn": "scikit-learn", "svrbench_plugins": "svrbench"}  # saves the slow search below


def digest(*parts: Any) -> str:
    """A stable hash of plain values and dataclasses."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class Environment:
    """This machine and the code on it, as they are when a sweep starts."""

    def __init__(self, threads: int) -> None:
        from llvmlite.binding import get_host_cpu_name

        self.cpu = f"{platform.machine()} {get_host_cpu_name()}"
        self.threads = threads
        self._sources: dict[Any, str] = {}

    def versions(self, plugins: list[type[Any]]) -> dict[str, str]:
        """The versions of Python, of the core's libraries and of those that `plugins` use."""
        modules = [*_CORE_MODULES, *(module for plugin in plugins for module in plugin.requires)]
        modules += [plugin.__module__ for plugin in plugins]
        found = dict(filter(None, (_distribution(name.partition(".")[0]) for name in modules)))
        return {"python": platform.python_version(), **found}

    def key(self, plugins: list[type[Any]]) -> str:
        """A hash that changes whenever a fit with `plugins` might."""
        code = [self._source(cls) for plugin in plugins for cls in plugin.__mro__]
        return digest(code, self.versions(plugins), self.cpu, self.threads)

    def _source(self, cls: type) -> str:
        """A hash of the whole package that defines `cls`, or of the class if no file does."""
        package = cls.__module__.partition(".")[0]
        if package in sys.stdlib_module_names:
            return ""
        module = sys.modules.get(package)
        file = getattr(module, "__file__", None)
        folders = list(getattr(module, "__path__", []))
        by_value = package == "__main__" or "<locals>" in cls.__qualname__ or not (file or folders)
        name = cls if by_value else package
        if name not in self._sources:
            if by_value:
                contents = [cloudpickle.dumps(cls)]
            else:
                files = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
                contents = [path.read_bytes() for path in files or [Path(str(file))]]
            self._sources[name] = hashlib.sha256(b"\0".join(contents)).hexdigest()
        return self._sources[name]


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
