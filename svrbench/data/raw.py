"""A table as its source gave it: named columns whose meaning is not yet decided."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.data.cells.numbers import Style
from svrbench.dual.arrays import Index
from svrbench.errors import InputError, unknown

MOST_COLUMNS = 20_000
MOST_CELLS = 500_000_000


@dataclass(frozen=True, eq=False)
class Raw:
    """Arrow columns of text, numbers or dates.

    Attributes
    ----------
    title
        What messages call the table.
    rows
        Each row's number as its owner sees it: in a file, the line or the sheet's row.
    notes
        What was decided in reading it, for the user to check.
    target
        The target, if the format defines it.
    has_header
        False if its columns are only numbered, from 1.
    is_sparse
        Whether a column that is not there is all zeros.
    is_in_time_order
        Whether its rows are known to be, the earliest first.
    style
        How it writes numbers, if that had to be decided in order to read it.
    separator
        What stands between its cells, if it is delimited text.
    """

    title: str
    names: Sequence[str]
    columns: Sequence[Any]
    rows: Index
    notes: tuple[str, ...] = ()
    target: str | None = None
    has_header: bool = True
    is_sparse: bool = False
    is_in_time_order: bool = False
    style: Style | None = None
    separator: str | None = None

    @classmethod
    def of_frame(cls, title: str, frame: pd.DataFrame) -> Self:
        """A DataFrame's columns, under its own labels."""
        check_size(title, *frame.shape)
        names = [str(name).strip() for name in frame.columns]
        columns = [_arrow(column) for _, column in frame.items()]
        return cls(title, names, columns, np.arange(1, len(frame) + 1))

    def take(self, positions: Index) -> Self:
        """Some of the rows."""
        columns = [column.take(positions) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[positions])

    def noting(self, note: str) -> Self:
        """The same table, with one more note."""
        return replace(self, notes=(*self.notes, note))

    def with_zeros(self, names: Sequence[str]) -> Self:
        """If it is sparse, the same table with each of `names` as a column."""
        absent = sorted(set(names) - set(self.names)) if self.is_sparse else []
        zeros = [pa.chunked_array([np.zeros(len(self.rows))])] * len(absent) if absent else []
        return replace(self, names=[*self.names, *absent], columns=[*self.columns, *zeros])

    def has(self, name: str) -> bool:
        """Whether some column goes by this name."""
        return name in self.names or simplified(name) in map(simplified, self.names)

    def position(self, name: str) -> int:
        """Where a column is. Case and spacing matter only where nothing else tells names apart."""
        spellings: list[Callable[[str], str]] = [str.strip, simplified]
        for spelling in spellings:
            wanted = spelling(name)
            found = [i for i, other in enumerate(self.names) if spelling(other) == wanted]
            if len(found) > 1:
                raise InputError(
                    f"{self.title} has {len(found)} columns called {name!r}. Rename one."
                )
            if found:
                return found[0]
        raise unknown(f"column of {self.title}", name, self.names)


def simplified(name: str) -> str:
    """A name without its case, and with one space for any run of spaces or underscores."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def check_size(title: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large to sweep."""
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{title} comes to {rows:,} rows by {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells: use a part of it."
        )


def _arrow(column: "pd.Series[Any]") -> Any:
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # such as numbers mixed with words
        values = pa.array(column.astype("string"), from_pandas=True)
    if isinstance(column.dtype, pd.PeriodDtype):
        values = pa.array(column.dt.start_time, from_pandas=True)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
