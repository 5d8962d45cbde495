"""A column as one number for each row, and how cells become those numbers under a schema."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from svrbench.data.cells import Cells, Mask, any_matches
from svrbench.data.notation import categories, dates, numbers
from svrbench.data.schema import ColumnSchema, Kind, lowered
from svrbench.dual.arrays import Array, Index


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, days since 1970, or indices into `labels`, with NaN where missing.

    Attributes
    ----------
    marks
        The texts in it that were read as missing numbers or dates.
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
        """The same categories under these labels, of which equal ones become one."""
        labels, codes = categories.encoded([*spellings, None])
        values = codes[np.nan_to_num(self.values, nan=-1).astype(np.intp)]
        return replace(self, values=values, labels=labels)

    def followed_by(self, other: "Column") -> "Column":
        """This column, with the rows of `other` after its own."""
        joined = replace(
            self, values=np.concatenate([self.values, other.values + len(self.labels)])
        )
        return (
            joined.relabelled([*self.labels, *other.labels]) if self.kind == "category" else joined
        )


def read_cells(cells: Cells, schema: ColumnSchema) -> tuple[Column, Mask | None]:
    """The column, and which of its rows do not fit the schema, if any. Those are NaN."""
    if schema.kind == "category":
        return _categories(cells, schema), None
    if schema.kind != "number" and schema.kind != "date":
        return Column(schema.name, schema.kind, np.full(len(cells.array), np.nan)), None
    source = cells.numerals if cells.numerals and schema.kind == "number" else cells
    values, marks, invalid = _at_once(source, schema) or _word_by_word(source, schema)
    for mark in schema.missing:  # −999 also stands for −999.0
        with suppress(ValueError):
            if (is_mark := values == float(mark)).any():
                values, marks = np.where(is_mark, np.nan, values), (*marks, mark)
    column = Column(schema.name, schema.kind, values, marks=tuple(sorted(set(marks))))
    return column, invalid if schema.invalid == "error" else None


def _categories(cells: Cells, schema: ColumnSchema) -> Column:
    words = cells.words
    spellings = [
        None if is_missing else categories.label(text, schema.match_case)
        for text, is_missing in zip(
            words.texts.to_pylist(), words.among(schema.missing_marks), strict=True
        )
    ]
    labels, codes = categories.encoded(spellings)
    return Column(schema.name, "category", words.spread(codes), labels)


def _at_once(cells: Cells, schema: ColumnSchema) -> tuple[Array, tuple[str, ...], None] | None:
    """The values of a column that Arrow can convert whole, and the missing marks in it."""
    array = cells.array
    is_duration = pa.types.is_duration(array.type)
    if schema.kind == "date":
        return (dates.in_days(array), (), None) if cells.is_dated or is_duration else None
    if is_duration:
        return array.to_pandas().dt.total_seconds().to_numpy(float), (), None
    if not cells.is_text:
        is_other = cells.is_dated or pa.types.is_dictionary(array.type)
        return None if is_other else (array.cast(pa.float64(), safe=False).to_numpy(), (), None)
    bare = None if schema.unit or schema.zero else cells.bare
    if bare is None or not lowered(bare.missing) <= schema.missing_marks:
        return None
    if bare.mark != schema.decimal and any_matches(bare.texts, ".*[.,].*"):
        return None
    return bare.values, bare.missing, None


def _word_by_word(cells: Cells, schema: ColumnSchema) -> tuple[Array, tuple[str, ...], Mask | None]:
    words = cells.words
    if schema.kind == "date":
        values = words.parsed(dates.parse, schema.dates)
    else:
        values = numbers.parse(words.parsed(numbers.Quantities.of), schema)
    is_missing = words.among(schema.missing_marks)
    values = np.where(is_missing, np.nan, np.where(words.among(lowered(schema.zero)), 0.0, values))
    is_invalid = np.isnan(values) & ~is_missing
    marks = tuple(words.texts.filter(is_missing).to_pylist())
    return (
        words.spread(values),
        marks,
        words.spread(is_invalid, False) if is_invalid.any() else None,
    )
