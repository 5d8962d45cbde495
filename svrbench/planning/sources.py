"""Turn each thing that `--data` may name into a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from svrbench.api.plugin import Plugin
from svrbench.api.precomputed import Precomputed
from svrbench.data.formats.typed import INDEX, for_each_target
from svrbench.data.kernel_matrix import FileRows
from svrbench.data.loading import Framer, followed_by, load, sampled
from svrbench.data.notes import repeat_notes
from svrbench.data.schema import Layout
from svrbench.data.schema_file import read_overrides
from svrbench.data.series.task import with_series
from svrbench.data.sniff import check_layout_flags
from svrbench.data.source import TableSource
from svrbench.data.table import Table
from svrbench.errors import InputError, SvrbenchError, describe, unknown
from svrbench.evaluation.run import DataSummary
from svrbench.planning.choices import Choice, select
from svrbench.planning.frames import own_columns, with_lagged_frame, with_shared_categories
from svrbench.planning.leaks import check_leaks
from svrbench.planning.options import Grid, Spec
from svrbench.planning.spec import names_dataset
from svrbench.planning.splitting import with_splits
from svrbench.registry import installed
from svrbench.wording import counted

_Part = tuple[Any, Any, TableSource, Spec]
"""One target of the user's data: its name, that data as given and as a source, and its options."""


@dataclass(frozen=True, eq=False)
class Source:
    """A table to fit on.

    Attributes
    ----------
    whole
        The table before `--max-rows` took a sample of it.
    files
        The rows of its file, and of any test file.
    choice
        The data-set plugin that made it, if any.
    leak
        A warning, if its features give the target away.
    one_target_of
        The name of its file or DataFrame, if that has several targets.
    keys
        By name, the columns that say which row a prediction is for, as the table has them.
    """

    table: Table
    whole: Table
    files: tuple[FileRows, ...] = ()
    choice: Choice | None = None
    leak: str | None = None
    one_target_of: str = ""
    keys: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def summary(self) -> DataSummary:
        """What its runs record of it."""
        table = self.table
        sizes = len(table.y), len(table.features), table.n_units, bool(table.test_rows)
        return DataSummary(
            table.digest, table.origin, table.target, "\n".join(table.features), *sizes
        )


class Sources:
    """A spec's data. Files are read at once; data-set plugins once for each set of parameters."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._loaded: dict[str, Source] = {}
        self._layouts: dict[str, Layout] = {}
        plugins = [_with_argument(source) for source in spec.data if _is_plugin(source)]
        own = [source for source in spec.data if not _is_plugin(source)]
        if spec.targets and all(isinstance(source, tuple) for source in own):
            raise InputError("--target names a column of your table. Give the table with --data.")
        self.plugins = select("dataset", plugins) if plugins or not own else []
        self.tables = [t for pair in zip(_names(own), own, strict=True) for t in self._own(*pair)]
        if not (self.plugins and spec.test_data is not None):  # such test data is read later
            check_layout_flags(spec, self._layouts)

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
            given = TableSource.of(name := choice.instance.title, (x, y))
            source = self._source(name, (x, y), given, self._spec, is_named=True)
            self._loaded[key] = replace(source, choice=choice)
        return self._loaded[key]

    def _own(self, name: str, data: Any) -> Iterator[Source]:
        """A table for each target of a file, a DataFrame or a tuple (X, Y)."""
        is_insisted = bool(self._spec.features) or isinstance(data, tuple)  # X is a choice too
        parts = (
            self._parts_of_pair(name, data) if isinstance(data, tuple) else self._parts(name, data)
        )
        is_several = len(parts) > 1
        for target, own, given, spec in parts:
            source = self._source(f"{name}:{target}" if is_several else name, own, given, spec)
            has_own_split = spec.cv is not None or spec.test_data is not None
            leak = check_leaks(source.whole, is_insisted=is_insisted, has_own_split=has_own_split)
            yield replace(source, leak=leak, one_target_of=name * is_several)

    def _parts(self, name: str, data: Any) -> list[_Part]:
        """The parts of a file or a DataFrame, which is read once."""
        given = TableSource.of(name, _located(data))
        specs = _with_schema_targets(self._spec).for_each_target()
        return [(spec.target, data, given, spec) for spec in specs]

    def _parts_of_pair(self, name: str, data: tuple[Any, ...]) -> list[_Part]:
        pairs, test = for_each_target(data), self._spec.test_data
        tests = for_each_target(test) if isinstance(test, tuple) else [test] * len(pairs)
        if len(tests) != len(pairs):
            raise InputError(
                f"data has {counted(len(pairs), 'target')}, and test_data has {len(tests)}. Give "
                "both the same targets."
            )
        parts: list[_Part] = []
        for pair, own in zip(pairs, tests, strict=True):
            given = TableSource.of(name, pair)
            assert given.frame is not None
            parts.append((given.frame.target, pair, given, replace(self._spec, test_data=own)))
        return parts

    def _selected(self, kind: str) -> list[Plugin]:
        grids: Sequence[Grid] = self._spec.grids or [Grid()]
        lists = (getattr(grid, f"{kind}s") or getattr(self._spec, f"{kind}s") for grid in grids)
        return [plugin for names in lists for plugin in select(kind, names)]

    @cached_property
    def _needs_features(self) -> bool:
        """Whether any fit reads the table's features, which a precomputed kernel does not."""
        return not all(isinstance(k, Precomputed) for k in self._selected("kernel")) or not all(
            getattr(model, "uses_kernel", True) or getattr(model, "takes_history", False)
            for model in self._selected("model")
        )

    def _source(
        self, name: str, data: Any, given: TableSource, spec: Spec, *, is_named: bool = False
    ) -> Source:
        takes_table = any(getattr(model, "takes_table", False) for model in self._selected("model"))

        def framer(of: Any) -> Framer | None:
            return partial(own_columns, of) if takes_table and not spec.is_forecast else None

        targets = _with_schema_targets(self._spec).targets
        whole = load(
            name, given, spec, framer(data), needs_features=self._needs_features, targets=targets
        )
        files, places = [FileRows.of(given, whole.schema.layout)], whole.positions
        self._layouts[given.title] = whole.schema.layout
        if spec.test_data is not None:
            test = TableSource.of("the test data", _located(spec.test_data))
            both, layout = followed_by(whole, test, spec, framer(spec.test_data))
            whole = with_shared_categories(both, whole.frame, data)
            places = np.append(places, len(files[0].data) + whole.positions[len(places) :])
            files.append(FileRows.of(test, layout))
            self._layouts[test.title] = layout
        whole = with_series(replace(whole, matrix_rows=places), spec, is_named=is_named)
        whole = with_lagged_frame(whole) if takes_table and spec.is_forecast else whole
        table = sampled(whole, spec)
        if spec.cv is not None:
            table = with_splits(table, spec.cv, len(files[0].data))
        elif spec.command != "fit" and not table.test_rows and (found := repeat_notes(table)):
            table = replace(table, notes=(*table.notes, *found))
        return Source(table, whole, tuple(files), keys=_keys(given, whole, spec))


def _keys(given: TableSource, table: Table, spec: Spec) -> dict[str, Any]:
    """The cells of the columns that hold the rows' times and groups, for `--predictions`."""
    if spec.predictions is None or table.test_rows:
        return {}
    raw, names, keys = given.cells(table.schema.layout), table.schema.names, {}
    time = table.series.time if table.series and table.split_kind == "time" else ()
    for name in filter(None, (*time, spec.group_column)):
        at = names.position(name, given.title)
        title = (raw.index_name or "index") if name.startswith(INDEX) else names.all[at]
        keys[title] = raw.columns[at].array
    return keys


def _with_schema_targets(spec: Spec) -> Spec:
    """The spec with the targets of its schema, if that has several and no flag names any."""
    columns = read_overrides(spec.schema)[1]
    targets = tuple(name for name, keys in columns.items() if keys.get("role") == "target")
    return replace(spec, target=targets) if len(targets) > 1 and not spec.targets else spec


def _is_plugin(source: Any) -> bool:
    return names_dataset(source) or isinstance(source, Plugin | type)


def _with_argument(source: Any) -> Any:
    """`openml:189` is the plugin `openml` with 189 as its first parameter."""
    if not isinstance(source, str) or ":" not in source:
        return source
    name, _, argument = source.partition(":")
    plugin = installed().find("dataset", name)
    if not plugin.parameters():
        raise InputError(f"{plugin.name} has no parameter to set to {argument!r}.")
    return replace(plugin(), **{next(iter(plugin.parameters())): argument})


def _located(source: Any) -> Any:
    """A file's path, once it is known to exist. Anything else is returned as it is."""
    if not isinstance(source, str | Path):
        return source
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
        is_file = isinstance(source, str | Path)
        name = Path(str(source).removesuffix(".gz")).stem if is_file else "data"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return names
