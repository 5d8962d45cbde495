"""Read a table by its schema. Nothing here guesses: a cell that does not fit is a problem."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from svrbench.arrays import LARGEST_VALUE, Index
from svrbench.data import dates
from svrbench.data.cells import Cells
from svrbench.data.columns import Column, read_cells
from svrbench.data.formats.delimited import uneven_problem
from svrbench.data.numbers import Quantities
from svrbench.data.raw import RawTable
from svrbench.data.schema import Schema
from svrbench.data.source import TableSource
from svrbench.errors import InputError, refuse_all
from svrbench.threads import in_threads
from svrbench.wording import counted, joined

_MOST_STRAYS = 5


@dataclass(frozen=True, eq=False)
class Sheet:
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
        """The sheet, if it has no problem. Otherwise one error names them all."""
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


def read(source: TableSource, schema: Schema, positions: Iterable[int] | None = None) -> Sheet:
    """Read the columns at `positions`, or else the target and the features."""
    raw, roles = source.cells(schema.layout), [column.role for column in schema.columns]
    problems = [*schema.doubts, *uneven_problem(source.title, raw.uneven, len(raw.columns))]
    if absent := len(roles) - len(raw.columns):  # a sparse file leaves out its zeros
        zeros = Cells(pa.chunked_array([np.zeros(len(raw.rows))]))
        raw = replace(raw, columns=[*raw.columns, *[zeros] * absent])
    kept = np.arange(len(raw.rows))
    if "target" in roles:
        y, invalid = read_cells(raw.columns[at := roles.index("target")], schema.columns[at])
        kept = np.flatnonzero(~np.isnan(y.values) | invalid)
    sheet = Sheet(source.title, schema, raw, kept, {}, problems)
    used = [at for at, role in enumerate(roles) if role in ("target", "feature")]
    wanted = used if positions is None else positions
    for at, column, found in in_threads(lambda at: _read_column(sheet, at), wanted, len(kept)):
        sheet.columns[at] = column
        sheet.problems.extend(found)
    return sheet


def _read_column(sheet: Sheet, at: int) -> tuple[int, Column, list[str]]:
    try:
        column, invalid = read_cells(sheet.raw.columns[at], sheet.schema.columns[at])
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"Column {sheet.schema.names.all[at]!r} holds {sheet.raw.columns[at].array.type}, and "
            "not numbers, dates or text. Convert it, or leave it out with --drop."
        ) from error
    if len(sheet.kept) < len(invalid):
        column, invalid = column.take(sheet.kept), invalid[sheet.kept]
        if column.labels:  # some may have been only in the other rows
            used = set(np.unique(column.values).tolist())
            labels = (name if code in used else None for code, name in enumerate(column.labels))
            column = column.relabelled(labels)
    problems = _explain(sheet, at, np.flatnonzero(invalid)) if invalid.any() else []
    if len(huge := np.flatnonzero(np.abs(column.values) > LARGEST_VALUE)):
        texts = sheet.raw.columns[at].take(sheet.kept[huge]).words.texts
        problems.append(
            f"{sheet.cell(at, huge[0])} is beyond ±{LARGEST_VALUE:g}. Correct it{_as_gaps(texts)}."
        )
    return at, column, problems


def _explain(sheet: Sheet, at: int, rows: Index) -> list[str]:
    """Why the cells in these rows of a column do not fit its schema, and the way out."""
    schema, cells = sheet.schema.columns[at], sheet.raw.columns[at].take(sheet.kept[rows])
    key, ways = ("dates", [*dates.ORDERS]) if schema.kind == "date" else ("decimal", [",", "."])
    is_open, problems = np.zeros(len(rows), bool), []
    for way in ways if getattr(schema, key) is None else ():
        settled: Any = {key: way}
        is_open |= ~read_cells(cells, replace(schema, **settled))[1]
    if is_open.any():
        choices = " or ".join(f"--{key} {way if key == 'dates' else repr(way)}" for way in ways)
        problems.append(
            f"{sheet.cell(at, rows[is_open][0])} can be read in two ways. Give {choices}, or set "
            "it for this column in a schema."
        )
    if count := int(np.count_nonzero(~is_open)):
        strays = cells.take(np.flatnonzero(~is_open)).words.texts
        fault = f"is not a {schema.kind}" + (f" when read {schema.dates}" if schema.dates else "")
        if schema.kind == "number" and Quantities(strays[:1]).under[schema.decimal][0]:
            fault = f"is in another unit than {schema.unit or 'the other cells'}"
        if count > 1:
            fault += f", and the same holds for {counted(count - 1, 'more cell')}"
        advice = 'Correct it; or set invalid = "missing" for the column in a schema'
        advice += _as_gaps(strays)
        if count == len(sheet.kept):
            advice = f"The column must hold {schema.kind}s"
        problems.append(f"{sheet.cell(at, rows[~is_open][0])} {fault}. {advice}.")
    return problems


def _as_gaps(texts: Any) -> str:
    """The advice to take these texts for missing values, if they are few."""
    is_few = len(texts) <= _MOST_STRAYS
    return f"; or give --na-values {shlex.quote(joined(texts.to_pylist()))}" if is_few else ""
