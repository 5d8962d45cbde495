"""Text with any common separator, or with runs of spaces: find which, and where the rows start."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from svrbench.data.cells.numbers import Style, are_quantities, read_plain
from svrbench.data.cells.text import matches
from svrbench.data.formats.layout import (
    HEAD_ROWS,
    assemble,
    find_layout,
    is_blank,
    is_value,
    labels_rows,
    names_target,
    value_columns,
)
from svrbench.data.formats.rows import SPACES, Body
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, check_size
from svrbench.errors import InputError

_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES}


@dataclass(frozen=True)
class _Head:
    """The first rows under one separator, and the offset in bytes at which each starts."""

    separator: str
    rows: list[list[str]]
    offsets: list[int]

    @cached_property
    def body(self) -> list[list[str]]:
        """Some rows that are surely below any title."""
        used = [row for row in self.rows if any(map(str.strip, row))]
        return used[len(used) // 2 :][-30:]

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        return max(Counter(map(len, self.body)).items(), key=lambda c: c[::-1], default=(0,))[0]


def read(title: str, content: Any, start: str, options: Reading, verbatim: bool) -> Raw:
    """The table in a buffer of UTF-8, whose `start` is given as text too."""
    declared = re.match(r'"?sep=(.)"?[\r\n]', start)
    given = options.separator or (declared and declared[1])
    if declared:  # Excel's own hint; its line stays, empty, so that rows keep their numbers
        start, content = start[declared.end() - 1 :], content[declared.end() - 1 :]
    lines = list(islice(io.StringIO(start, newline=""), 2 * HEAD_ROWS))
    if len(start.encode()) < len(content) and len(lines) > 1:
        lines.pop()  # it may be cut short
    if given and len(_NAMED.get(given, given).encode()) != 1:
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {given!r}.")
    if verbatim and not given and names_target(lines[:1], options.target):
        given = "tab"  # one column, whose cells may hold commas and spaces
    head = _head(lines, _NAMED.get(given, given)) if given else _likeliest(lines)
    layout = find_layout(title, head.rows, options)
    if head.width < 2 and not verbatim:  # new rows for a model may well have one feature
        raise InputError(f"{title} has only one column. If it should have more, give --separator.")
    check_size(title, 0, head.width)

    first_rows = [row for row in head.rows[layout.start :] if len(row) == head.width]
    if not any(cell.strip() for row in head.rows[layout.start :] for cell in row):
        raise InputError(f"{title} has a header, but no rows below it.")
    samples = [
        pa.chunked_array([[None if is_blank(c) else c for c in cells]], pa.string())
        for cells in zip(*first_rows, strict=True)
    ]
    style = Style.of(samples, options.decimal, may_be_continental=head.separator == ";")
    # Bare numbers can be parsed on the way in, unless they may be labels, such as 007.
    typed = [j for j, cells in enumerate(samples) if read_plain(cells, style) is not None]
    if style.mark is None:  # or unless a training table may yet show that 1.200 is a whole number
        typed = [j for j in typed if not matches(samples[j], r".*\..*").any()]
    below = content[head.offsets[layout.start] :]
    body = Body(title, below, head.separator, head.width, layout.start + 1, verbatim)
    columns, rows, notes = body.split(
        [] if verbatim or options.categorical or options.group else typed,
        "." if style.plain else ",",
    )
    # R quotes its row names, and gives their column no place in the header.
    is_short = layout.header is not None and len(layout.header) == head.width - 1
    if is_short and below[:3].to_pybytes() == b'"1"' and labels_rows(columns[0]):
        layout = replace(layout, header=["", *(layout.header or ())])
    if layout.header is not None:
        named = len(layout.header)
        spare = [cell for cells in columns[named:] for cell in cells.drop_null()[:100].to_pylist()]
        if any(str(cell).strip() for cell in [*layout.header[head.width :], *spare]):
            raise InputError(
                f"The header of {title} has {named} names, but its rows have {head.width} cells. "
                "Give each column one name, or say where the names are with --header."
            )
    raw = assemble(title, replace(layout, notes=(*layout.notes, *notes)), columns, rows, verbatim)
    return replace(raw, style=style, separator=head.separator if head.width > 1 else ",")


def _head(lines: list[str], separator: str) -> _Head:
    starts = np.cumsum([0, *(len(line.encode()) for line in lines)])
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, offsets = [], [0]
    with suppress(csv.Error):  # under the wrong separator, a quote may open an endless cell
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            offsets.append(int(starts[reader.line_num]))
    return _Head(separator, rows, offsets)


def _likeliest(lines: list[str]) -> _Head:
    """The separator that gives even rows with numbers in them.

    A comma or a space is also found inside cells, so the others come first.
    """

    def merit(head: _Head) -> tuple[bool, ...]:
        full = [row for row in head.body if len(row) == head.width]
        even = head.width > 1 and len(full) >= 0.8 * len(head.body)
        words = [cell for row in full for cell in row if not (is_value(cell) or is_blank(cell))]
        only_values = even and (
            not words or (head.separator != SPACES and are_quantities(pa.array(words)).all())
        )
        has_values = head.width > 1 and bool(value_columns(full))
        return (
            only_values,
            only_values and head.separator != ",",
            has_values and even,
            has_values,
            even,
        )

    return max((_head(lines, separator) for separator in "\t;|, "), key=merit)
