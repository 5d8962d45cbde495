"""Split the rows of delimited text into columns, refusing uneven ones."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from svrbench.data.cells.text import MISSING
from svrbench.data.formats.layout import is_value
from svrbench.data.raw import Raw
from svrbench.dual.arrays import Index
from svrbench.errors import InputError
from svrbench.wording import counted

SPACES = " "
"""As a separator: any run of spaces and tabs."""

_MOST_ODD_ROWS = 1_000


class _NotNumbersError(Exception):
    """A column that starts with bare numbers has something else further down."""


@dataclass(frozen=True)
class Body:
    """The bytes below the header. They start at row `first_row` of the file called `title`."""

    title: str
    content: Any
    separator: str
    width: int
    first_row: int
    verbatim: bool

    def split(self, numeric: Sequence[int], mark: str) -> tuple[list[Any], Index, list[str]]:
        """The columns, each row's number in the file, and notes.

        The columns `numeric` are parsed with the decimal `mark`, if all their cells allow it.
        """
        split = self._split_on_spaces if self.separator == SPACES else self._split_on_character
        if numeric:
            with suppress(_NotNumbersError):
                return split(numeric, mark)
        return split([], ".")

    def _split_on_character(
        self, numeric: Sequence[int], mark: str
    ) -> tuple[list[Any], Index, list[str]]:
        content, padded = self.content, f'{self.separator} "'.encode()
        if padded in content[:100_000].to_pybytes():  # Arrow sees a quote only at a cell's start
            cell = b'(?m)(^|%s) *("(?:[^"]++|"")*+")' % re.escape(padded[:1])
            content = pa.py_buffer(re.sub(cell, rb"\1\2", content.to_pybytes()))
        conversion = csv.ConvertOptions(
            column_types={
                str(j): pa.float64() if j in numeric else pa.string() for j in range(self.width)
            },
            null_values=[""] if self.verbatim else [*MISSING, "NA", "N/A"],
            strings_can_be_null=True,
            decimal_point=mark,
            check_utf8=False,
        )
        table, odd = self._parse(content, conversion, threads=True)
        if odd:  # only a single thread knows the rows' numbers
            table, odd = self._parse(content, conversion, threads=False)
        positions = np.delete(np.arange(len(table) + len(odd)), [row.number - 1 for row in odd])
        notes = []
        for row in filter(self._has_content, odd):
            number = self.first_row + row.number - 1
            below = table.slice(positions.searchsorted(row.number - 1))
            is_last = below.columns[0].null_count == below.columns[-1].null_count == len(below)
            if not (is_last and row.actual_columns == 1 and not is_value(row.text)):
                raise self._ragged(number, row.actual_columns)
            notes.append(f"row {number} is a footnote, not data")
        self._check_quotes(table.columns[-1], positions + self.first_row)
        return table.columns, positions + self.first_row, notes[:1]

    def _parse(self, content: Any, conversion: Any, *, threads: bool) -> tuple[Any, list[Any]]:
        """The rows of the usual width, as text; and the others."""
        names, odd, quoted = [str(j) for j in range(self.width)], [], _has_quotes(content)

        def set_aside(row: Any) -> str:
            odd.append(row)
            is_hopeless = len(odd) > _MOST_ODD_ROWS and self._has_content(row)
            return "error" if is_hopeless else "skip"

        try:
            table = csv.read_csv(
                content,
                csv.ReadOptions(column_names=names, use_threads=threads, block_size=2**22),
                csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if quoted else False,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                conversion,
            )
        except pa.ArrowInvalid as error:
            if "conversion error" in str(error):
                raise _NotNumbersError from error
            if not odd:
                raise
            if threads:
                return None, odd
            first = next(filter(self._has_content, odd), odd[0])
            raise self._ragged(self.first_row + first.number - 1, first.actual_columns) from None
        return table, odd

    def _has_content(self, row: Any) -> bool:
        return bool(row.text.strip(f" \t{self.separator}"))

    def _check_quotes(self, last: Any, rows: Index) -> None:
        """A quote left open in the last column swallows the rows below, and makes none uneven."""
        if last.type == pa.string() and pc.any(pc.match_substring(last, "\n")).as_py():
            mark = re.escape(self.separator)
            whole_row = rf"\n(?:[^\n{mark}]*{mark}[^ \n]){{{min(self.width - 1, 5)}}}"
            if (found := pc.index(pc.match_substring_regex(last, whole_row), True).as_py()) >= 0:
                raise InputError(
                    f"Row {rows[found]} of {self.title} opens a quote, which takes in the rows "
                    "below. Close it or remove it."
                )

    def _split_on_spaces(
        self, numeric: Sequence[int], mark: str
    ) -> tuple[list[Any], Index, list[str]]:
        """Arrow cannot split on runs of spaces, so pandas does."""
        try:
            with warnings.catch_warnings(action="ignore"):  # of a long row, which is found below
                frame = pd.read_csv(
                    pa.BufferReader(self.content),
                    dtype={j: float if j in numeric else str for j in range(self.width + 1)},
                    decimal=mark,
                    sep=r"\s+",
                    header=None,
                    names=range(self.width + 1),
                    index_col=False,
                    keep_default_na=False,
                    na_values=[""],
                    skip_blank_lines=False,
                    low_memory=False,
                )
        except pd.errors.ParserError as error:
            if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise self._ragged(self.first_row + int(long[1]) - 1, int(long[2])) from None
            raise
        except ValueError as error:
            raise _NotNumbersError from error
        # No cell can be empty here, so the spare column and the gaps show the uneven rows.
        cells = frame.notna().sum(axis=1).to_numpy()
        if (uneven := (cells != self.width) & (cells > 0)).any():
            raise self._ragged(self.first_row + int(uneven.argmax()), cells[uneven][0])
        raw = Raw.of_frame(self.title, frame.iloc[:, :-1])
        return list(raw.columns), raw.rows - 1 + self.first_row, []

    def _ragged(self, row: int, cells: int) -> InputError:
        return InputError(
            f"Row {row} of {self.title} has {counted(int(cells), 'cell')}, where the others "
            f"have {self.width}. Correct it, and put quotes around any cell with a separator in it."
        )


def _has_quotes(content: Any) -> bool:
    """Without any, no cell can span lines, and Arrow can take a faster way."""
    strips = (content[start : start + 2**18] for start in range(0, len(content), 2**18))
    return any(b'"' in strip.to_pybytes() for strip in strips)
