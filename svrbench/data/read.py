"""Read a table by its schema. Nothing here guesses: a cell that does not fit is an error."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from svrbench.data.cells import Cells, Mask
from svrbench.data.columns import Column, read_cells
from svrbench.data.formats.delimited import uneven_problem
from svrbench.data.notation import dates, numbers
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Schema
from svrbench.data.source import TableSource
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import LARGEST_VALUE, Index
from svrbench.errors import InputError
from svrbench.wording import counted, joined

_MOST_PROBLEMS, _MOST_STRAYS = 30, 5


@dataclass(frozen=True, eq=False)
class Sheet:
    """The columns that were read from a table, with all that is wrong with them.

    Attributes
    ----------
    kept
        The positions in `raw` of the rows that were read: with a target, those that have one.
    columns
        By their position in the schema.
    """

    title: str
    schema: Schema
    raw: RawTable
    kept: Index
    columns: dict[int, Column]
    problems: tuple[str, ...]

    def with_role(self, role: str) -> list[Column]:
        """The columns that have this role in the schema."""
        return [c for at, c in self.columns.items() if self.schema.columns[at].role == role]

    def column(self, name: str) -> Column:
        """The column of this name."""
        return self.columns[self.schema.names.position(name, self.title)]

    def cell(self, position: int, row: int) -> str:
        """Names the cell in the column at `position` and the kept `row`, for a message."""
        return _cell(self.raw, position, self.schema.columns[position], self.kept[row])


def read(source: TableSource, schema: Schema, also: Iterable[int] = ()) -> Sheet:
    """Read the target, the features, and the columns at the positions `also`.

    Raises
    ------
    InputError
        With every problem that the table has, in one message.
    """
    sheet = examine(source, schema, also)
    refuse(source.title, sheet.problems)
    return sheet


def examine(source: TableSource, schema: Schema, also: Iterable[int] = ()) -> Sheet:
    """As `read`, but any problems are returned with the columns."""
    raw = source.cells(schema.layout)
    problems = [*schema.doubts]
    if raw.uneven:
        problems.append(uneven_problem(source.title, raw.uneven, len(raw.columns)))
    if absent := len(schema.columns) - len(raw.columns):  # a sparse file leaves out its zeros
        zeros = Cells(pa.chunked_array([np.zeros(len(raw.rows))]))
        raw = replace(raw, columns=[*raw.columns, *[zeros] * absent])
    roles = [column.role for column in schema.columns]
    kept = np.arange(len(raw.rows))

    def read_one(position: int) -> tuple[Column, list[str]]:
        return _read_column(raw, position, schema.columns[position], kept)

    if "target" in roles:
        target, invalid = _attempt(
            raw, roles.index("target"), schema.columns[roles.index("target")]
        )
        kept = np.flatnonzero(~np.isnan(target.values) | (False if invalid is None else invalid))
    wanted = sorted(
        {at for at, role in enumerate(roles) if role in ("target", "feature")} | {*also}
    )
    results = in_threads(read_one, wanted, len(kept))
    problems += [f"In {source.title}, {problem}" for _, found in results for problem in found]
    columns = {at: column for at, (column, _) in zip(wanted, results, strict=True)}
    return Sheet(source.title, schema, raw, kept, columns, tuple(problems))


def refuse(title: str, problems: Sequence[str]) -> None:
    """Raise one error for all of a table's problems, if it has any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        lines = [problem.removeprefix(f"In {title}, ") for problem in problems[:_MOST_PROBLEMS]]
        lines += [f"and {len(problems) - len(lines):,} more"] * (len(problems) > len(lines))
        raise InputError("\n- ".join([f"{title} has {len(problems):,} problems:", *lines]))


def _attempt(raw: RawTable, position: int, schema: ColumnSchema) -> tuple[Column, Mask | None]:
    try:
        return read_cells(raw.columns[position], schema)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"Column {schema.name!r} holds {raw.columns[position].array.type}, and not numbers, "
            "dates or text. Convert it, or leave it out with --drop."
        ) from error


def _read_column(
    raw: RawTable, position: int, schema: ColumnSchema, kept: Index
) -> tuple[Column, list[str]]:
    """The `kept` rows of one column, and its problems."""
    column, invalid = _attempt(raw, position, schema)
    if len(kept) < len(raw.rows):
        column = column.take(kept)
        if column.labels:  # some may have been only in the other rows
            used = set(np.unique(column.values).tolist())
            column = column.relabelled(
                n if i in used else None for i, n in enumerate(column.labels)
            )
    problems = []
    if invalid is not None:
        problems = _explain(raw, position, schema, kept[invalid[kept]])
    values = column.values
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > LARGEST_VALUE:
        cell = _cell(raw, position, schema, kept[(np.abs(values) > LARGEST_VALUE).argmax()])
        problems.append(
            f"{cell} is beyond ±{LARGEST_VALUE:g}. Correct it, or give it to --na-values."
        )
    return column, problems


def _explain(raw: RawTable, position: int, schema: ColumnSchema, rows: Index) -> list[str]:
    """Why the cells of `rows` do not fit the schema, and the way out."""
    cells, problems = raw.columns[position].take(rows), []
    if schema.kind == "date":
        options = [{"dates": order} for order in dates.ORDERS if schema.dates is None]
        advice = "Give --dates day-first, month-first or year-first"
    else:
        options = [{"decimal": mark} for mark in ".," if schema.decimal is None]
        advice = "Give --decimal ',' or '.'"
    is_open = np.zeros(len(rows), bool)
    for option in options:
        is_open |= ~np.isnan(read_cells(cells, replace(schema, **option))[0].values)  # type: ignore[arg-type]
    if is_open.any():
        problems.append(
            f"{_cell(raw, position, schema, rows[is_open][0])} can be read in two ways. {advice}, "
            "or set it for this column in a schema."
        )
    if not is_open.all():
        strays = cells.take(np.flatnonzero(~is_open))
        cell = _cell(raw, position, schema, rows[~is_open][0])
        problems.append(f"{cell} {_stray_problem(strays, schema, len(raw.rows))}")
    return problems


def _stray_problem(strays: Cells, schema: ColumnSchema, rows: int) -> str:
    texts, count = strays.words.texts, len(strays.array)
    first = numbers.Quantities.of(texts[:1])
    if is_quantity := schema.kind == "number" and first.fit(schema.decimal)[0]:
        fault = f"is in another unit than {schema.unit or 'the other cells'}"
    else:
        order = f" when read {schema.dates}, which --dates can change" if schema.dates else ""
        fault = f"is not a {schema.kind}{order}"
    if count == rows and is_quantity:
        return f"{fault}. Convert the column to one unit."
    if count == rows:
        return f"{fault}. The column must hold {schema.kind}s."
    fault += f", and the same holds for {counted(count - 1, 'more cell')}" * (count > 1)
    ways = ["Correct it"]
    if len(texts) <= _MOST_STRAYS and all(len(text) < 60 for text in texts.to_pylist()):
        ways.append(f"give --na-values {shlex.quote(joined(texts.to_pylist()))}")
    ways.append('set invalid = "missing" for the column in a schema')
    return f"{fault}. {'; or '.join(ways)}."


def _cell(raw: RawTable, position: int, schema: ColumnSchema, row: int) -> str:
    cell = raw.columns[position].array[row].as_py()
    shown = "an empty cell" if cell is None else repr(cell[:40] if isinstance(cell, str) else cell)
    return f"{shown} in row {raw.rows[row]} of column {schema.name!r}"
