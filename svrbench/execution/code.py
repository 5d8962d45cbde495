"""A hash of a plugin's code, which is the same in every process until that code changes."""

import dis
import io
import re
import site
import sys
import sysconfig
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from xxhash import xxh3_128_hexdigest as digest_of

from svrbench.api.combined import classes_in

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_IMPORT = re.compile(rb"(?m)^[ \t]*(?:from +(\w+)[\w.]* +import|import +([\w., ]+))")
_INCIDENTAL = {"__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"}
# Python fills these in on first use, and from 3.14 the function refers to the whole class body.
# A parameter's type still counts, as part of its dataclass field.
_INCIDENTAL |= {"__annotations__", "__annotations_cache__", "__annotate_func__"}


class CodeHasher:
    """Reads each package once. Make a new one for each sweep, since the files may change."""

    def __init__(self) -> None:
        self._read = cache(_read)

    def digest(self, plugin: type[Any]) -> str:
        """Covers the class, its bases, and the user's own modules that they import anywhere.

        That of a sum or a product of kernels covers each of its parts.
        """
        if (parts := classes_in(plugin)) != [plugin]:
            return digest_of(" ".join(map(self.digest, parts)).encode())
        homes = {base: _home(base) for base in plugin.__mro__}
        outline = _Outline()
        outline.dump([base for base, home in homes.items() if home is None])
        own = {home for home in homes.values() if home} - sys.stdlib_module_names
        waiting, hashes = {*own, *outline.modules, *map(_top, plugin.requires)}, {}
        while waiting:
            name = waiting.pop()
            hashes[name], imported = self._read(name, name in own)
            waiting |= imported - hashes.keys()
        return digest_of(b"".join([outline.stream.getvalue(), *sorted(hashes.values())]))


def _read(name: str, even_if_installed: bool) -> tuple[bytes, set[str]]:
    """A hash of a top-level module's files, and the modules that they import."""
    try:
        spec = None if name in sys.stdlib_module_names else find_spec(name)
    except ValueError:  # it was made in memory
        spec = None
    places = [*(spec.submodule_search_locations or filter(None, [spec.origin]))] if spec else []
    if not places or (places[0].startswith(_INSTALLED) and not even_if_installed):
        return b"", set()
    files = sorted(f for p in map(Path, places) for f in (p.rglob("*.py") if p.is_dir() else [p]))
    content = b"\n".join(path.read_bytes() for path in files if path.is_file())
    lists = (b"".join(match).decode() for match in _IMPORT.findall(content))
    names = {_top(item.split()[0]) for text in lists for item in text.split(",") if item.strip()}
    return digest_of(content).encode(), names - {""}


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
        self.modules: set[str] = set()
        super().__init__(self.stream)

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            imports = (step for step in dis.get_instructions(obj) if step.opname == "IMPORT_NAME")
            self.modules |= {_top(step.argval) for step in imports} - {""}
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


def _home(obj: Any) -> str | None:
    """The top-level module that a worker imports `obj` from, or None if it travels by value."""
    top = _top(obj.__name__ if isinstance(obj, ModuleType) else str(obj.__module__))
    if top in sys.stdlib_module_names:
        return top
    by_value = top in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    in_files = getattr(sys.modules.get(top), "__spec__", None)
    is_local = "<locals>" in getattr(obj, "__qualname__", "")
    return top if in_files and not by_value and not is_local else None


def _top(module: str) -> str:
    return module.partition(".")[0]
