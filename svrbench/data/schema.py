"""A schema: every decision that is needed to turn a table's cells into values."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from svrbench.api.parameters import param
from svrbench.errors import InputError, unknown

Kind = Literal["number", "date", "category", "text", "empty"]
Role = Literal["feature", "target", "ignore", "index"]
Mark = Literal[".", ","]

USUAL_MISSING = (
    *("", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null"),
    *("none", "missing", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
"""The marks of a missing value, in lower case. Saved models rely on this list."""


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its source. A field is None if it does not apply, or is undecided.

    docs/schemas.md describes the fields. Rows are numbered from 1, as a spreadsheet shows them.
    """

    format: Literal["text", "workbook", "parquet", "arff", "libsvm", "frame"] | None = None
    encoding: str | None = None
    separator: str | None = None
    quoted: bool | None = None
    sheet: str | None = None
    header: int | Literal["none"] | None = param(None, at_least=1)
    first_row: int | None = param(None, at_least=1)
    row_names: bool | None = None
    skip_rows: tuple[int, ...] | None = None

    @property
    def is_typed(self) -> bool:
        """Whether the format declares its columns and their types, and holds nothing but data."""
        return self.format not in ("text", "workbook")


@dataclass(frozen=True)
class ColumnSchema:
    """How to read one column. docs/schemas.md describes the fields.

    Without a `decimal` or an order of `dates`, a cell that has two readings is refused.
    """

    name: str
    role: Role = "feature"
    kind: Kind = "number"
    decimal: Mark | None = None
    unit: str = ""
    multipliers: bool = False
    dates: str | None = None
    match_case: bool = False
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    zero: tuple[str, ...] = ()
    invalid: Literal["error", "missing"] = "error"

    @property
    def way(self) -> str | None:
        """How its values are written: its order of `dates`, or its `decimal` mark."""
        return self.dates if self.kind == "date" else self.decimal

    @property
    def missing_marks(self) -> set[str]:
        """Every mark of a missing value in this column, in lower case."""
        usual = set(USUAL_MISSING) - lowered(self.not_missing)
        return (usual | lowered(self.missing)) - lowered(self.zero)


@dataclass(frozen=True)
class Schema:
    """A table's layout, and its columns from left to right.

    `doubts` say what must be settled before the table can be read, in a sentence or two each.
    """

    layout: Layout
    columns: tuple[ColumnSchema, ...]
    doubts: tuple[str, ...] = ()

    @cached_property
    def names(self) -> "Names":
        """The columns' names."""
        return Names(column.name for column in self.columns)

    def named(self, *roles: Role) -> list[str]:
        """The names of the columns that have one of `roles`. An empty margin has no name."""
        return [column.name for column in self.columns if column.role in roles and column.name]


class Names:
    """Finds columns by name. Case and spacing matter only where nothing else tells names apart."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = list(names)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.all):
            self._positions.setdefault(simplified(name), []).append(position)

    def find(self, name: str) -> list[int]:
        """The positions of the columns that go by this name."""
        alike = self._positions.get(simplified(name), [])
        return [at for at in alike if self.all[at] == name.strip()] or alike

    def position(self, name: str, title: str, what: str = "column") -> int:
        """The position of the one column of this name in the table called `title`."""
        found = self.find(name)
        if len(found) > 1:
            raise InputError(f"{title} has {len(found)} {what}s called {name!r}. Rename one.")
        if not found:
            raise unknown(f"{what} of {title}", name, filter(None, self.all))
        return found[0]


def simplified(name: str) -> str:
    """A name without its case, with one space for any run of spaces or `_`, and 1100 for 1100.0."""
    words = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
    return words.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d+", words) else words


def lowered(marks: Iterable[str]) -> set[str]:
    """Marks as cells are compared with them."""
    return {mark.strip().lower() for mark in marks}
