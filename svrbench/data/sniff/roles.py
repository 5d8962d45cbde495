"""Decide each column's name and role, and gather what the user has said of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svrbench.data.cells import Cells
from svrbench.data.columns import read_cells
from svrbench.data.formats.typed import INDEX
from svrbench.data.notation import ORDERS
from svrbench.data.options import ReadOptions
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Layout, Names, Schema, simplified
from svrbench.data.sniff.kinds import FEW, MOST_CATEGORIES, Priors
from svrbench.errors import InputError, listed
from svrbench.threads import in_threads
from svrbench.writing import FORMULA_GUARD

_ID = re.compile(r"(?i:(^|[\W_])id($|[\W_])|^(index|no\.?|nr\.?|#|row|unnamed: 0)$)|[a-z](Id|ID)$")
_GAP_CODE = re.compile(r"-200|-9\.99+|-99+(\.9+)?|999+(\.9+)?")
_UNKNOWN = ColumnSchema("", "ignore", "text")  # the prior of a column that training did not have
_INHERITED = ("role", "kind", "match_case", "missing", "not_missing", "zero", "invalid")
Keys = Mapping[str, Any]


def column_names(raw: RawTable, layout: Layout, training: Schema | None) -> Names:
    """The header's names. A column with none goes by its number, and an empty margin by ""."""
    if training and (raw.header is None or raw.is_numbered):
        return Names(_placed(raw, layout, training))
    header = [re.sub(FORMULA_GUARD, r"\1", cell.strip()) for cell in raw.header or ()]
    header = header if layout.is_typed else [" ".join(cell.split()) for cell in header]
    width, spare = len(raw.columns), raw.columns[len(header) :] if header else []
    if layout.format == "text" and (any(header[width:]) or not all(map(_is_blank, spare))):
        raise InputError(
            f"The header of {raw.title} has {len(header)} names, but its rows have {width} cells. "
            "Give each column one name, or say where the names are with --header. If each row "
            "starts with its own name, set row_names = true in a schema."
        )
    header, taken = [*header, *[""] * width][:width], {*map(simplified, header)}
    if training and raw.target and not raw.is_sparse:  # a tuple (X, y), whatever its y is called
        header[-1] = training.named("target")[0]
    used = [at for at, name in enumerate(header) if name or not _is_blank(raw.columns[at])]
    for at in used:  # numbered as in the file, so that a column which is empty shifts no other
        number = str(at - used[0] + 1)
        header[at] = header[at] or (f"column {number}" if number in taken else number)
    return Names(header)


def priors(names: Names, training: Schema | None) -> Priors:
    """For each column, the training table's column of the same name."""
    if training is None:
        return [None] * len(names.all)
    found = (training.names.find(name) if name else [] for name in names.all)
    return [training.columns[places[0]] if places else _UNKNOWN for places in found]


def stated(
    raw: RawTable, names: Names, options: ReadOptions, keys: Keys, priors: Priors
) -> list[dict[str, Any]]:
    """For each column, the keys that are not to be guessed.

    They come from training, from flags for all columns, from the `keys` of the user's schema, and
    from flags that name the column. Each of these replaces the ones before it.
    """
    title = raw.title
    general = {key: value for key in ("decimal", "dates") if (value := getattr(options, key))}
    columns = [
        {"name": name, **{key: getattr(prior, key) for key in _INHERITED if prior}, **general}
        for name, prior in zip(names.all, priors, strict=True)
    ]

    def state(chosen: Sequence[str], **own: Any) -> None:
        for name in chosen:
            columns[names.position(name, title)] |= own

    for name, own in keys.items():
        state([name], **{key: own[key] for key in own if key != "role" or not any(priors)})
    state(options.categorical, kind="category")
    for column in columns:
        column["missing"] = tuple(dict.fromkeys([*column.get("missing", ()), *options.na_values]))
    for dates in {column["dates"] for column in columns if "dates" in column} - {*ORDERS}:
        _check_format(dates)
    if any(priors):  # training has settled the roles
        return columns

    # A tuple (X, y) has its own target, though --target names one for the other tables.
    flagged = options.target if raw.is_sparse or not raw.target else raw.target
    targets = [column["name"] for column in columns if column.get("role") == "target"]
    targets = [name for name in targets if not (flagged and name in options.drop)]
    targets = [*filter(None, [*targets, flagged])] or [*filter(None, [raw.target])]
    if len({names.position(name, title) for name in targets}) > 1:
        raise InputError(
            f"{title} is given several targets: {listed(targets)}. Give it one, or repeat --target."
        )
    weights = [options.weights] if options.weights else []
    flags = {"--features": options.features, "--drop": options.drop, "--weights": weights}
    flags |= {"--time": options.time, "--known": options.known}
    for flag, chosen in flags.items():
        if targets and names.find(targets[0]) in map(names.find, chosen):
            raise InputError(f"{targets[0]!r} is the target. Take it out of {flag}.")
    for column in columns if options.features else ():
        column["role"] = "ignore"
    state([name for name in (options.group_column, options.weights) if name], role="ignore")
    if options.group and options.split_kind == "time":
        # A forecast's level tells its series apart. Without one, only their names do.
        is_known = names.find(options.group) in map(names.find, options.known)
        is_feature = is_known or not (options.is_forecast or options.features)
        state([options.group], kind="category", role="feature" if is_feature else "ignore")
    state(options.features, role="feature")
    state(options.drop, role="ignore")
    state(targets, role="target", kind="number")
    return columns


def with_roles(
    raw: RawTable, columns: Sequence[ColumnSchema], stated: Sequence[Keys]
) -> list[ColumnSchema]:
    """The columns, of which those that only label the rows are no features, unless stated."""
    first = next((at for at, column in enumerate(columns) if column.name), 0)
    is_unnamed = raw.header is not None and not "".join(raw.header[first : first + 1]).strip()
    decided = list(columns)
    for at, (column, cells) in enumerate(zip(columns, raw.columns, strict=True)):
        if stated[at].get("role", "ignore") != "ignore":
            continue
        is_id = len(raw.rows) > FEW and _ID.search(column.name)
        if column.name.startswith(INDEX) or (at == first and is_unnamed and _labels(cells, column)):
            decided[at] = replace(column, role="index")
        elif column.kind in ("text", "empty") or (is_id and _labels(cells, column)):
            decided[at] = replace(column, role="ignore")
    return decided


def doubts(raw: RawTable, layout: Layout, columns: Sequence[ColumnSchema]) -> list[str]:
    """What must be settled of the columns in use: free text, and codes such as −999 in a file."""
    used = [at for at, column in enumerate(columns) if column.role in ("feature", "target")]
    title, found = raw.title, []
    if words := [columns[at].name for at in used if columns[at].kind == "text"]:
        found.append(
            f"In {title}, most values of {listed(words)} are distinct words, or there are over "
            f"{MOST_CATEGORIES:,}. Take them out of the features, or insist with --categorical."
        )
    numeric = [at for at in used if columns[at].kind == "number" and not layout.is_typed]
    codes = in_threads(lambda at: _gap_codes(raw.columns[at], columns[at]), numeric, len(raw.rows))
    by_column = [*zip((repr(columns[at].name) for at in numeric), codes, strict=True)]
    for code in sorted({code for own in codes for code in own}):
        names = (name for name, own in by_column if code in own)
        found.append(
            f"In {title}, {code} recurs far from the other values of {listed(names)}. If it marks "
            f"a missing value, give --na-values {code}. If it is real, set "
            f'not_missing = ["{code}"] for each such column in a schema.'
        )
    return found


def _check_format(dates: str) -> None:
    try:
        pd.to_datetime(["x"], format=dates if "%" in dates else "%Q", errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(
            f"dates must be {', '.join(ORDERS)} or a format such as %d.%m.%y, not {dates!r}."
        ) from error


def _gap_codes(cells: Cells, column: ColumnSchema) -> list[str]:
    """The lowest and the highest value, if it is a usual code for a gap that recurs far out."""
    values, found = read_cells(cells, column)[0].values, []
    for extreme in np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0):
        if _GAP_CODE.fullmatch(code := f"{extreme:.12g}") and code not in column.not_missing:
            others = np.unique(values[(values != extreme) & ~np.isnan(values)])
            if min(len(others), np.sum(values == extreme)) > 2 and (others / extreme < 0.5).all():
                found.append(code)
    return found


def _placed(raw: RawTable, layout: Layout, training: Schema) -> list[str]:
    """Name columns by their count: as the features, or as the training table's columns."""
    features, all_but_target = training.named("feature"), training.named("feature", "ignore")
    orders = features, all_but_target, training.named("feature", "ignore", "target")
    width = len(raw.columns) - sum(name.startswith(INDEX) for name in raw.header or ())
    # An empty column at either side may be a margin, or may have only missing values.
    filled = [at for at in range(width) if not _is_blank(raw.columns[at])] or [0]
    readings = []
    for places in range(width), range(filled[0], filled[-1] + 1):
        if names := next((names for names in orders if len(names) == len(places)), None):
            readings.append(dict(zip(places, names, strict=True)))
    if not readings:
        raise InputError(
            f"The columns of {raw.title} have no names. There are {width}, and the model takes "
            f"{len(features)}: {listed(features)}. Give those, in order or by name."
        )
    marks = [column.decimal for column in training.columns if column.role == "feature"]
    if marks == [","] and layout.separator == "," != training.layout.separator and width > 1:
        raise InputError(f"{raw.title} has no header, so its commas may be decimal marks. Add one.")
    if layout.format == "text" and not readings[-1].items() <= readings[0].items():
        raise InputError(
            f"{raw.title} has no header and an empty outer column, so its columns can be placed "
            "in two ways. Add a header, or remove that column if it is only a margin."
        )
    return [readings[0].get(at, "") for at in range(len(raw.columns))]


def _is_blank(cells: Cells) -> bool:
    is_null: bool = cells.array.null_count == len(cells.array)
    return is_null or (cells.is_text and not cells.any_matches(r"(?s)\S.*"))


def _labels(cells: Cells, column: ColumnSchema) -> bool:
    """Whether each row has a word or a whole number of its own. Years do, so a name must help."""
    if column.kind not in ("number", "category"):
        return column.kind == "text"
    values = np.sort(read_cells(cells, column)[0].values)
    values = values[~np.isnan(values)]
    return bool((values == values.round()).all() and (values[1:] > values[:-1]).all())
