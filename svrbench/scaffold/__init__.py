"""Write a new plugin package, which installs and passes its tests as it is."""

import keyword
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from svrbench.errors import InputError
from svrbench.registry import installed


def write_package(folder: Path, kind: str) -> tuple[str, Path]:
    """Fill a new or empty `folder`. Return the plugin's name, taken from it, and its file."""
    name = re.sub(r"^svrbench-", "", re.sub(r"[\s_.-]+", "-", folder.resolve().name.lower()))
    if not re.fullmatch(r"(?!all$)[a-z](?:[a-z0-9-]*[a-z0-9])?", name):
        raise InputError(
            f"The plugin is named after its folder, and {name!r} will not do. Start with a letter, "
            "and use only a to z, digits and '-'."
        )
    registered_as = "model" if kind == "baseline" else kind.rpartition("-")[2]
    if installed().knows(registered_as, name):
        raise InputError(
            f"There is a {registered_as} called {name!r} already. Name another folder."
        )
    module, title = f"svrbench_{name.replace('-', '_')}", name.title().replace("-", "")
    if find_spec(module):
        raise InputError(f"There is a module called {module} already. Name another folder.")
    values = {
        "name": name,
        "module": module,
        "Class": title + registered_as.title() * keyword.iskeyword(title),
        "kind": kind.replace("-", " "),
        "flag": "data" if kind == "dataset" else registered_as,
    }
    contents = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{module}.py": kind,
        f"tests/test_{module}.py": "tests",
    }
    try:
        if folder.exists() and any(path.name != ".git" for path in folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder.")
        (folder / "tests").mkdir(parents=True)
        for path, template in contents.items():
            text = (files(__name__) / "templates" / f"{template}.txt").read_text("utf-8")
            (folder / path).write_text(Template(text).substitute(values), "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another.") from error
    return name, folder / f"{module}.py"
