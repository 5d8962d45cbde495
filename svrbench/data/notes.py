"""Say what was decided in reading a table, for the user to check."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from svrbench.data.columns import Column
from svrbench.data.notation import parse
from svrbench.data.options import ReadOptions
from svrbench.data.read import ParsedTable
from svrbench.data.schema import ColumnSchema, Layout, simplified
from svrbench.data.table import Table
from svrbench.errors import itemised
from svrbench.wording import counted

_MOST_FEATURES = 100
_LONGEST_RUN = 20
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def layout_notes(parsed: ParsedTable) -> list[str]:
    """The file's encoding and separator, or its sheet."""
    layout = parsed.schema.layout
    if layout.separator:
        separator = _SEPARATORS.get(layout.separator, repr(layout.separator))
        return [f"text in {layout.encoding}, separated by {separator}"]
    if layout.encoding:
        return [f"{str(layout.format).upper()} in {layout.encoding}"]
    return itemised({"sheet": [layout.sheet] if layout.sheet else []})


def row_notes(parsed: ParsedTable) -> list[str]:
    """Where the header is, if not in the first row, and which rows were left out."""
    layout, notes = parsed.schema.layout, []
    header = layout.header if isinstance(layout.header, int) else 0
    if layout.header == "none":
        notes.append("no header, so the columns go by their place")
    notes += [f"header in row {header}"] * (header > 1)
    lacking = len(parsed.raw.rows) - len(parsed.kept)
    return [
        *notes,
        *skipped_rows(layout),
        *[f"left out {counted(lacking, 'row')} with no target"] * (lacking > 0),
    ]


def skipped_rows(layout: Layout) -> list[str]:
    """Which rows below the header were left out."""
    above = range(layout.header + 1 if isinstance(layout.header, int) else 1, layout.first_row or 0)
    span = [f"{above[0]} to {above[-1]}"] if len(above) > 2 else [*map(str, above)]
    among = [*map(str, layout.skip_rows or ())]
    return itemised(
        {"rows left out above the data": span, "rows left out as totals or notes": among}
    )


def column_notes(parsed: ParsedTable, options: ReadOptions, targets: Iterable[str]) -> list[str]:
    """The features, whatever changed their values or the target's, and the columns left out."""
    schemas = parsed.schema.columns
    # Other lines tell of these.
    keys = {*map(simplified, [*options.time, options.group or "", *targets])}
    used = [(schemas[at], column) for at, column in parsed.columns.items()]

    def left_out(*kinds: str, role: str = "ignore") -> list[str]:
        own = (c.name for c in schemas if c.name and c.role == role and c.kind in kinds)
        return [name for name in own if simplified(name) not in keys]

    lists = {
        "categories, one-hot encoded": [f"{c.name} ({len(c.labels)})" for _, c in used if c.labels],
        "dates, as days": [_noting(s, s.dates) for s, _ in used if s.kind == "date"],
        "with a decimal comma": [s.name for s, _ in used if s.decimal == ","],
        "per cent, divided by 100": [s.name for s, _ in used if s.unit == "%"],
        "units, taken off": [_noting(s, s.unit) for s, _ in used if s.unit not in ("", "%")],
        "K, M and B, multiplied out": [s.name for s, _ in used if s.multipliers],
        "read as 0": [_noting(s, ", ".join(map(repr, s.zero))) for s, _ in used if s.zero],
        f"missing values, set to {'the last one or ' * options.is_forecast}the median": gaps(
            parsed.with_role("feature")
        ),
        "left out as row labels": left_out("number", "category", "text", role="index"),
        "left out as identifiers or free text": left_out("text"),
        "left out as empty": left_out("empty"),
        "left out": left_out("number", "date", "category"),
    }
    features = parsed.schema.named("feature")
    is_array = parsed.schema.layout.format == "frame" and features == [
        *map(str, range(len(features)))
    ]
    return itemised(
        {"features": [] if is_array else _with_ranges(features)}, _MOST_FEATURES
    ) + itemised(lists)


def _with_ranges(names: list[str]) -> list[str]:
    """The names, with each long run of numbers, such as wavelengths, given by its ends."""
    shown = []
    for is_number, own in groupby(names, lambda name: parse(name).kind == "number"):
        run = list(own)
        is_long = is_number and len(run) > _LONGEST_RUN
        shown += [f"{run[0]} to {run[-1]} ({len(run):,} columns)"] if is_long else run
    return shown


def gaps(columns: Iterable[Column]) -> list[str]:
    """Each column that has missing numbers or dates, with their count and their marks."""
    found = []
    for column in columns:
        if column.kind != "category" and (count := np.count_nonzero(np.isnan(column.values))):
            marks = ", ".join(repr(mark) for mark in column.marks)
            found.append(f"{column.name} ({count:,}{marks and f', as {marks}'})")
    return found


def repeat_notes(table: Table) -> list[str]:
    """How a random split treats the rows that equal an earlier one."""
    copies, by_chance = table.repeats if table.keys is None else (0, 0)
    treatments = {
        "kept on the same side as the first, so that memorising cannot win": copies,
        "split like any other, since so few distinct values must recur": by_chance,
    }
    return [f"{counted(n, 'repeated row')}, {how}" for how, n in treatments.items() if n]


def _noting(column: ColumnSchema, detail: str | None) -> str:
    return f"{column.name} ({detail})" if detail else column.name
