"""Keep compiled functions on disk, under a name that changes with any code that they contain.

Numba builds a function's callees and global constants into its machine code, but its own cache
watches only the file that defines the function. It also refuses to run with no writable folder.
"""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache, NullCache
from xxhash import xxh3_64

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


class CodeCache(NullCache):  # type: ignore[misc]
    """Numba's disk cache for `function`, or no cache at all where nothing can be written.

    `options` are those that it is compiled with, as plain values.
    """

    def __init__(self, function: FunctionType, options: tuple[Any, ...]) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The stored machine code for these argument types, or None."""
        with suppress(OSError):
            return self._files().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store machine code. If the disk is full, the next process compiles it again."""
        with suppress(OSError):
            self._files().save_overload(signature, result)

    def _files(self) -> Any:
        """Open the cache. This waits for a call, since a callee may be defined after its caller."""
        function = self._function
        ingredients = _ingredients((function, self._options), (), set())
        digest = xxh3_64(b"\0".join(ingredients)).hexdigest()
        # Numba names the files after the function, so it is given a copy with a longer name.
        named = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        named.__qualname__ = f"{function.__qualname__}-{digest}"
        try:
            return FunctionCache(named)
        except RuntimeError:  # no folder is writable, or the function has no source file
            return NullCache()


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """Yield all the code and constants that `value` brings into a compiled function.

    `names` are those that the function uses, and so the attributes of a module that matter.
    """
    if isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, Number | np.generic | np.dtype | str | bytes | None):
        yield repr(value).encode()
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _ingredients((value.co_names, value.co_consts), names, seen)
    elif isinstance(value, ModuleType):
        if not _is_library(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _ingredients([vars(value).get(name) for name in names], names, seen)
    elif callable(value):
        definition = inspect.unwrap(value)  # Numba's dispatchers and intrinsics wrap a function
        yield str(getattr(definition, "__name__", "")).encode()
        is_source = isinstance(definition, FunctionType | type)
        if is_source and not _is_library(definition.__module__) and definition not in seen:
            seen.add(definition)
            yield from _definition(definition, seen)


def _definition(definition: FunctionType | type, seen: set[Any]) -> Iterator[bytes]:
    """Yield the source file of a function or class, and what a function refers to."""
    with suppress(OSError, TypeError):  # it was made in memory
        yield Path(inspect.getfile(definition)).read_bytes()  # for its decorators and overloads
    if isinstance(definition, FunctionType):
        code = definition.__code__
        names = tuple(sorted(_names(code)))
        used = [definition.__globals__.get(name) for name in names]
        enclosed = [cell.cell_contents for cell in definition.__closure__ or ()]
        yield from _ingredients((code, definition.__defaults__, used, enclosed), names, seen)


def _names(code: CodeType) -> set[str]:
    """The global and attribute names that `code` and the functions inside it use."""
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_library(module: str | None) -> bool:
    """Whether `module` belongs to Python, NumPy or the compiler."""
    return str(module).partition(".")[0] in _LIBRARIES
