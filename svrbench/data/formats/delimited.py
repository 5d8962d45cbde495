"""Text whose cells are set apart by one character, or by runs of spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from svrbench.data.cells import Cells
from svrbench.data.raw import MOST_COLUMNS, RawTable, check_size
from svrbench.data.schema import Layout
from svrbench.errors import InputError
from svrbench.wording import counted

SPACES = " "
"""As a separator: any run of spaces and tabs."""

_HEAD_BYTES, _FEWEST_ROWS = 2**21, 10
_MOST_UNEVEN, _MOST_COMMENTS = 1_000, 5_000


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
    table, odd = _split(body, layout.separator, quoted, width, threads=True)
    if odd:  # only a single thread knows the rows' numbers
        table, odd = _split(body, layout.separator, quoted, width, threads=False)

    uneven = {
        first + row.number - 1: row.text.split(layout.separator)
        for row in odd
        if row.text.strip(f" \t{layout.separator}")
    }
    if table is None:
        raise InputError(*uneven_problem(title, uneven, width))
    check_size(title, len(table), width)
    numbers = np.delete(np.arange(len(table) + len(odd)), [row.number - 1 for row in odd]) + first
    columns = [*map(Cells, table.columns)]
    return RawTable(header, columns, numbers, uneven, has_quotes=quoted).without_blank_rows()


def uneven_problem(title: str, uneven: Mapping[int, Sequence[str]], width: int) -> list[str]:
    """A message, if there are rows that have another number of cells than the rest."""
    if not uneven:
        return []
    row = min(uneven)
    others = f", and {len(uneven):,} rows in all are uneven" if len(uneven) > 1 else ""
    return [
        f"Row {row} of {title} has {counted(len(uneven[row]), 'cell')}, where the others have "
        f"{width}{others}. Correct it, and put quotes around any cell with a separator in it; or "
        "list it in a schema's skip_rows."
    ]


def _split(body: Any, separator: str, quoted: bool, width: int, *, threads: bool) -> Any:
    """The rows that have `width` cells, or None if too many do not; and those that do not."""
    names, odd, uneven = [str(position) for position in range(width)], [], 0

    def set_aside(row: Any) -> str:
        nonlocal uneven
        odd.append(row)
        uneven += bool(row.text.strip(f" \t{separator}"))  # any number may be empty
        return "error" if uneven > _MOST_UNEVEN else "skip"

    try:
        table = arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(column_names=names, use_threads=threads, block_size=2**22),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        if uneven <= _MOST_UNEVEN:
            raise
        return None, odd
    return table, odd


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
