"""Decide which row is a table's header, and where its data starts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from svrbench.data import dates
from svrbench.data.cells import Mask, matches
from svrbench.data.formats.delimited import SPACES, usual_width
from svrbench.data.numbers import Quantities
from svrbench.data.schema import USUAL_MISSING, Layout, simplified
from svrbench.errors import InputError

Row = Sequence[str]
_MOST_COLUMNS = 100  # of a wider table, the first ones show enough
_NUMERAL = re.compile(r"-?[0-9]{1,15}([.,][0-9]+)?([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True, eq=False)
class Head:
    """A table's first `rows`; names `known` to be in its header; and the user's `missing` marks.

    In text, the rows were split at `separator`, and `starts` holds the first byte of each.
    """

    rows: Sequence[Row]
    known: Sequence[str]
    missing: Collection[str]
    separator: str | None = None
    starts: Sequence[bytes] = ()

    @cached_property
    def filled(self) -> list[int]:
        """How many cells of each row are not empty."""
        return [len(row) - [*map(str.strip, row)].count("") for row in self.rows]

    @cached_property
    def body(self) -> list[Row]:
        """Some rows that are surely below any title."""
        used = [at for at, count in enumerate(self.filled) if count]
        used = [at for at in used if not self.is_comment(at)] or used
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

    def is_comment(self, at: int) -> bool:
        """Whether a row starts with #."""
        return b"#" in self.starts[at : at + 1]

    def fits(self, at: int) -> bool:
        """Whether a row has as many cells as the table."""
        return self.separator is None or len(self.rows[at]) == self.width

    def values(self, cells: Row) -> int:
        """How many of the cells are numbers or dates."""
        return sum(cell in self._values for cell in cells[:_MOST_COLUMNS])

    def words(self, cells: Row) -> int:
        """How many of the cells are neither values nor missing."""
        others = (c.strip().lower() for c in cells[:_MOST_COLUMNS] if c not in self._values)
        return sum(cell not in USUAL_MISSING and cell not in self.missing for cell in others)

    def tally(self, at: int) -> tuple[int, int]:
        """How many values and how many words a row has in the columns of values."""
        cells = [self.rows[at][j] for j in self.value_columns if j < len(self.rows[at])]
        return self.values(cells), self.words(cells)

    def has_known_names(self, row: Row) -> bool:
        """Whether the row has a known name that is a word, or most of those that are numbers."""
        words, numerals = self._known
        found = {*map(simplified, row)} if self.known else set()
        is_place = len(numerals) == 1 and min(numerals) in map(str, range(1, len(row) + 1))
        return bool(found & words) or (2 * len(found & numerals) > len(numerals) and not is_place)

    @cached_property
    def _known(self) -> tuple[set[str], set[str]]:
        names = {*map(simplified, self.known)}
        return names - (numerals := {*filter(_NUMERAL.fullmatch, names)}), numerals

    @cached_property
    def _values(self) -> set[str]:
        cells = [*{cell for row in self.rows for cell in row[:_MOST_COLUMNS]}]
        return {cells[at] for at in np.flatnonzero(are_values(cells))}


def are_values(cells: Row) -> Mask:
    """Whether each cell is a number, with or without a unit, or a date."""
    texts = pa.array([cell.strip().removeprefix("'") for cell in cells], pa.string())
    return Quantities(texts).under[None] | matches(texts, dates.PATTERN)


def sniff_header(title: str, head: Head, given: Layout, layout: Layout) -> Layout:
    """`layout` with its header and its first row, unless those are `given`."""
    if not head.body:
        raise InputError(f"{title} is empty.")
    fullest = max(len([*filter(str.strip, row)]) for row in head.body)
    fewest = max(min(fullest // 2 + 1, fullest - 1), 1)  # a title or a note has fewer cells
    wide = [at for at, count in enumerate(head.filled) if count >= fewest]
    start = next((at for at in wide if _is_data(head, at)), None)
    header = given.header - 1 if isinstance(given.header, int) else None
    if header is not None and not any(head.filled[header : header + 1]):
        raise InputError(f"Row {given.header} of {title} is no header. Give another --header.")
    if given.header is None:
        header = _header(head, [at for at in wide if start is None or at <= start], start)

    if header is None:
        first = wide[0] if start is None else start
        while first and head.fits(first - 1) and head.tally(first - 1)[0]:
            if head.is_comment(first - 1):
                break
            first -= 1  # a row of data with gaps or a stray
        return replace(layout, header="none", first_row=given.first_row or first + 1)
    first = header + 1
    while first < len(head.rows) - 1 and _describes_columns(head, first):
        first += 1
    # R quotes its names, and gives the column of row names no cell in the header.
    rows = [row for row in head.rows[first:] if row]
    is_short = len(head.rows[header]) == usual_width(rows) - 1 and any(row[-1] for row in rows)
    is_from_r = head.starts[header : first + 1] == [b'"'] * 2
    is_from_r = is_from_r and len({row[0] for row in rows}) == len(rows)
    layout = replace(layout, row_names=(is_short and (given.row_names or is_from_r)) or None)
    return replace(layout, header=header + 1, first_row=given.first_row or first + 1)


def _header(head: Head, rows: Sequence[int], start: int | None) -> int | None:
    """Of `rows`, which end with the first that looks like data, the one with the names."""

    def is_prose(at: int) -> bool:
        """Whether it is split only by chance. A header in a comment is right above the data."""
        if head.is_comment(at):
            return not head.fits(at) or (head.separator == SPACES and at + 1 != start)
        return head.separator == SPACES and not 0 <= head.width - len(head.rows[at]) <= 1

    def merit(at: int) -> tuple[bool, bool, int, int]:
        """Of equals, the first after the last empty row, since a title often has one below it."""
        return at != start, head.fits(at), head.filled[at], head.filled[:at].count(0)

    rows = [at for at in rows if not is_prose(at)]
    named = [at for at in rows if head.has_known_names(head.rows[at])]
    if named or start is None:
        return max(named or rows, key=merit, default=None)
    best = max((at for at in rows if at < start and head.tally(at)[1]), key=merit, default=None)
    is_weak = best is None or not head.fits(best) or head.filled[best] < head.filled[start] - 1
    return start if is_weak and _is_numeric_header(head, start) else best


def _is_data(head: Head, at: int) -> bool:
    values, words = head.tally(at)
    return (
        values > words and not head.is_comment(at) and (head.separator != SPACES or head.fits(at))
    )


def _describes_columns(head: Head, at: int) -> bool:
    """Whether a row below the header gives units or the like: words where values should be."""
    (values, words), cells = head.tally(at), [*filter(None, map(str.strip, head.rows[at]))]
    is_apart = all(cell[0] in "([" for cell in cells) or len(cells) == 1 < len(head.rows[at])
    return not values and words + is_apart > 1


def _is_numeric_header(head: Head, at: int) -> bool:
    """Whether a row is a scale, such as years or wavelengths, and unlike the values below it."""
    columns = [j for j in head.value_columns if _NUMERAL.match("".join(head.rows[at][j : j + 1]))]
    rows = [
        [row[j].strip() for j in columns] for row in head.rows[at:] if row[max(columns or [0]) :]
    ]
    if len(columns) < 2 or len(rows) < 2:
        return False
    found = [[_NUMERAL.match(cell.replace(",", ".")) for cell in row] for row in rows]
    table = np.array([[float(cell[0]) if cell else np.nan for cell in row] for row in found])
    steps, low, high = np.diff(table), np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    is_scale = (np.abs(steps - steps[:, :1]) < 0.2 * np.abs(steps[:, :1])).all(axis=1)
    is_far = np.abs(table[0] - (low + high) / 2) > 3 * np.fmax(high - low, np.abs(high + low) / 2)
    is_whole = np.char.isdecimal(np.array(rows, str))
    stands_out = is_far.mean() > 0.8 or (
        not is_whole[1:].any() and (len(columns) > 2 or not table[0, 0])
    )
    is_long = len(columns) > 4 and not is_scale[1:].any()
    return bool(is_scale[0] and (is_long or (is_whole[0].all() and stands_out)))
