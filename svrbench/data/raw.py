"""A table as its source gave it: columns of cells whose meaning is not yet decided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from svrbench.arrays import Index
from svrbench.data.cells import Cells
from svrbench.errors import InputError

MOST_COLUMNS = 20_000
MOST_CELLS = 500_000_000


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells below a table's header.

    Attributes
    ----------
    title
        What messages call it.
    header
        The header's cells, or None without one.
    rows
        Each row's number, as a spreadsheet would show it.
    uneven
        By row number, the cells of each row that has too few or too many for `columns`.
    blank
        The numbers of the empty rows that stood between the others.
    target
        The name of the target, if the format defines one.
    is_numbered
        Whether the header only counts the columns, as an array's does.
    is_sparse
        Whether a column that is not there is all zeros.
    index_name
        What a DataFrame calls its index of dates, which is the last column.
    """

    title: str
    header: Sequence[str] | None
    columns: Sequence[Cells]
    rows: Index
    uneven: Mapping[int, list[str]] = field(default_factory=dict)
    blank: Sequence[int] = ()
    target: str | None = None
    is_numbered: bool = False
    is_sparse: bool = False
    index_name: str | None = None

    def without(self, skipped: Collection[int]) -> Self:
        """The table less the rows with these numbers."""
        kept = np.flatnonzero(~np.isin(self.rows, list(skipped)))
        uneven = {row: cells for row, cells in self.uneven.items() if row not in skipped}
        if len(kept) == len(self.rows):
            return replace(self, uneven=uneven)
        columns = [cells.take(kept) for cells in self.columns]
        return replace(self, columns=columns, rows=self.rows[kept], uneven=uneven)

    def texts(self, position: int) -> list[str]:
        """One row's cells as text."""
        cells = (column.array[position].as_py() for column in self.columns)
        return ["" if cell is None else str(cell).strip() for cell in cells]


def check_size(title: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large to sweep."""
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{title} comes to {rows:,} rows by {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells: use a part of it."
        )
