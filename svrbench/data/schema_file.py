"""A schema as TOML: printed for the user to check, and read back with the user's changes."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from svrbench.api.parameters import parameters_of
from svrbench.data.schema import ColumnSchema, Layout, Schema
from svrbench.errors import InputError, unknown
from svrbench.toml_file import read_toml

FORMAT = 1
_LISTS = {"skip_rows": int, "missing": str, "not_missing": str, "zero": str}
_KEYS = """\
# role: feature, target, ignore or index.   kind: number, date, category, text or empty.
# Numbers: decimal = ",", unit = "kg", multipliers = true (for 1.2M), zero = ["-"].
# Dates: dates = "day-first", "month-first", "year-first" or a format such as "%d %b %y".
# Any: missing = ["-999"], not_missing = ["NA"], invalid = "missing", match_case = true."""


def schema_toml(schema: Schema, problems: Iterable[str] = ()) -> str:
    """The schema as a TOML file, with `problems` as comments. What is undecided is left out."""
    lines = [f"# To settle: {_printable(problem)}" for problem in problems]
    lines += [f"version = {FORMAT}", *_pairs(schema.layout), "", _KEYS, "[columns]"]
    for column in filter(lambda column: column.name, schema.columns):
        key = column.name if re.fullmatch(r"[\w-]+", column.name, re.ASCII) else _toml(column.name)
        pairs = ", ".join(_pairs(column, always=("role", "kind"))[1:])
        is_repeated = len(schema.names.find(column.name)) > 1  # no key could tell the two apart
        lines.append(f"{'# ' * is_repeated}{key} = {{ {pairs} }}")
    return "\n".join(lines) + "\n"


def read_overrides(given: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys that a user's schema sets: of the layout, and of each column by its name.

    `given` is the path of a TOML file, or its content as a mapping.
    """
    try:
        if not isinstance(given, Mapping | None):
            given = read_toml(Path(given).expanduser())
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read the schema {given}: {reason}. `svrbench schema` prints one to edit."
        ) from error
    layout = dict(given or {})
    if (version := layout.pop("version", FORMAT)) != FORMAT:
        raise InputError(
            f"The schema has version {version!r}, and this svrbench reads {FORMAT}. "
            "Upgrade svrbench."
        )
    columns = layout.pop("columns", {})
    tables = columns.values() if isinstance(columns, Mapping) else [columns]
    if not all(isinstance(table, Mapping) for table in tables):
        raise InputError('Under [columns] in a schema, write lines such as y = { unit = "kg" }.')
    keys = {str(n): _checked(ColumnSchema, own, f"column {n!r}") for n, own in columns.items()}
    return _checked(Layout, layout, "the schema"), keys


def _checked(cls: type, keys: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """The keys' values, each in the type of its field of `cls`."""
    known = {name: field for name, field in parameters_of(cls).items() if name != "name"}
    values: dict[str, Any] = {}
    for key, value in keys.items():
        if key not in known:
            raise unknown(f"key of {owner}", key, known)
        if key not in _LISTS:
            values[key] = known[key].read(str(value) if key == "sheet" else value, owner)
            continue
        items = value if isinstance(value, list | tuple) else [value]
        try:
            values[key] = tuple(map(_LISTS[key], items))
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{key} must be a list of row numbers, not {value!r}.") from error
    return values


def _pairs(record: Layout | ColumnSchema, always: tuple[str, ...] = ()) -> list[str]:
    """`key = value` for each field that differs from its default."""
    values = ((field, getattr(record, field.name)) for field in fields(record))
    return [f"{f.name} = {_toml(v)}" for f, v in values if v != f.default or f.name in always]


def _toml(value: object) -> str:
    """A text, a number, a boolean or a list of these, which TOML writes just as JSON does."""
    return _printable(json.dumps(value, ensure_ascii=False))


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
