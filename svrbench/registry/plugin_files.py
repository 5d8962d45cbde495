"""The `plugin` keyword, which is Python's form of `--plugin`."""

from pathlib import Path
from typing import Any

from svrbench.errors import InputError
from svrbench.registry.loader import installed


def add_plugin_files(files: Any) -> None:
    """Add the plugins of a Python file, or of each in a list. A file is run once in a process."""
    for file in files if isinstance(files, list | tuple) else [files]:
        if not isinstance(file, str | Path):
            raise InputError(
                f"--plugin takes the path of a Python file, not {file!r}. A class goes wherever "
                "its name would."
            )
        installed().add_file(Path(file).expanduser().resolve())  # the caller may change folder
