"""A column as one number for each row, and how cells become those numbers under a schema."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from svrbench.arrays import Array, Index
from svrbench.data import dates
from svrbench.data.cells import Cells, Mask, Words
from svrbench.data.numbers import Quantities
from svrbench.data.schema import ColumnSchema, Kind, lowered


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, days since 1970, or indices into `labels`, with NaN where missing.

    `marks` are the texts that were read as missing numbers or dates.
    """

    name: str
    kind: Kind
    values: Array
    labels: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()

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
    texts = zip(words.texts.to_pylist(), words.marked(schema.missing_marks), strict=True)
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
    if (values := _converted(cells, schema)) is not None:
        marks = bare.missing if (bare := cells.bare(schema.missing_marks)) else []
    else:
        words, is_missing = cells.words, cells.words.marked(schema.missing_marks)
        if kind == "date":
            values = words.parsed(dates.parse, schema.dates)
        else:
            values = words.parsed(Quantities).values(schema)
        values = np.select([is_missing, words.marked(lowered(schema.zero))], [np.nan, 0], values)
        if schema.invalid == "error":
            invalid = words.spread(np.isnan(values) & ~is_missing, False)
        values, marks = words.spread(values), words.texts.filter(is_missing).to_pylist()
    if "" in schema.zero:
        values = np.where(cells.array.is_null(), 0, values)
    for mark in schema.missing:  # −999 also stands for −999.0
        with suppress(ValueError):
            if (is_mark := values == float(mark)).any():
                values, marks = np.where(is_mark, np.nan, values), [*marks, mark]
    return Column(name, kind, values, marks=tuple(sorted({*marks} - {""}))), invalid


def _converted(cells: Cells, schema: ColumnSchema) -> Array | None:
    """The values of a column that Arrow can convert as a whole, or None for any other."""
    array, is_duration = cells.array, pa.types.is_duration(cells.array.type)
    if schema.kind == "date":
        return dates.in_days(array) if cells.is_dated or is_duration else None
    if is_duration:
        return np.asarray(array.to_pandas().dt.total_seconds(), float)
    if not (cells.is_text or cells.is_dated or pa.types.is_dictionary(array.type)):
        return np.asarray(array.cast(pa.float64(), safe=False).to_numpy())
    bare = None if schema.unit or schema.zero else cells.bare(schema.missing_marks)
    return bare.values if bare and bare.mark in (None, schema.decimal) else None
