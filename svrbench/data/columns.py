"""A column as one number for each row, and how cells become those numbers under a schema."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa

from svrbench.arrays import Array, Index
from svrbench.data.cells import Cells, Mask, Plain, Words
from svrbench.data.notation import factor
from svrbench.data.schema import ColumnSchema, Kind, lowered


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, days since 1970, or indices into `labels`, with NaN where missing.

    `marks` are the texts that were read as missing numbers or dates. A feature that is derived
    from one of the table's columns, as a lag or an hour is, names that column as its `source`.
    """

    name: str
    kind: Kind
    values: Array
    labels: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    source: str = ""

    @property
    def original_name(self) -> str:
        """The name of the table's column that it is, or is derived from."""
        return self.source or self.name

    def take(self, rows: Index) -> "Column":
        """Some of the rows."""
        return replace(self, values=self.values[rows])

    def relabelled(self, spellings: Iterable[str | None]) -> "Column":
        """The same categories under these labels. Equal ones become one, and None is missing."""
        spellings = [*spellings, None]
        labels = tuple(sorted({spelling for spelling in spellings if spelling is not None}))
        known: dict[str | None, float] = {name: code for code, name in enumerate(labels)}
        codes = np.array([known.get(spelling, np.nan) for spelling in spellings], float)
        return replace(self, values=codes[np.fmax(self.values, -1).astype(np.intp)], labels=labels)

    def without_unused_labels(self) -> "Column":
        """The same column with only those categories that one of its rows has."""
        if not self.labels:
            return self
        used = set(np.unique(self.values).tolist())
        return self.relabelled(name if at in used else None for at, name in enumerate(self.labels))

    def followed_by(self, other: "Column") -> "Column":
        """This column, with the rows of `other` after its own."""
        both = replace(self, values=np.append(self.values, other.values + len(self.labels)))
        return both.relabelled([*self.labels, *other.labels]) if self.kind == "category" else both


def label(text: str, match_case: bool) -> str:
    """One spelling for "Yes" and "YES.", or 2 and 2.0. In codes such as "Aa", case matters."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())
    text = re.sub(r"^(-?\d+)\.0*$", r"\1", text).removesuffix(".")
    is_code = len(text) <= 2 and text.casefold() != "no"
    return text if match_case or is_code else text.casefold()


def categories(words: Words, schema: ColumnSchema) -> Column:
    """The category of each distinct text."""
    texts = zip(words.texts, words.marked(schema.missing_marks), strict=True)
    column = Column(schema.name, "category", np.arange(len(words.texts), dtype=float))
    return column.relabelled(None if gap else label(text, schema.match_case) for text, gap in texts)


def read_cells(cells: Cells, schema: ColumnSchema) -> tuple[Column, Mask]:
    """The column, and which of its rows do not fit the schema. Those are NaN."""
    name, kind, invalid = schema.name, schema.kind, np.zeros(len(cells.array), bool)
    if kind in ("text", "empty"):
        return Column(name, kind, np.full(len(invalid), np.nan)), invalid
    if kind == "category":
        column = categories(cells.words, schema)
        return replace(column, values=cells.words.spread(column.values)), invalid

    cells = cells.numerals if cells.numerals and kind == "number" else cells
    if cells.plain and kind == "date" and pa.types.is_duration(cells.array.type):
        values, marks = cells.plain.values / 86_400, set[str]()  # a time of day
    elif plain := _plain(cells, schema):
        values, marks = plain.values, {*plain.missing}
    else:
        words, is_missing = cells.words, cells.words.marked(schema.missing_marks)
        is_zero, values = words.marked(lowered(schema.zero)), _values(words, schema)
        values = np.select([is_missing, is_zero], [np.nan, 0], values)
        if schema.invalid == "error":
            invalid = words.spread(np.isnan(values) & ~is_missing, False)
        values, marks = words.spread(values), {*compress(words.texts, is_missing)}
    if "" in schema.zero:
        values = np.where(cells.array.is_null(), 0, values)
    for mark in schema.missing:  # −999 also stands for −999.0
        with suppress(ValueError):
            if (is_mark := values == float(mark)).any():
                values, marks = np.where(is_mark, np.nan, values), {*marks, mark}
    return Column(name, kind, values, marks=tuple(sorted(marks - {""}))), invalid


def _plain(cells: Cells, schema: ColumnSchema) -> Plain | None:
    """The plain values, if they are those that the schema asks for. Typed ones need no more."""
    if not (plain := cells.plain) or plain.kind != schema.kind:
        return None
    agrees = plain.stands_under(schema) and plain.mark in (None, schema.decimal) and not schema.unit
    return plain if agrees or not cells.is_text else None


def _values(words: Words, schema: ColumnSchema) -> Array:
    """Each text's value, or NaN if it is not in the column's notation."""
    values = words.values(schema.kind, schema.way)
    factors = {unit: factor(unit, schema.unit, schema.multipliers) for unit in {*words.units}}
    is_bare_zero = (values == 0) & (np.array(words.units, object) == "")  # it needs no unit
    values = np.where(is_bare_zero, 0, values * [factors[unit] for unit in words.units])
    return values / 100 if schema.unit == "%" else values  # a spreadsheet stores 5% as 0.05
