"""Excel and OpenDocument workbooks."""

import io
import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import cache
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from svrbench.data.cells import Cells
from svrbench.data.raw import RawTable, check_size
from svrbench.data.schema import Layout
from svrbench.errors import InputError
from svrbench.unpacking import check_unpacked, check_zip

Rows = dict[int, dict[int, Any]]
"""The cells that are not empty: by their row's number, and then by their column's position."""

_MOST_EMPTY_CELLS = 5_000_000
# These parts hold no cells, and come to a few megabytes at most.
_READ_WHOLE, _MOST_MARKUP = ("styles.xml", "workbook.xml", ".rels", "manifest.xml"), 2**27


class Workbook:
    """A workbook, with the `names` of all its sheets, and those of the `visible` ones."""

    def __init__(self, title: str, content: bytes) -> None:
        self._title, self._content, self._is_sparse = title, content, False
        if is_zipfile(file := io.BytesIO(content)):
            check_zip(title, archive := ZipFile(file))
            for member in archive.infolist():
                if member.filename.endswith(_READ_WHOLE):
                    check_unpacked(f"{member.filename} in {title}", member.file_size, _MOST_MARKUP)
            self._is_sparse = any(_is_mostly_empty(archive, name) for name in archive.namelist())
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = self._book.sheets_metadata
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        self._rows = cache(self._load)

    def head(self, sheet: str, count: int) -> list[list[str]]:
        """The first rows of a sheet, as text."""
        rows = self._rows(sheet)
        last = min(max(rows, default=0), min(rows, default=0) + count)
        return [_texts(rows.get(number, {})) for number in range(1, last + 1)]

    def read(self, layout: Layout) -> RawTable:
        """The table on the layout's sheet."""
        rows = self._rows(str(layout.sheet))
        if not (numbers := sorted(n for n in rows if n >= (layout.first_row or 1))):
            raise InputError(f"{self._title} has a header, but no rows below it.")
        header = _texts(rows[layout.header]) if isinstance(layout.header, int) else None
        used = {at for number in numbers for at in rows[number]}
        check_size(self._title, len(numbers), len(used))
        found = {at: _cells([rows[number].get(at) for number in numbers]) for at in used}
        empty = _cells([None] * len(numbers))
        columns = [found.get(at, empty) for at in range(max(max(used) + 1, len(header or ())))]
        blank = np.setdiff1d(np.arange(numbers[0], numbers[-1]), numbers)[:100].tolist()
        return RawTable(self._title, header, columns, np.array(numbers), blank=blank)

    def _load(self, name: str) -> Rows:
        cells, merged = (self._load_sparse if self._is_sparse else self._load_dense)(name)
        rows: Rows = {}
        for number, at, cell in cells:
            if cell not in ("", None):
                rows.setdefault(number, {})[at] = cell
        for top, bottom, left in merged:  # a cell merged downwards holds for each of its rows
            for number in range(top + 1, bottom + 1) if left in rows.get(top, ()) else ():
                rows.get(number, {})[left] = rows[top][left]
        return rows

    def _load_dense(self, name: str) -> tuple[Iterable[Any], list[tuple[int, int, int]]]:
        is_excel = b"opendocument" not in self._content[:100]  # only there does it read merges
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=is_excel)
        lines = enumerate(sheet.to_python(skip_empty_area=False), start=1)
        cells = ((number, at, cell) for number, row in lines for at, cell in enumerate(row))
        ranges = sheet.merged_cell_ranges if is_excel else []
        return cells, [(top + 1, bottom + 1, left) for (top, left), (bottom, _) in ranges]

    def _load_sparse(self, name: str) -> tuple[Iterable[Any], list[tuple[int, int, int]]]:
        """openpyxl is ten times as slow as calamine, but keeps no room for the empty cells."""
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # of features that it does not keep
            sheet = load_workbook(io.BytesIO(self._content), data_only=True)[name]
        cells = [(c.row, c.column - 1, c.value) for c in getattr(sheet, "_cells", {}).values()]
        ranges = sheet.merged_cells.ranges if cells else []
        return cells, [(each.min_row, each.max_row, each.min_col - 1) for each in ranges]


def _is_mostly_empty(archive: ZipFile, member: str) -> bool:
    """Whether this is a sheet that spans far more cells than it can hold, as a stray cell does."""
    with archive.open(member) as file:
        corner = re.search(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
    if corner is None:
        return False
    columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
    return bool(columns * int(corner[2]) > _MOST_EMPTY_CELLS + archive.getinfo(member).file_size)


def _texts(row: dict[int, Any]) -> list[str]:
    return [_text(row.get(at, "")) for at in range(max(row, default=-1) + 1)]


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _numeral(cell: Any) -> str:
    """A number with no decimal mark, so that the mark of the text around it cannot change it."""
    if type(cell) is not float or not np.isfinite(cell):
        return _text(cell)
    sign, digits, exponent = Decimal(repr(cell)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _cells(values: Sequence[Any]) -> Cells:
    """A column of numbers or of durations keeps its type, and any other becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and (kinds <= {int, float} or kinds == {timedelta}):
        return Cells(pa.chunked_array([values], None if timedelta in kinds else pa.float64()))
    values = [v.total_seconds() if isinstance(v, timedelta) else v for v in values]

    def written(form: Any) -> Any:
        return pa.chunked_array([[None if v is None else form(v) for v in values]], pa.string())

    return Cells(written(_text), Cells(written(_numeral)) if kinds & {float, timedelta} else None)
