"""The description of a sweep. The command line, a TOML file and Python all build this one."""

import dataclasses
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from svrbench.api.parameters import param
from svrbench.data.options import Reading, items, shaped
from svrbench.data.writing import WRITERS
from svrbench.errors import InputError, unknown
from svrbench.files import check_destination
from svrbench.registry import installed
from svrbench.runner.choices import select
from svrbench.runner.values import read_params
from svrbench.tracking.location import DEFAULT_EXPERIMENT

FORMAT = 1
PLUGIN_LISTS = ("models", "kernels", "backends")


@dataclass(frozen=True)
class Grid:
    """Plugins and parameter values, to be crossed. An empty list of plugins means the default."""

    models: tuple[Any, ...] = ()
    kernels: tuple[Any, ...] = ()
    backends: tuple[Any, ...] = ()
    params: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Spec(Grid, Reading):
    """Everything that a sweep is asked to do. `svrbench.sweep` describes the fields."""

    command: ClassVar[str] = "sweep"

    grids: tuple[Grid, ...] = ()
    data: tuple[Any, ...] = ()
    test_data: Any = None
    repeats: int = param(1, at_least=1)
    test_size: float = param(0.2, above=0, below=1)
    folds: int | None = param(None, at_least=2)
    scale: Literal["both", "x", "none"] = "both"
    tol: float = param(1e-6, above=0, below=1)
    timeout: float = param(300.0, above=0)
    jobs: int | None = param(None, at_least=1, at_most=1024)
    scheduler: str | None = None
    warm_start: bool = False
    tracking_uri: str | None = None
    experiment: str = DEFAULT_EXPERIMENT
    out: str | None = None
    force: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        kind = self.split_kind
        if (kind == "group") != bool(self.group) or (self.time and kind != "time"):
            raise InputError(
                "--split group goes with --group COLUMN, and --time with --split time."
            )
        if kind == "time" and self.folds and self.repeats > 1:
            raise InputError("Folds in time are always the same. Give --folds or --repeats.")
        if self.test_data is not None and (
            self.n_splits > 1 or kind != "random" or len(self.data) > 1
        ):
            raise InputError(
                "--test-data is the one split of one table. Leave out --repeats, --folds, --split "
                "and any second --data."
            )
        if not self.experiment.strip():
            raise InputError("The experiment needs a name. Give --experiment one, or leave it out.")

    @property
    def n_splits(self) -> int:
        """How many times each combination is fitted."""
        return self.repeats * (self.folds or 1)

    def check_outputs(self) -> None:
        """Refuse now a file that could not, or must not, be written at the end."""
        if self.out is not None:
            check_destination(self.out, [*self.data, self.test_data], WRITERS)


@dataclass(frozen=True)
class SavingSpec(Spec):
    """Work that ends in one model, which may be written to the file `save`."""

    backends: tuple[Any, ...] = ("native",)
    save: str | None = None

    def check_outputs(self) -> None:
        super().check_outputs()
        if self.save:
            check_destination(self.save, [*self.data, self.test_data, self.out])


@dataclass(frozen=True)
class TuneSpec(SavingSpec):
    """Everything that a tuning is asked to do. `svrbench.tune` describes the fields."""

    command: ClassVar[str] = "tune"

    models: tuple[Any, ...] = ("l1", "l2", "glmm")
    kernels: tuple[Any, ...] = ("rbf", "laplacian", "linear")
    warm_start: bool = True
    trials: int = param(30, at_least=1, at_most=500)
    search: Literal["bayes", "random"] = "bayes"
    inner_folds: int = param(5, at_least=2)
    sparse: bool = False

    def most_fits(self, cases: int) -> int:
        """The fits of this many cases, if no search runs out of points."""
        return cases * self.n_splits * (self.trials * self.inner_folds + 1)


@dataclass(frozen=True)
class FitSpec(SavingSpec):
    """One fit on all rows. `svrbench.fit` describes the fields."""

    command: ClassVar[str] = "fit"

    models: tuple[Any, ...] = ("l1",)
    kernels: tuple[Any, ...] = ("rbf",)


_Spec = TypeVar("_Spec", bound=Spec)


def build_spec(cls: type[_Spec], path: str | Path | None = None, **options: Any) -> _Spec:
    """The spec in the file at `path`, with each option that is not None put in its place."""
    if not isinstance(path, str | Path | None):
        raise InputError("The first argument is a spec file. Pass a table as data=….")
    given = _normalised(cls, {k: v for k, v in options.items() if v is not None})
    stored = _read_file(cls, Path(path)) if path is not None else {}
    for source in given, stored:
        if len({"folds", "test_size", "test_data"} & source.keys()) > 1:
            raise InputError(
                "--folds, --test-size and --test-data set the test rows. Give only one."
            )
    if "test_size" in given:
        stored.pop("folds", None)
    overridden = {name: () for name in PLUGIN_LISTS if name in given}
    params = given.get("params", {})
    replaced = {*params, *(key for name in overridden for key in _unselected(name, given[name]))}
    stored["grids"] = tuple(
        dataclasses.replace(grid, **overridden, params=_without(grid.params, replaced))
        for grid in stored.get("grids", ())
    )
    params = _without(stored.get("params", {}), replaced) | params
    return cls(**{**stored, **given, "params": params})


def names_dataset(source: Any) -> bool:
    """Whether `source` is a data set's name, perhaps with an argument, and so not a path."""
    return isinstance(source, str) and installed().knows("dataset", source.partition(":")[0])


def _unselected(option: str, names: Sequence[Any]) -> set[str]:
    """The parameters that a file may set for plugins which this flag leaves out."""

    def keys(plugins: Iterable[Any]) -> set[str]:
        return {key for p in plugins for n in p.parameters() for key in (n, f"{p.name}.{n}")}

    kind = option.removesuffix("s")
    others = (entry.plugin for entry in installed().entries if entry.plugin.kind != kind)
    return keys(installed().plugins(kind)) - keys([*select(kind, names), *others])


def _without(params: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    """`params` less those in `names`, where `C` covers `l1.C` too."""
    return {k: v for k, v in params.items() if not {k, k.rpartition(".")[2]} & names}


def _read_file(cls: type, path: Path) -> dict[str, Any]:
    try:
        options = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the spec {path}: {error.strerror}. For a data set, use --data."
        ) from error
    except ValueError as error:
        raise InputError(f"{path} is not a TOML spec: {error}. For a table, use --data.") from error
    if (version := options.pop("version", FORMAT)) != FORMAT:
        raise InputError(
            f"{path} has version {version!r}, and this svrbench reads {FORMAT}. Upgrade svrbench."
        )
    options = _normalised(cls, options)
    # Files are found from the spec's own folder, so that it runs from anywhere.
    options["data"] = tuple(
        path.parent / Path(source).expanduser()
        if isinstance(source, str) and not names_dataset(source)
        else source
        for source in options.get("data", ())
    )
    if isinstance(options.get("test_data"), str):
        options["test_data"] = path.parent / Path(options["test_data"]).expanduser()
    return options


def _normalised(cls: type, options: Any) -> dict[str, Any]:
    """Check the names of a spec's or a grid's options, and give each value its one shape."""
    if not isinstance(options, Mapping):
        raise InputError(f"Each grid must be a table of options, not {options!r}.")
    known = [item.name for item in dataclasses.fields(cls)]
    normal: dict[str, Any] = {}
    for name, value in options.items():
        if name not in known:
            raise unknown(f"{getattr(cls, 'command', 'grid')} option", name, known)
        if name in PLUGIN_LISTS:
            value = items(value)
            if not value:
                raise InputError(f"The list of {name} is empty. Name one, or leave it out.")
        elif name == "params":
            value = read_params(value)
        elif name == "grids":
            value = tuple(Grid(**_normalised(Grid, grid)) for grid in items(value))
        elif name == "data":
            value = _sources(value)
        elif name in ("out", "save", "tracking_uri"):
            value = str(value)
        normal[name] = shaped(name, value)
    return normal


def _sources(value: Any) -> tuple[Any, ...]:
    """A list is several sources, and so is a tuple of names. Any other tuple is (X, y)."""
    several = isinstance(value, list) or (
        isinstance(value, tuple) and all(isinstance(item, str | Path) for item in value)
    )
    if several and not value:
        raise InputError("The list of data is empty. Name a data set or a file, or leave it out.")
    return tuple(value) if several else (value,)
