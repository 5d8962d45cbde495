"""Excel and OpenDocument workbooks."""

import io
import re
import warnings
from collections.abc import Sequence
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

Rows = dict[int, list[Any]]
"""The rows that are not empty, by their number. An empty cell is "", or lies beyond the list."""

_MOST_EMPTY_CELLS = 5_000_000
# These parts hold no cells, and come to a few megabytes at most.
_READ_WHOLE, _MOST_MARKUP = ("styles.xml", "workbook.xml", ".rels", "manifest.xml"), 2**27


class Workbook:
    """A workbook, with the `names` of all its sheets, and those of the `visible` ones."""

    def __init__(self, title: str, content: bytes) -> None:
        self._title, self._content, self._is_sparse = title, content, False
        if is_zipfile(file := io.BytesIO(content)):
            archive = ZipFile(file)
            check_zip(title, archive)
            for member in archive.infolist():
                if member.filename.endswith(_READ_WHOLE):
                    check_unpacked(f"{member.filename} in {title}", member.file_size, _MOST_MARKUP)
            self._is_sparse = any(_is_mostly_empty(archive, name) for name in archive.namelist())
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = self._book.sheets_metadata
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        self._rows = cache(self._load)

    def head(self, sheet: str, rows: int) -> list[list[str]]:
        """The first rows of a sheet, as text."""
        found = self._rows(sheet)
        last = min(max(found, default=0), min(found, default=0) + rows)
        return [[*map(_text, found.get(number, ()))] for number in range(1, last + 1)]

    def read(self, layout: Layout) -> RawTable:
        """The table on the layout's sheet."""
        assert layout.first_row
        found = self._rows(str(layout.sheet))
        numbers = sorted(number for number in found if number >= layout.first_row)
        if not numbers:
            raise InputError(f"{self._title} has a header, but no rows below it.")
        header = [*map(_text, found[layout.header])] if isinstance(layout.header, int) else None
        rows = [found[number] for number in numbers]
        width = max(map(len, [*rows, header or ()]))
        used = {at for row in rows for at, cell in enumerate(row) if cell != ""}
        check_size(self._title, len(rows), len(used))
        empty = Cells(pa.chunked_array([pa.nulls(len(rows), pa.string())]))
        columns = [
            _cells([row[at] if at < len(row) else "" for row in rows]) if at in used else empty
            for at in range(width)
        ]
        blank = np.setdiff1d(np.arange(numbers[0], numbers[-1]), numbers)[:100].tolist()
        return RawTable(header, columns, np.array(numbers), blank=blank)

    def _load(self, name: str) -> Rows:
        rows, merged = (self._load_sparse if self._is_sparse else self._load_dense)(name)
        for top, bottom, left in merged:  # a cell merged downwards holds for each of its rows
            for number in range(top + 1, min(bottom, max(rows, default=0)) + 1):
                if number in rows and left < len(rows.get(top, ())):
                    _put(rows, number, left, rows[top][left])
        return rows

    def _load_dense(self, name: str) -> tuple[Rows, list[tuple[int, int, int]]]:
        is_excel = b"opendocument" not in self._content[:100]  # only there does it read merges
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=is_excel)
        lines = enumerate(sheet.to_python(skip_empty_area=False), start=1)
        ranges = sheet.merged_cell_ranges if is_excel else []
        merged = [(top + 1, bottom + 1, left) for (top, left), (bottom, _) in ranges]
        return {number: row for number, row in lines if row.count("") < len(row)}, merged

    def _load_sparse(self, name: str) -> tuple[Rows, list[tuple[int, int, int]]]:
        """openpyxl is ten times as slow as calamine, but keeps no room for the empty cells."""
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # of features that it does not keep
            sheet = load_workbook(io.BytesIO(self._content), data_only=True)[name]
        rows: Rows = {}
        for (number, column), cell in getattr(sheet, "_cells", {}).items():
            if cell.value is not None:
                _put(rows, number, column - 1, cell.value)
        ranges = sheet.merged_cells.ranges if rows else []
        return rows, [(each.min_row, each.max_row, each.min_col - 1) for each in ranges]


def _is_mostly_empty(archive: ZipFile, member: str) -> bool:
    """Whether this is a sheet that spans far more cells than it can hold, as a stray cell does."""
    with archive.open(member) as file:
        corner = re.search(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
    if corner is None:
        return False
    columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
    return bool(columns * int(corner[2]) > _MOST_EMPTY_CELLS + archive.getinfo(member).file_size)


def _put(rows: Rows, number: int, position: int, value: Any) -> None:
    row = rows.setdefault(number, [])
    row += [""] * (position + 1 - len(row))
    row[position] = value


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
    values = [None if value == "" else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float} or kinds == {timedelta}:
        return Cells(pa.chunked_array([values], None if timedelta in kinds else pa.float64()))
    values = [v.total_seconds() if isinstance(v, timedelta) else v for v in values]

    def written(form: Any) -> Any:
        return pa.chunked_array([[None if v is None else form(v) for v in values]], pa.string())

    return Cells(written(_text), Cells(written(_numeral)) if kinds & {float, timedelta} else None)
