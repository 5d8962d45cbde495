"""Build a command's spec from its flags, its keywords and a TOML file."""

import dataclasses
import itertools
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar, get_origin

from svrbench.api.parameters import parameters_of
from svrbench.api.plugin import Plugin
from svrbench.api.training_options import settable
from svrbench.data.options import items, shaped
from svrbench.errors import InputError, unknown
from svrbench.files import check_destination
from svrbench.planning.choices import check_spellings, keys_for, select
from svrbench.planning.estimators import is_estimator, with_baselines
from svrbench.planning.matrix_paths import found_from, matrix_paths
from svrbench.planning.options import PLUGIN_LISTS, Grid, Spec, TuneSpec
from svrbench.planning.tuples import read_tuples
from svrbench.planning.values import GivenTuple, Range, read_params
from svrbench.registry import installed
from svrbench.registry.plugin_files import add_plugin_files
from svrbench.toml_file import read_toml
from svrbench.writing import WRITERS

FORMAT = 1
_TEST_ROWS = {"folds", "fold_column", "cv", "test_size", "test_data"}
_Spec = TypeVar("_Spec", bound=Spec)


def build_spec(cls: type[_Spec], path: str | Path | None = None, **options: Any) -> _Spec:
    """The spec in the file at `path`, with each option that is not None put in its place."""
    if not isinstance(path, str | Path | None):
        raise InputError("The first argument is a spec file. Pass a table as data=….")
    options = {name: value for name, value in options.items() if value is not None}
    add_plugin_files(options.pop("plugin", []))
    given = _normalised(cls, options, Counter())
    stored = _read_file(cls, Path(path).expanduser()) if path is not None else {}
    used = {name: value for name, value in given.items() if name not in cls.inapplicable}
    for source in used, stored:
        if len(_TEST_ROWS & source.keys()) > 1:
            raise InputError(
                "--folds, --fold-column, --test-size, --test-data and cv each set the test rows. "
                "Give only one."
            )
    for name in *cls.inapplicable, *(_TEST_ROWS if _TEST_ROWS & given.keys() else ()):
        stored.pop(name, None)
    overridden = {name: () for name in PLUGIN_LISTS if name in given}
    params = given.get("params", {})
    replaced = {*params, *(_unselected(cls, stored, given) if stored else ())}
    stored["grids"] = tuple(
        dataclasses.replace(grid, **overridden, params=_without(grid.params, replaced))
        for grid in stored.get("grids", ())
    )
    params = _without(stored.get("params", {}), replaced) | params
    spec = cls(**{**stored, **used, "params": params})
    spec.check_used(given)
    return _with_tuples_read(spec)


def names_dataset(source: Any) -> bool:
    """Whether `source` is a data set's name, perhaps with an argument, and so not a path."""
    return isinstance(source, str) and installed().knows("dataset", source.partition(":")[0])


def passed_classes(spec: Spec) -> list[type[Plugin]]:
    """Return the class of each plugin that was passed as a class or an instance."""
    classes = (item if isinstance(item, type) else type(item) for item in spec.selection)
    return list(dict.fromkeys(cls for cls in classes if issubclass(cls, Plugin)))


def check_outputs(spec: Spec) -> None:
    """Refuse now a file that could not, or must not, be written at the end."""
    taken = [*spec.data, spec.test_data, spec.schema, *matrix_paths(spec)]
    tables = {"out": WRITERS, "predictions": WRITERS}
    for name in *tables, "save":
        if path := getattr(spec, name, None):
            check_destination(path, taken, tables.get(name, ()))
            taken.append(path)


def _with_tuples_read(spec: _Spec) -> _Spec:
    """Return the spec with the meaning of each tuple in its `params` and its grids' settled."""
    grids: list[Grid] = [spec, *spec.grids]
    if not any(isinstance(values, GivenTuple) for g in grids for values in g.params.values()):
        return spec
    datasets = [source.partition(":")[0] for source in spec.data if names_dataset(source)]
    plugins = [*passed_classes(spec), *(installed().find("dataset", name) for name in datasets)]
    for grid, name in itertools.product(spec.grids or [spec], PLUGIN_LISTS):
        plugins += map(type, select(name[:-1], getattr(grid, name) or getattr(spec, name)))

    def read(grid: Any) -> Any:
        params = read_tuples(grid.params, plugins, is_search=isinstance(spec, TuneSpec))
        return dataclasses.replace(grid, params=params)

    read_spec: _Spec = read(spec)
    return dataclasses.replace(read_spec, grids=tuple(map(read, spec.grids)))


def _unselected(cls: type, stored: Mapping[str, Any], given: Mapping[str, Any]) -> set[str]:
    """The parameters that the file `stored` may set for plugins which the flags leave out."""

    def keys(plugins: Iterable[type[Any]]) -> set[str]:
        return {key for p in plugins for n in settable(p) for key in (n, f"{p.name}.{n}")}

    offered: list[Any] = []
    stored_grids = stored.get("grids") or [Grid()]
    kept: list[Any] = installed().plugins("dataset")
    for option in PLUGIN_LISTS:
        kind = option.removesuffix("s")
        if option in given:
            offered += installed().plugins(kind)
            for names in stored.get(option, ()), *(getattr(g, option) for g in stored_grids):
                offered += _derived_kernels(names if kind == "kernel" else ())
            kept += map(type, select(kind, given[option]))
        else:
            for grid in stored_grids:
                names = getattr(grid, option) or stored.get(option, getattr(cls, option))
                kept += map(type, select(kind, names))
    return {key for key in keys(offered) if not any(keys_for(p, {key: ()}) for p in kept)}


def _derived_kernels(names: Iterable[Any]) -> Iterator[type[Any]]:
    """Yield the classes of those of these kernels that are no registered plugins."""
    for name in names:
        if isinstance(name, str) and not installed().knows("kernel", name):
            with suppress(InputError):  # a flag has replaced it, so it need not be here
                yield from map(type, select("kernel", [name]))


def _without(params: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    """`params` less those in `names`, where `C` covers `l1.C` too."""
    return {k: v for k, v in params.items() if not {k, k.rpartition(".")[2]} & names}


def _read_file(cls: type, path: Path) -> dict[str, Any]:
    try:
        options = read_toml(path)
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
    if "plugin" in options:
        raise InputError(f"{path} names a plugin file, and a spec runs no code. Use --plugin.")
    options = _normalised(cls, options, Counter())
    # Files are found from the spec's own folder, so that it runs from anywhere.
    options["data"] = tuple(
        path.parent / Path(source).expanduser()
        if isinstance(source, str) and not names_dataset(source)
        else source
        for source in options.get("data", ())
    )
    for name in "test_data", "schema":
        if isinstance(options.get(name), str):
            options[name] = path.parent / Path(options[name]).expanduser()
    grids = options.get("grids", ())
    kernels = [*options.get("kernels", ()), *(name for grid in grids for name in grid.kernels)]
    options["grids"] = tuple(
        dataclasses.replace(grid, **found_from(path.parent, vars(grid), kernels)) for grid in grids
    )
    return options | found_from(path.parent, options, kernels)


def _unknown_option(cls: type, name: str, known: Iterable[str]) -> InputError:
    """Return the error for an option that `cls` lacks, which may be one of `tune`."""
    command = getattr(cls, "command", None)
    if command and name in (item.name for item in dataclasses.fields(TuneSpec)):
        return InputError(f"{name!r} is an option of tune, not of {command}. Use tune, or drop it.")
    return unknown(f"{command or 'grid'} option", name, known)


def _normalised(cls: type, options: Any, estimators: Counter[str]) -> dict[str, Any]:
    """Check the names of a spec's or a grid's options, and give each value its one shape."""
    if not isinstance(options, Mapping):
        raise InputError(f"Each grid must be a table of options, not {options!r}.")
    known = [item.name for item in dataclasses.fields(cls)]
    normal: dict[str, Any] = {}
    for name, value in options.items():
        if name not in known:
            raise _unknown_option(cls, name, known)
        _check_one_value(cls, name, value)
        if name in PLUGIN_LISTS:
            value = (value,) if is_estimator(value) else items(value)
            value = with_baselines(value, estimators) if name == "models" else value
            if not value:
                raise InputError(f"The list of {name} is empty. Name one, or leave it out.")
        elif name == "params":
            value = read_params(value)
            check_spellings(value)
        elif name == "tol":
            value = _tolerances(list(value) if isinstance(value, Iterator) else value)
        elif name == "grids":
            value = tuple(Grid(**_normalised(Grid, grid, estimators)) for grid in items(value))
        elif name == "data":
            value = _sources(value)
        elif name in ("out", "predictions", "save", "tracking_uri"):
            value = str(value)
        elif name == "cv" and isinstance(value, Integral | str):
            name = "folds"  # as in scikit-learn
        elif name == "cv" and isinstance(value, Iterator):
            value = list(value)
        normal[name] = shaped(name, value)
    return normal


def _tolerances(value: Any) -> tuple[float, ...]:
    """One tolerance, or several in any form that a parameter's values may take; each once."""
    tol = dataclasses.replace(parameters_of(Spec)["tol"], kinds=(float,))
    if not items(value):
        raise InputError("The list of tolerances is empty. Give --tol 1e-6, or leave it out.")
    values = read_params({"tol": [value] if isinstance(value, Mapping) else value})["tol"]
    return tuple(dict.fromkeys(tol.read(str(v) if isinstance(v, Range) else v) for v in values))


def _check_one_value(cls: type, name: str, value: Any) -> None:
    """Refuse several values for an option whose type is no collection."""
    takes_many = any(
        get_origin(kind) in (tuple, Mapping) for kind in parameters_of(cls)[name].kinds
    )
    if name == "test_data":  # a DataFrame or a tuple (X, y) is one table
        is_many = len(_sources(value)) > 1 or isinstance(value, list)
    else:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
    if not is_many or takes_many or name == "cv":
        return
    metavars = {item.name: item.metadata.get("metavar") for item in dataclasses.fields(cls)}
    if metavars[name] == "COLUMN":
        raise InputError(
            f"{name} takes one value, the name of a column. If you have a value for each row, add "
            f"them to the table, as in data=table.assign({name}=values), and give {name}={name!r}."
        )
    raise InputError(f"{name} takes one value, not {reprlib.repr(value)}. Give only one.")


def _sources(value: Any) -> tuple[Any, ...]:
    """A list is several sources, and so is a tuple of names. Any other tuple is (X, y)."""
    several = isinstance(value, list) or (
        isinstance(value, tuple) and all(isinstance(item, str | Path) for item in value)
    )
    if several and not value:
        raise InputError("The list of data is empty. Name a data set or a file, or leave it out.")
    return tuple(value) if several else (value,)
