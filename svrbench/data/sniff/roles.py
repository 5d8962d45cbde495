"""Decide each column's name and role, and gather what the user has said of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svrbench.data.cells import FORMULA_GUARD, Cells, any_matches
from svrbench.data.columns import read_cells
from svrbench.data.formats.typed import INDEX
from svrbench.data.notation.dates import check_order
from svrbench.data.options import ReadOptions
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Layout, Names, Schema, simplified
from svrbench.data.schema_file import Overrides
from svrbench.data.sniff.kinds import FEW
from svrbench.errors import InputError, listed

_ID = re.compile(r"(?i:(^|[\W_])id($|[\W_])|^(index|no\.?|nr\.?|#|row|unnamed: 0)$)|[a-z](Id|ID)$")
_UNKNOWN = ColumnSchema("", "ignore", "text")  # a new column, which no model needs
_INHERITED = ("role", "kind", "match_case", "missing", "not_missing", "zero", "invalid")


def column_names(title: str, raw: RawTable, layout: Layout, training: Schema | None) -> Names:
    """The header's names. A column with none goes by its number, and an empty margin by ""."""
    if training and (raw.header is None or raw.is_numbered):
        return Names(_placed(title, raw, layout, training))
    header = [re.sub(FORMULA_GUARD, r"\1", cell.strip()) for cell in raw.header or ()]
    header = header if layout.is_typed else [" ".join(cell.split()) for cell in header]
    width = len(raw.columns)
    surplus = [*header[width:], *(not _is_blank(cells) for cells in raw.columns[len(header) :])]
    if layout.format == "text" and raw.header is not None and any(surplus):
        raise InputError(
            f"The header of {title} has {len(header)} names, but its rows have {width} cells. "
            "Give each column one name, or say where the names are with --header. If each row "
            "starts with its own name, set row_names = true in a schema."
        )
    header = [*header, *[""] * width][:width]
    if training and raw.target and not raw.is_sparse:  # a tuple (X, y), whatever its y is called
        header[-1] = training.named("target")[0]
    used = [at for at, name in enumerate(header) if name or not _is_blank(raw.columns[at])]
    taken = {*map(simplified, header)}
    for at in used:  # numbered as in the file, so that a column which is empty shifts no other
        if not header[at]:
            header[at] = f"column {at - used[0] + 1}"
            header[at] = header[at] if header[at][7:] in taken else header[at][7:]
    absent = training.named("feature") if training and raw.is_sparse else []
    return Names([*header, *(name for name in absent if name not in taken)])


def priors(names: Names, training: Schema | None) -> list[ColumnSchema | None]:
    """For each column, the training table's column of the same name, if there is one."""
    if training is None:
        return [None] * len(names.all)
    found = [_UNKNOWN] * len(names.all)
    for column in filter(lambda column: column.name, training.columns):
        for at in names.find(column.name):
            if found[at] is _UNKNOWN or column.name == names.all[at]:
                found[at] = column
    return [*found]


def stated(
    title: str,
    raw: RawTable,
    names: Names,
    options: ReadOptions,
    overrides: Overrides,
    priors: Sequence[ColumnSchema | None],
) -> list[dict[str, Any]]:
    """For each column, the keys that are not to be guessed.

    They come from training, from flags for all columns, from the user's schema and from flags that
    name the column, and each of these replaces the ones before it.
    """
    general = {"decimal": options.decimal, "dates": options.dates}
    columns = [
        {key: getattr(prior, key) for key in _INHERITED if prior}
        | {key: value for key, value in general.items() if value}
        for prior in priors
    ]

    def state(name: str, **keys: Any) -> None:
        columns[names.position(name, title)] |= keys

    for name, keys in overrides.columns.items():
        state(name, **{key: v for key, v in keys.items() if key != "role" or not any(priors)})
    for name in options.categorical:
        state(name, kind="category")
    for keys in columns:
        keys["missing"] = tuple(dict.fromkeys([*keys.get("missing", ()), *options.na_values]))
        check_order(keys.get("dates"))
    if any(priors):
        return columns

    targets = [
        name for name, keys in zip(names.all, columns, strict=True) if keys.get("role") == "target"
    ]
    # A tuple (X, y) says which is its target, though --target names one for the other tables.
    target = options.target if options.target and (raw.is_sparse or not raw.target) else raw.target
    targets = [target, *targets] if target and (options.target or not targets) else targets
    if len({names.position(name, title) for name in targets}) > 1:
        raise InputError(f"{title} is given several targets: {listed(targets)}. Give it one.")
    for flag, chosen in ("--features", options.features), ("--drop", options.drop):
        if targets and any(names.find(name) == names.find(targets[0]) for name in chosen):
            raise InputError(f"{targets[0]!r} is the target. Take it out of {flag}.")
    for name in names.all if options.features else ():
        for at in names.find(name):
            columns[at]["role"] = "ignore"
    if options.group:  # a test row's group is never among the training rows
        state(options.group, role="ignore")
    for role, chosen in ("feature", options.features), ("ignore", options.drop):
        for name in chosen:
            state(name, role=role)
    for name in targets:
        state(name, role="target", kind="number")
    return columns


def with_roles(
    raw: RawTable, columns: Sequence[ColumnSchema], stated: Sequence[Mapping[str, Any]]
) -> list[ColumnSchema]:
    """The columns, of which those that cannot predict anything are no features, unless stated."""
    first = next((at for at, column in enumerate(columns) if column.name), 0)
    has_no_name = raw.header is not None and not [*raw.header, ""][first].strip()
    decided = []
    for at, (column, cells) in enumerate(zip(columns, raw.columns, strict=True)):
        role = column.role
        if "role" not in stated[at] or role == "ignore":
            if column.name.startswith(INDEX) or (
                at == first and has_no_name and _labels(cells, column)
            ):
                role = "index"
            elif column.kind in ("text", "empty") or (
                _ID.search(column.name) and len(raw.rows) > FEW and _counts_rows(cells, column)
            ):
                role = "ignore"
        decided.append(replace(column, role=role))
    return decided


def _placed(title: str, raw: RawTable, layout: Layout, training: Schema) -> list[str]:
    """Name columns by their count: as the features, or as the training table's columns.

    An empty column at either side may be a margin, or may have only missing values.
    """
    features = training.named("feature")
    all_but_target = training.named("feature", "ignore")
    orders = features, all_but_target, training.named("feature", "ignore", "target")
    width = len(raw.columns) - sum(name.startswith(INDEX) for name in raw.header or ())
    filled = [at for at in range(width) if not _is_blank(raw.columns[at])]
    readings = []
    for places in range(width), range(min(filled, default=0), max(filled, default=-1) + 1):
        if names := next((names for names in orders if len(names) == len(places)), None):
            readings.append(dict(zip(places, names, strict=True)))
    if not readings:
        raise InputError(
            f"The columns of {title} have no names. There are {width}, and the model takes "
            f"{len(features)}: {listed(features)}. Give those, in order or by name."
        )
    if layout.format == "text" and not readings[-1].items() <= readings[0].items():
        raise InputError(
            f"{title} has no header and an empty outer column, so its columns can be placed in "
            "two ways. Add a header, or remove that column if it is only a margin."
        )
    return [readings[0].get(at, "") for at in range(len(raw.columns))]


def _is_blank(cells: Cells) -> bool:
    if cells.array.null_count == len(cells.array):
        return True
    return cells.is_text and not any_matches(cells.array, r"(?s).*\S.*")


def _labels(cells: Cells, column: ColumnSchema) -> bool:
    """Whether each row has a word or a whole number of its own, as pandas and R write before it."""
    if column.kind == "category":
        return len(cells.words.texts) == len(cells.array)
    return column.kind == "text" or _counts_rows(cells, column)


def _counts_rows(cells: Cells, column: ColumnSchema) -> bool:
    """Whether it holds distinct whole numbers. So do years, and only a name tells them from ids."""
    if column.kind != "number" or not (cells.is_text or str(cells.array.type)[0] in "iudf"):
        return False
    values = np.sort(read_cells(cells, column)[0].values)
    values = values[~np.isnan(values)]
    return bool((values == values.round()).all() and (values[1:] > values[:-1]).all())
