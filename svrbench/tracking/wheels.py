"""Pack installed code as a wheel, however it was installed, and pin what it needs from an index.

A logged model takes along svrbench and its kernel's code in this form. No package index has to
know them, and so none is asked for a name that a stranger could have taken there.
"""

import ast
import base64
import csv
import hashlib
import io
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from svrbench.api.combined import classes_in
from svrbench.api.kernel import Kernel
from svrbench.registry import installed
from svrbench.registry.hooks import GROUP

_CORE = "svrbench"


@dataclass(frozen=True)
class Package:
    """The content of a wheel.

    Attributes
    ----------
    files
        The bytes of each file, by its path in the wheel.
    entry_modules
        The modules in which svrbench is to look for plugins.
    requirements
        What must be installed beside it from an index, each at the version that is here.
    """

    name: str
    version: str
    files: Mapping[str, bytes]
    entry_modules: tuple[str, ...]
    requirements: frozenset[str]

    def write(self, folder: Path) -> Path:
        """Write the wheel, and return its path.

        It goes in a subfolder named for its content. MLflow reuses an environment whose list of
        requirements is the same, and an edit to the code does not change the version.
        """
        stem = _stem(self.name, self.version)
        entry_points = "".join(f"{module} = {module}\n" for module in self.entry_modules)
        about = {
            "METADATA": f"Metadata-Version: 2.1\nName: {self.name}\nVersion: {self.version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": f"[{GROUP}]\n{entry_points}",
        }
        files = {**self.files} | {f"{stem}.dist-info/{k}": v.encode() for k, v in about.items()}
        record_path = f"{stem}.dist-info/RECORD"
        files[record_path] = _record(files, record_path)
        path = folder / hashlib.sha256(files[record_path]).hexdigest()[:16]
        path.mkdir(parents=True)
        path /= f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
            for name, content in files.items():
                wheel.writestr(name, content)
        return path


def packages_for(*kernels: type[Kernel]) -> list[Package]:
    """Return svrbench itself, and each package or plugin file that brought a part of a kernel."""
    core, parts = _core_package(), [cls for kernel in kernels for cls in classes_in(kernel)]
    origins = dict.fromkeys(e.package for e in installed().entries if e.plugin in parts)
    origins.pop(_CORE, None)
    return [core, *(_kernel_package(parts, o, core, number) for number, o in enumerate(origins))]


def _core_package() -> Package:
    distribution = metadata.distribution(_CORE)
    entry_modules = _entry_modules(distribution)
    files = _licences(distribution)
    for module in _CORE, *map(_top_level, entry_modules):
        files |= _files_of(module)
    needed = (Requirement(text) for text in distribution.requires or ())
    names = (r.name for r in needed if r.marker is None or r.marker.evaluate({"extra": ""}))
    return Package(_CORE, distribution.version, files, entry_modules, _pinned(names))


def _kernel_package(parts: list[type[Kernel]], origin: str, core: Package, number: int) -> Package:
    """Return the code of the package or the plugin file `origin`, which brought some of `parts`.

    Imports are followed from there. A module that an index supplied becomes a requirement, and
    any other is taken along. The `number` keeps apart the modules of several files.
    """
    if Path(origin) not in installed().files:
        distribution = metadata.distribution(origin)
        name, version, files = origin, distribution.version, _licences(distribution)
        entry_modules = _entry_modules(distribution)
        for module in set(map(_top_level, entry_modules)):
            files |= _files_of(module)
    else:
        name, version = f"svrbench-plugin-file{number or ''}", "0"
        entry_modules = (name.replace("-", "_"),)
        files = {f"{entry_modules[0]}.py": Path(origin).expanduser().read_bytes()}
    providers = metadata.packages_distributions()
    seen = {*sys.stdlib_module_names, "__main__", _CORE}
    seen.update(map(_top_level, [*core.entry_modules, *entry_modules]))
    required = (_top_level(module) for part in parts for module in part.requires)
    waiting, from_index = {*_imports(files), *required}, set[str]()
    while waiting := waiting - seen:
        seen.add(module := min(waiting))
        owners = providers.get(module, [])
        if owners and name not in owners and all(map(_is_from_index, owners)):
            from_index.update(owners)
        else:
            files |= (found := _files_of(module))
            waiting.update(_imports(found))
    return Package(name, version, files, entry_modules, _pinned(from_index))


def _is_from_index(name: str) -> bool:
    """Return whether a package was installed by its name, and not from a folder, file or URL."""
    distribution = metadata.distribution(name)
    # conda's packages record the folder in which they were built.
    is_from_conda = (distribution.read_text("INSTALLER") or "").strip() == "conda"
    return is_from_conda or distribution.read_text("direct_url.json") is None


def _pinned(names: Iterable[str]) -> frozenset[str]:
    """Return a requirement for the installed version of each package that is installed."""
    pins = set()
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(name)
            pins.add(f"{distribution.name}=={Version(distribution.version).public}")
    return frozenset(pins)


def _entry_modules(distribution: metadata.Distribution) -> tuple[str, ...]:
    return tuple(point.value for point in distribution.entry_points.select(group=GROUP))


def _licences(distribution: metadata.Distribution) -> dict[str, bytes]:
    folder = f"{_stem(distribution.name, distribution.version)}.dist-info/licenses/"
    files = distribution.files or ()
    return {str(file): file.read_binary() for file in files if str(file).startswith(folder)}


def _files_of(module: str) -> dict[str, bytes]:
    """Return the files of a top-level module or package, less caches and hidden files."""
    spec = find_spec(module)
    if spec is None:  # an optional import
        return {}
    if spec.submodule_search_locations is None:
        origin = Path(str(spec.origin))
        return {origin.name: origin.read_bytes()} if spec.has_location else {}
    paths = {
        f"{module}/{path.relative_to(folder).as_posix()}": path
        for folder in spec.submodule_search_locations
        for path in sorted(Path(folder).rglob("*"))
    }
    return {
        name: path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and not re.search(r"/(\.|__pycache__/)", name)
    }


def _imports(files: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the top-level modules that the Python files among `files` import, anywhere."""
    for source in (content for name, content in files.items() if name.endswith(".py")):
        with suppress(SyntaxError):  # such a file cannot be imported either
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Import):
                    yield from (_top_level(alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    yield _top_level(node.module)


def _top_level(module: str) -> str:
    return re.split("[.:]", module)[0]


def _stem(name: str, version: str) -> str:
    """Return a package's name and version as they appear in the names of files."""
    return f"{re.sub(r'[-_.]+', '_', name).lower()}-{Version(version)}"


def _record(files: Mapping[str, bytes], own_path: str) -> bytes:
    """Return a wheel's RECORD, which lists each file with its hash and size."""
    writer = csv.writer(text := io.StringIO())
    for name, content in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        writer.writerow([name, f"sha256={digest.decode()}", len(content)])
    writer.writerow([own_path, "", ""])
    return text.getvalue().encode()
