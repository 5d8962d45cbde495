"""Text whose cells are set apart by one character, or by runs of spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from svrbench.data.cells import Cells
from svrbench.data.raw import MOST_COLUMNS, RawTable, check_size
from svrbench.data.schema import Layout
from svrbench.errors import InputError

SPACES = " "
"""As a separator: any run of spaces and tabs."""

_HEAD_BYTES, _LONGEST_ROW, _FEWEST_ROWS = 2**21, 2**22, 10
_MOST_UNEVEN, _MOST_COMMENTS = 100_000, 5_000


def head(text: bytes, separator: str, quoted: bool, rows: int) -> tuple[list[list[str]], list[int]]:
    """The first `rows` rows of UTF-8 text that are not comments, with any comments among them.

    It returns the cells of each row, and the offset in bytes at which each starts.
    """
    start = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    cells: list[list[str]] = []
    offsets, end = [0], 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in start:
            end += len(line.encode())
            is_spaced = separator == SPACES
            yield line.replace("\t", " ").strip().lstrip("# ") if is_spaced else line

    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    with suppress(csv.Error):  # under the wrong separator, a quote may open an endless cell
        for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True, quoting=quoting):
            if not text.startswith(b"#", offsets[-1]) or len(cells) > _MOST_COMMENTS:
                rows -= 1
            cells.append(row)
            offsets.append(end)
            if rows <= 0 or (end > _HEAD_BYTES and len(cells) > _FEWEST_ROWS):
                break
    return cells, offsets


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells among the rows that are not empty."""
    widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def read(title: str, text: bytes, layout: Layout) -> RawTable:
    """The table in UTF-8 text. Every cell stays text."""
    assert layout.separator
    assert layout.first_row
    quoted, first = layout.quoted is not False, layout.first_row
    rows, offsets = head(text, layout.separator, quoted, first + 200)
    if not (width := usual_width(rows[first - 1 :])):
        raise InputError(f"{title} has a header, but no rows below it.")
    if width > MOST_COLUMNS:
        check_size(title, len(text[offsets[first - 1] :].splitlines()), width)
    header = rows[layout.header - 1] if isinstance(layout.header, int) else None
    header = ["", *header] if header and layout.row_names else header

    body, quoted = pa.py_buffer(text)[offsets[first - 1] :], quoted and b'"' in text
    if layout.separator == SPACES:
        body = _single_spaced(body, quoted)
    elif quoted and f'{layout.separator} "'.encode() in text:
        # Arrow sees a quote only at the very start of a cell.
        cell = b'(?m)(^|%s) *+("(?:[^"]++|"")*+")' % re.escape(layout.separator.encode())
        body = pa.py_buffer(re.sub(cell, rb"\1\2", body.to_pybytes()))
    table, odd = _split(body, layout.separator, quoted, width)
    check_size(title, len(table), width)

    numbers = np.delete(np.arange(len(table) + len(odd)), [*odd]) + first
    uneven = {first + at: cells for at, cells in odd.items() if any(cells)}
    blank = {first + at for at in odd} - uneven.keys()
    if all(column.null_count for column in table.columns):
        is_blank = np.all([column.is_null() for column in table.columns], axis=0)
        blank |= {*numbers[is_blank].tolist()}
    raw = RawTable(title, header, [*map(Cells, table.columns)], numbers, uneven)
    raw = raw.without(blank) if blank else raw
    last = max([*raw.rows[-1:], *uneven], default=0)
    return replace(raw, blank=sorted(row for row in blank if row < last))


def _split(body: Any, separator: str, quoted: bool, width: int) -> tuple[Any, dict[int, list[str]]]:
    """The rows that have `width` cells; and the cells of each other row, by its place from 0."""
    names, odd = [str(position) for position in range(width)], {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = [cell.strip() for cell in row.text.split(separator)]
        return "skip" if len(odd) < _MOST_UNEVEN else "error"

    def split(handler: Any, **speed: Any) -> Any:
        return arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(column_names=names, **speed),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    try:
        return split(None), odd
    except pa.ArrowInvalid:  # some row is uneven, or very long. Only one thread knows its number.
        return split(set_aside, use_threads=False, block_size=_LONGEST_ROW), odd


def _single_spaced(body: Any, quoted: bool) -> Any:
    """The text with one space between cells, and none at a line's ends. Arrow needs it so."""
    codes = np.frombuffer(body, np.uint8)
    is_gap = (codes == ord(" ")) | (codes == ord("\t"))
    if quoted:
        is_gap &= ~np.logical_xor.accumulate(codes == ord('"'))
    is_break = (codes == ord("\n")) | (codes == ord("\r"))
    kept = ~(is_gap & np.append((is_gap | is_break)[1:], True))  # of a run, its last space
    codes, is_gap, is_break = np.where(is_gap, ord(" "), codes)[kept], is_gap[kept], is_break[kept]
    return pa.py_buffer(codes[~(is_gap & np.append(True, is_break[:-1]))])
