"""A hash of a plugin's code, which is the same in every process until that code changes."""

import hashlib
import io
import site
import sys
import sysconfig
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_INCIDENTAL = {"__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"}


class Sources:
    """Reads each package once. Make a new one for each sweep, since the files may change."""

    def __init__(self) -> None:
        self._hashes: dict[ModuleType, bytes] = {}

    def digest(self, plugin: type[Any]) -> str:
        """Covers the class, its bases, and the user's own code that they use."""
        homes = {base: _home(base) for base in plugin.__mro__}
        modules = {home for home in homes.values() if home and not _is_standard(home)}
        outline = _Outline()
        outline.dump([base for base, home in homes.items() if home is None])
        modules |= {module for module in outline.modules if _is_users(module)}
        hashes = sorted(map(self._hash, modules))
        return hashlib.sha256(b"".join([outline.stream.getvalue(), *hashes])).hexdigest()

    def _hash(self, module: ModuleType) -> bytes:
        if module not in self._hashes:
            content = b"\0".join(path.read_bytes() for path in sorted(_files(module, set())))
            self._hashes[module] = hashlib.sha256(content).digest()
        return self._hashes[module]


class _Outline(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles what a script or a notebook defines, less what differs from process to process.

    cloudpickle gives each class a random id, and a notebook gives each cell a new file name.

    Attributes
    ----------
    modules
        The top-level modules that were met on the way.
    """

    def __init__(self) -> None:
        self.stream = io.BytesIO()
        self.modules: set[ModuleType] = set()
        super().__init__(self.stream)

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            constants = [sorted(map(repr, c)) if type(c) is frozenset else c for c in obj.co_consts]
            return tuple, ([obj.co_code, constants, obj.co_names, obj.co_varnames],)
        if isinstance(obj, ModuleType | type | FunctionType):
            if home := _home(obj):
                self.modules.add(home)
            elif not isinstance(obj, ModuleType):
                return list, (), None, iter(_parts(obj))  # as items, since they may refer to it
        return super().reducer_override(obj)


def _parts(obj: type | FunctionType) -> list[Any]:
    """What decides how a class or a function behaves."""
    if isinstance(obj, type):
        members = sorted((k, v) for k, v in vars(obj).items() if k not in _INCIDENTAL)
        return [obj.__name__, obj.__bases__, members]
    used = sorted(_names(obj.__code__) & obj.__globals__.keys())
    values = [obj.__globals__[name] for name in used], obj.__closure__, vars(obj)
    return [obj.__code__, obj.__defaults__, obj.__kwdefaults__, *values]


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _home(obj: Any) -> ModuleType | None:
    """The top-level module that a worker imports `obj` from, or None if it travels by value."""
    name = obj.__name__ if isinstance(obj, ModuleType) else str(obj.__module__)
    top = name.partition(".")[0]
    module = sys.modules.get(top)
    if module is None or _is_standard(module):
        return module
    by_value = top in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    in_files = getattr(module, "__file__", None) or getattr(module, "__path__", None)
    is_local = "<locals>" in getattr(obj, "__qualname__", "")
    return module if in_files and not by_value and not is_local else None


def _is_standard(module: ModuleType) -> bool:
    return module.__name__ in sys.stdlib_module_names


def _is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return bool(file and not file.startswith(_INSTALLED))


def _files(module: Any, seen: set[str]) -> set[Path]:
    """All of a package; or a lone module, and the user's other code that it has imported."""
    seen.add(module.__name__)
    if folders := getattr(module, "__path__", []):
        return {path for folder in folders for path in Path(folder).rglob("*.py")}
    files = {Path(module.__file__)}
    for value in list(vars(module).values()):
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        other = sys.modules.get(str(name).partition(".")[0])
        if other and other.__name__ not in seen and _is_users(other):
            files |= _files(other, seen)
    return files
