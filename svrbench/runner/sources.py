"""Turn each thing that `--data` may name into a table."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.api.plugin import Plugin
from svrbench.data.reading import read_csv
from svrbench.data.table import Table, from_frame, from_pair
from svrbench.errors import InputError, SvrbenchError, describe, unknown
from svrbench.registry import installed
from svrbench.runner.choices import Choice, select
from svrbench.runner.spec import Spec


@dataclass(frozen=True, eq=False)
class Source:
    """A table, and the data-set plugin that made it, if any."""

    table: Table
    choice: Choice | None = None


class Sources:
    """A spec's data. Files are read at once; data-set plugins once for each set of parameters."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._loaded: dict[str, Source] = {}
        plugins = [source for source in spec.data if _is_plugin(source)]
        own = [source for source in spec.data if not _is_plugin(source)]
        if spec.target is not None and all(isinstance(source, tuple) for source in own):
            raise InputError("--target names a column of your table. Give the table with --data.")
        self.plugins = select("dataset", plugins) if plugins or not own else []
        self.tables = [Source(self._table(*pair)) for pair in zip(_names(own), own, strict=True)]

    def load(self, choice: Choice) -> Source:
        """The table of a data-set plugin."""
        if choice.instance is None:
            raise InputError(choice.refusal)
        key = repr(choice.instance)
        if key not in self._loaded:
            try:
                x, y = choice.instance.load()
            except SvrbenchError:
                raise
            except Exception as error:
                raise InputError(f"{choice.name} did not load. {describe(error)}") from error
            self._loaded[key] = Source(from_pair(choice.name, x, y, self._spec.drop), choice)
        return self._loaded[key]

    def _table(self, name: str, source: Any) -> Table:
        if isinstance(source, str | Path):
            source = read_csv(_existing(source))
        if isinstance(source, pd.DataFrame):
            return from_frame(name, source, self._spec.target, self._spec.drop)
        if isinstance(source, tuple) and len(source) == 2:
            return from_pair(name, source[0], source[1], self._spec.drop)
        raise InputError(
            "data must be a name, a path, a DataFrame, a tuple (X, y) or a list of these, "
            f"not {type(source).__name__}."
        )


def _is_plugin(source: Any) -> bool:
    if isinstance(source, str):
        return installed().knows("dataset", source)
    return isinstance(source, Plugin | type)


def _existing(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if path.exists():
        return path
    if not path.suffix:
        names = [plugin.name for plugin in installed().plugins("dataset")]
        raise unknown("file or data set", path.name, names)
    siblings = sorted(str(other) for other in path.parent.glob("*") if other.suffix == path.suffix)
    raise unknown("file", str(path), siblings) if siblings else InputError(f"No such file: {path}.")


def _names(sources: list[Any]) -> list[str]:
    """Files by their stems and the rest as "data", numbered where two would be the same."""
    seen: Counter[str] = Counter()
    names = []
    for source in sources:
        name = Path(source).stem if isinstance(source, str | Path) else "data"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return names
