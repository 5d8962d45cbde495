"""Decide which row is a table's header, and where its data starts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from svrbench.data.cells import matches
from svrbench.data.formats.delimited import SPACES, usual_width
from svrbench.data.notation import dates, numbers
from svrbench.data.schema import USUAL_MISSING, Layout, simplified
from svrbench.errors import InputError

HEAD_ROWS = 200
"""How many rows decide the layout."""

Row = Sequence[str]
_MOST_COLUMNS = 100  # of a wider table, the first ones show enough
_FAR = 3  # times a column's range


@dataclass(frozen=True, eq=False)
class Head:
    """A table's first rows, with the names that are `known` to be in its header, if it has one.

    Attributes
    ----------
    separator, comments
        For text: what split the rows, and the positions of those that start with #.
    missing
        The user's own marks of a missing value, in lower case.
    """

    rows: Sequence[Row]
    known: Sequence[str]
    separator: str | None = None
    comments: Collection[int] = ()
    missing: Collection[str] = ()

    @cached_property
    def body(self) -> list[Row]:
        """Some rows that are surely below any title."""
        used = [at for at, row in enumerate(self.rows) if _filled(row)]
        used = [at for at in used if at not in self.comments] or used
        return [self.rows[at] for at in used[len(used) // 2 :][-30:]]

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        return usual_width(self.body)

    @cached_property
    def value_columns(self) -> list[int]:
        """The positions of the columns that hold mostly numbers or dates."""
        columns = range(min(max(map(len, self.body), default=0), _MOST_COLUMNS))
        cells = ([row[at] for row in self.body if at < len(row)] for at in columns)
        return [at for at, own in enumerate(cells) if self.values(own) >= max(self.words(own), 1)]

    def values(self, cells: Row) -> int:
        """How many of the cells are numbers or dates."""
        return sum(cell in self._values for cell in cells[:_MOST_COLUMNS])

    def words(self, cells: Row) -> int:
        """How many of the cells are neither values nor missing."""
        others = (
            cell.strip().lower() for cell in cells[:_MOST_COLUMNS] if cell not in self._values
        )
        return sum(cell not in USUAL_MISSING and cell not in self.missing for cell in others)

    def over_values(self, row: Row) -> list[str]:
        """The row's cells that stand in the columns of values."""
        return [row[at] for at in self.value_columns if at < len(row)]

    def has_known_names(self, row: Row) -> bool:
        """Whether the row has a known name that is a word, or most of those that are numbers."""
        words, numerals = self._known
        found = {simplified(cell) for cell in row}
        if len(numerals) == 1 and int(float(min(numerals))) <= len(row):
            numerals = set()  # it may be a column's number, in a table with no header
        return bool(found & words) or 2 * len(found & numerals) > len(numerals)

    @cached_property
    def _known(self) -> tuple[set[str], set[str]]:
        names = {*map(simplified, self.known)}
        numerals = {name for name in names if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", name)}
        return names - numerals, numerals

    @cached_property
    def _values(self) -> set[str]:
        cells = list({cell for row in self.rows for cell in row[:_MOST_COLUMNS]})
        return {cell for cell, is_value in zip(cells, are_values(cells), strict=True) if is_value}


def are_values(cells: Row) -> Sequence[bool]:
    """Whether each cell is a number, with or without a unit, or a date."""
    texts = pa.array([cell.strip().removeprefix("'") for cell in cells], pa.string())
    return list(numbers.Quantities.of(texts).fit(None) | matches(texts, dates.PATTERN))


def sniff_header(title: str, head: Head, given: Layout, layout: Layout) -> Layout:
    """`layout` with its header and first row, unless those are `given`."""
    used = [at for at, row in enumerate(head.rows) if _filled(row)]
    if not used:
        raise InputError(f"{title} is empty.")
    # A title or a note has fewer cells than the table's own rows.
    fullest = max(map(_filled, head.body))
    wide = [at for at in used if _filled(head.rows[at]) >= min(fullest // 2 + 1, fullest - 1)]
    start = next((at for at in wide if _is_data(head, at)), used[-1] if head.value_columns else -1)

    header: int | None = None
    if isinstance(given.header, int):
        if (header := given.header - 1) not in used:
            raise InputError(f"Row {given.header} of {title} is no header. Give another --header.")
    elif given.header is None:
        header = _header(head, [at for at in wide if at <= start or start < 0], start)

    if header is None:
        first = start if start >= 0 else (wide or used)[0]
        while first > used[0] and _is_sparse_data(head, first - 1):
            first -= 1
        return replace(layout, header="none", first_row=given.first_row or first + 1)
    first = header + 1
    while first < len(head.rows) - 1 and _describes_columns(head, head.rows[first]):
        first += 1
    return replace(layout, header=header + 1, first_row=given.first_row or first + 1)


def _header(head: Head, candidates: Sequence[int], start: int) -> int | None:
    """Of the rows down to the first that looks like data, `start`, the one with the names."""

    def fits(at: int) -> bool:
        return head.separator is None or len(head.rows[at]) == head.width

    def merit(at: int) -> tuple[bool, int]:
        return fits(at), _filled(head.rows[at])

    def is_prose(at: int) -> bool:
        """Text that is split only by chance. A header in a comment stands right above the data."""
        if at in head.comments:
            return not fits(at) or (head.separator == SPACES and at != start - 1)
        return head.separator == SPACES and not 0 <= head.width - len(head.rows[at]) <= 1

    plausible = [at for at in candidates if not is_prose(at)]
    if named := [at for at in plausible if head.has_known_names(head.rows[at])]:
        return max(named, key=lambda at: (at != start, merit(at)))
    if start < 0:  # nothing but words, so the first row is as good as any
        return max(plausible, key=merit, default=None)
    above = [at for at in plausible if head.words(head.over_values(head.rows[at])) and at < start]
    # Of equals, the first of the last run of rows. A title often has an empty row below it.
    gaps = np.cumsum([not _filled(row) for row in head.rows])
    best = max(above, key=lambda at: (*merit(at), gaps[at]), default=None)
    is_outdone = best is None or merit(best) < (True, _filled(head.rows[start]) - 1)
    return start if is_outdone and _is_numeric_header(head, start) else best


def _is_data(head: Head, at: int) -> bool:
    cells = head.over_values(head.rows[at])
    fits = head.separator != SPACES or len(head.rows[at]) == head.width
    return fits and at not in head.comments and head.values(cells) > head.words(cells)


def _is_sparse_data(head: Head, at: int) -> bool:
    """Whether a row above the first full one is data too, with gaps or a stray."""
    row = head.rows[at]
    fits = at not in head.comments and (head.separator is None or len(row) == head.width)
    return fits and (not _filled(row) or head.values(head.over_values(row)) > 0)


def _describes_columns(head: Head, row: Row) -> bool:
    """Whether a row below the header gives units or the like: words where values should be."""
    cells = head.over_values(row)
    words = 0 if head.values(cells) else head.words(cells)
    in_brackets = all(cell.strip().startswith(("(", "[")) for cell in row if cell.strip())
    return words > 1 or (words == 1 and (in_brackets or _filled(row) == 1 < len(row)))


def _is_numeric_header(head: Head, at: int) -> bool:
    """Whether a row of numbers names the columns, as years or wavelengths do.

    Such names run in order, and are unlike the values below them.
    """

    def number(cell: str) -> float:
        found = re.fullmatch(
            r"(-?[0-9]{1,15}(?:[.,][0-9]+)?)(?:[eE]([-+]?\d\d?))?\D*", cell.strip()
        )
        return float(f"{found[1].replace(',', '.')}e{found[2] or 0}") if found else np.nan

    row = head.rows[at]
    columns = [j for j in head.value_columns if j < len(row) and not np.isnan(number(row[j]))]
    below = [[other[j] for j in columns] for other in head.rows[at + 1 :] if len(other) >= len(row)]
    names = np.array([number(row[j]) for j in columns])
    if len(columns) < 2 or not below or abs(np.sign(np.diff(names)).sum()) < len(columns) - 1:
        return False
    values = np.array([[*map(number, cells)] for cells in below])
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    sizes = np.fmax(high - low, np.abs(high + low) / 2)
    is_far = np.abs(names - (low + high) / 2) > _FAR * sizes
    is_whole = all(row[j].strip().isdecimal() for j in columns)
    over_fractions = not any(cell.strip().isdecimal() for cells in below for cell in cells)

    def is_even(series: np.ndarray) -> bool:
        steps = np.diff(series)
        return bool(np.allclose(steps, steps[0], rtol=0.2))

    return bool(
        (is_far.mean() > 0.8 and ((is_even(names) and is_whole) or len(columns) > 3))
        or (is_whole and over_fractions and (names[0] == 0 or len(columns) > 2) and is_even(names))
        or (len(columns) > 4 and is_even(names) and not any(map(is_even, values)))
    )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
