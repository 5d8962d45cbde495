"""Read a table by its schema. Nothing here guesses: a cell that does not fit is a problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
import pyarrow as pa

from svrbench.arrays import LARGEST_VALUE, Index
from svrbench.data.cells import Cells
from svrbench.data.columns import Column, read_cells
from svrbench.data.notation import WAYS, parse
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Schema
from svrbench.data.source import TableSource
from svrbench.errors import refuse_all
from svrbench.shell import quoted
from svrbench.threads import in_threads
from svrbench.wording import counted, joined

_MOST_STRAYS = 5
_TWO_WAYS = "can be read in two ways"
_CHOICES = {
    "number": " or ".join(f'--decimal "{mark}"' for mark in WAYS["number"]),
    "date": " or ".join(f"--dates {order}" for order in WAYS["date"]),
}


@dataclass(frozen=True, eq=False)
class ParsedTable:
    """The `columns` that were read, by their position, and the `problems` that they have.

    `kept` holds the positions in `raw` of their rows: with a target, those that have one.
    """

    title: str
    schema: Schema
    raw: RawTable
    kept: Index
    columns: dict[int, Column] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def checked(self) -> Self:
        """The table, if it has no problem. Otherwise one error names them all."""
        refuse_all(self.title, self.problems)
        return self

    def with_role(self, role: str) -> list[Column]:
        """The columns that have this role in the schema."""
        return [c for at, c in self.columns.items() if self.schema.columns[at].role == role]

    def column(self, name: str) -> Column:
        """The column of this name."""
        return self.columns[self.schema.names.position(name, self.title)]

    def cell(self, position: int, row: int) -> str:
        """The start of a message about the cell in one column and one of the kept rows."""
        name, row = self.schema.names.all[position], self.kept[row]
        cell = self.raw.columns[position].array[row]
        shown = repr(str(cell)[:40]) if cell.is_valid else "an empty cell"
        return f"In {self.title}, {shown} in row {self.raw.rows[row]} of column {name!r}"

    def read_column(self, at: int, schema: ColumnSchema) -> tuple[Column, list[str]]:
        """The kept rows of one column under this schema, and their problems."""
        cells = self.raw.columns[at]
        column, invalid = read_cells(cells, schema)
        if len(self.kept) < len(invalid):
            column, invalid = column.take(self.kept).without_unused_labels(), invalid[self.kept]
        problems = _explain(self, at, schema, np.flatnonzero(invalid)) if invalid.any() else []
        if len(huge := np.flatnonzero(np.abs(column.values) > LARGEST_VALUE)):
            advice = f"Correct it{_as_gaps(cells.take(self.kept[huge]).words.texts)}"
            problems.append(f"{self.cell(at, huge[0])} is beyond ±{LARGEST_VALUE:g}. {advice}.")
        return column, problems


def read(
    source: TableSource,
    schema: Schema,
    positions: Iterable[int] | None = None,
    *,
    every_row: bool = False,
) -> ParsedTable:
    """Read the columns at `positions`, or else the target and the features.

    Rows with an empty target are left out, unless `every_row` is wanted, as it is for a forecast.
    """
    raw, roles = source.cells(schema.layout), [column.role for column in schema.columns]
    problems, kept = [*schema.doubts, *_uneven(raw)], np.arange(len(raw.rows))
    if absent := len(roles) - len(raw.columns):  # a sparse file leaves out its zeros
        zeros = Cells(pa.chunked_array([np.zeros(len(raw.rows))]))
        raw = replace(raw, columns=[*raw.columns, *[zeros] * absent])
    if "target" in roles and not every_row:
        y, invalid = read_cells(raw.columns[at := roles.index("target")], schema.columns[at])
        kept = np.flatnonzero(~np.isnan(y.values) | invalid)
    parsed = ParsedTable(source.title, schema, raw, kept, {}, problems)
    used = [at for at, role in enumerate(roles) if role in ("target", "feature")]
    wanted = used if positions is None else [*positions]
    found = in_threads(lambda at: parsed.read_column(at, schema.columns[at]), wanted, len(kept))
    for at, (column, own) in zip(wanted, found, strict=True):
        parsed.columns[at] = column
        parsed.problems.extend(own)
    return parsed


def _uneven(raw: RawTable) -> list[str]:
    """A message, if there are rows that have another number of cells than the rest."""
    others = f", and {len(raw.uneven):,} rows in all are uneven" * (len(raw.uneven) > 1)
    return [
        f"Row {row} of {raw.title} has {counted(len(raw.uneven[row]), 'cell')}, where the others "
        f"have {len(raw.columns)}{others}. Correct it, and put quotes around any cell with a "
        "separator in it; or list it in a schema's skip_rows."
        for row in sorted(raw.uneven)[:1]
    ]


def _explain(parsed: ParsedTable, at: int, schema: ColumnSchema, rows: Index) -> list[str]:
    """For each reason that the cells in these rows do not fit the schema, a way out."""
    words, problems = parsed.raw.columns[at].take(parsed.kept[rows]).words, []
    faults = np.array([_fault(text, schema) for text in words.texts], object)
    for fault in dict.fromkeys(faults):
        own = rows[words.spread(faults == fault, False)]
        advice = 'Correct it; or set invalid = "missing" for the column in a schema'
        advice += _as_gaps([*compress(words.texts, faults == fault)])
        if fault == _TWO_WAYS:
            advice = f"Give {_CHOICES[schema.kind]}, or set it for this column in a schema"
        elif len(own) == len(parsed.kept):
            advice = f"The column must hold {schema.kind}s"
        more = f", and the same holds for {counted(len(own) - 1, 'more cell')}" * (len(own) > 1)
        problems.append(f"{parsed.cell(at, own[0])} {fault}{more}. {advice}.")
    return problems


def _fault(text: str, schema: ColumnSchema) -> str:
    kind, values, _ = parse(text)
    if kind == schema.kind and schema.way is None and len({*values.values()}) > 1:
        return _TWO_WAYS
    if kind == schema.kind == "number" and schema.way in (None, *values):
        return f"is in another unit than {schema.unit or 'the other cells'}"
    return f"is not a {schema.kind}" + (f" when read {schema.dates}" if schema.dates else "")


def _as_gaps(texts: Sequence[str]) -> str:
    """The advice to take these texts for missing values, if they are few."""
    return f"; or give --na-values {quoted(joined(texts))}" * (len(texts) <= _MOST_STRAYS)
