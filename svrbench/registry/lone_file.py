"""Run a Python file that belongs to no package."""

import sys
from pathlib import Path
from types import ModuleType

import cloudpickle


def module_name(path: Path) -> str:
    """The name under which the file is run."""
    return f"svrbench_file_{path.stem.replace('.', '_')}"


def module_of(path: Path) -> ModuleType:
    """The file as a module. Its classes travel to workers by value, so no worker needs the file."""
    source = path.expanduser().read_bytes()
    module = ModuleType(module_name(path))
    module.__file__ = str(path.expanduser().absolute())
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, module.__file__, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)
    return module
