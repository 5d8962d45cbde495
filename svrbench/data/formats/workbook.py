"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from svrbench.data.formats.layout import (
    HEAD_ROWS,
    Grid,
    assemble,
    find_layout,
    is_blank,
    names_target,
    value_columns,
)
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, simplified
from svrbench.errors import InputError, listed, unknown


def read(title: str, content: bytes, options: Reading, verbatim: bool) -> Raw:
    """The table on the sheet that was named, or else on the first sheet that has one."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    name = _named(names, options.sheet) if options.sheet else _likeliest(book, options)
    is_excel = b"opendocument" not in content[:100]  # the library reads merged cells only there
    sheet = book.get_sheet_by_name(name, load_merged_cells=is_excel)
    layout = find_layout(title, _head(sheet), options)
    rows = sheet.to_python(skip_empty_area=False)[layout.start :]
    for (top, left), (bottom, _) in (is_excel and sheet.merged_cell_ranges) or []:
        merged = rows[top - layout.start : bottom + 1 - layout.start] if top >= layout.start else []
        for row in merged[1:]:  # a cell merged downwards holds for each row that it spans
            row[left : left + 1] = merged[0][left : left + 1]
    if not rows:
        raise InputError(f"{title} has a header, but no rows below it.")
    if len(names) > 1 and not options.sheet:
        others = listed(other for other in names if other != name)
        layout = replace(
            layout, notes=(f"sheet {name} (--sheet picks another: {others})", *layout.notes)
        )
    columns = [_column(cells) for cells in zip(*rows, strict=True)]
    return assemble(title, layout, columns, np.arange(len(rows)) + layout.start + 1, verbatim)


def _named(names: Sequence[str], wanted: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    known = numbered | {simplified(name): name for name in names}
    if simplified(wanted) not in known:
        raise unknown("sheet", wanted, names)
    return known[simplified(wanted)]


def _likeliest(book: CalamineWorkbook, options: Reading) -> str:
    merits = {}
    for name in book.sheet_names:
        head = _head(book.get_sheet_by_name(name, load_merged_cells=False))
        is_table = len(head) > 3 and bool(value_columns(head))
        merits[name] = is_table, any(names_target(row, options.target) for row in head), bool(head)
        if all(merits[name]):
            break
    return max(merits, key=merits.__getitem__)


def _head(sheet: Any) -> Grid:
    return [
        list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
    ]


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _column(cells: Sequence[Any]) -> Any:
    """Numbers stay numbers, so that no decimal mark is in doubt. Anything else becomes text."""
    numbers = [float(cell) if type(cell) in (int, float) else None for cell in cells]
    pairs = list(zip(numbers, cells, strict=True))
    others = {str(cell) for number, cell in pairs if number is None}
    if others <= {""} or (any(n is not None for n in numbers) and all(map(is_blank, others))):
        return pa.chunked_array([numbers], pa.float64())
    # Among text, 1.125 would look like a thousand and more. 1.1250 cannot.
    texts = [
        _text(c) if n is None else re.sub(r"(\.\d{3})$", r"\g<1>0", _text(c)) for n, c in pairs
    ]
    return pa.chunked_array([[text or None for text in texts]], pa.string())
