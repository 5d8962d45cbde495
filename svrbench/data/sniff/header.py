"""Decide which row is a table's header, and where its data starts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from svrbench.data import dates
from svrbench.data.cells import among, matches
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
        used = [at for at in used if not self.is_marked(at)] or used
        return [self.rows[at] for at in used[len(used) // 2 :][-30:]]

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        return usual_width(self.body)

    @cached_property
    def value_columns(self) -> list[int]:
        """The positions of the columns that hold mostly numbers or dates."""
        positions = range(min(max(map(len, self.body), default=0), _MOST_COLUMNS))
        columns = {at: [row[at] for row in self.body if at < len(row)] for at in positions}
        return [at for at, c in columns.items() if self.values(c) >= max(len(self.words(c)), 1)]

    def fits(self, at: int) -> bool:
        """Whether a row has as many cells as the table."""
        return self.separator is None or len(self.rows[at]) == self.width

    def is_marked(self, at: int) -> bool:
        """Whether a row starts with #."""
        return b"#" in self.starts[at : at + 1]

    def is_comment(self, at: int) -> bool:
        """Whether a row starts with a # that is no part of a cell, as it is of #N/A."""
        return self.is_marked(at) and (
            self.separator == SPACES or not self.fits(at) or self.rows[at][0].startswith("# ")
        )

    def values(self, cells: Row) -> int:
        """How many of the cells are numbers or dates."""
        return sum(bool(self._forms[cell]) for cell in cells[:_MOST_COLUMNS])

    def words(self, cells: Row) -> list[str]:
        """The cells that are neither values nor missing."""
        marks = {*USUAL_MISSING, *self.missing}
        others = (cell for cell in cells[:_MOST_COLUMNS] if not self._forms[cell])
        return [cell for cell in others if cell.strip().lower() not in marks]

    def in_value_columns(self, at: int) -> list[str]:
        """A row's cells in the columns of values."""
        row = self.rows[at]
        return [row[column] for column in self.value_columns if column < len(row)]

    def tally(self, at: int) -> tuple[int, int]:
        """How many of a row's cells in the columns of values are like those, and how many not.

        Above plain numbers, `30d` and `2024-01-31` are no values, but names.
        """
        cells, alike = self.in_value_columns(at), 0
        below = [*self.body, *self.rows[at + 1 :]]
        for column, cell in zip(self.value_columns, cells, strict=False):
            if form := self._forms[cell]:
                usual = (self._forms[row[column]] for row in below if column < len(row))
                alike += form == "number" or form in usual
        return alike, self.values(cells) + len(self.words(cells)) - alike

    def shares_a_word(self, at: int) -> bool:
        """Whether a word of this row recurs below it, as a category or a mark such as n.d. does."""
        words = self.words(self.rows[at])
        places = {(column, cell) for column, cell in enumerate(self.rows[at]) if cell in words}
        return any(not places.isdisjoint(enumerate(row)) for row in self.rows[at + 1 :])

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
    def _forms(self) -> dict[str, str]:
        cells = [*{cell for row in self.rows for cell in row[:_MOST_COLUMNS]}]
        return dict(zip(cells, forms(cells), strict=True))


def forms(cells: Row) -> list[str]:
    """For each cell "date", "number", "quantity" (a number with a unit), or "" for any other."""
    texts = pa.array([cell.strip().removeprefix("'") for cell in cells], pa.string())
    numbers = Quantities(texts)
    tests = [matches(texts, dates.PATTERN), ~numbers.under[None], among(numbers.units(), [""])]
    return [*map(str, np.select(tests, ["date", "", "number"], "quantity"))]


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
        while first and _may_be_data(head, first - 1):
            first -= 1
        return replace(layout, header="none", first_row=given.first_row or first + 1)
    if given.first_row and given.first_row <= header + 1:
        raise InputError(f"first_row must be below the header of {title}, in row {header + 1}.")
    first = header + 1
    while first < len(head.rows) - 1 and _describes_columns(head, first):
        first += 1
    # R quotes its names, and gives the column of row names no cell in the header.
    rows = [row for row in head.rows[first:] if row]
    is_short = len(head.rows[header]) == usual_width(rows) - 1 and any(row[-1] for row in rows)
    is_quoted = head.starts[header : first + 1] == [b'"'] * 2
    is_from_r = is_quoted and len({row[0] for row in rows}) == len(rows)
    layout = replace(layout, row_names=(is_short and (given.row_names or is_from_r)) or None)
    return replace(layout, header=header + 1, first_row=given.first_row or first + 1)


def _header(head: Head, rows: Sequence[int], start: int | None) -> int | None:
    """Which of `rows` has the names. They end at `start`, the first row that looks like data."""

    def is_prose(at: int) -> bool:
        """Whether it is split only by chance. A header in a comment must have the right shape."""
        if head.is_comment(at):
            is_remark = at + 1 != start if head.separator == SPACES else head.values(head.rows[at])
            return not head.fits(at) or bool(is_remark)
        return head.separator == SPACES and not 0 <= head.width - len(head.rows[at]) <= 1

    def merit(at: int) -> tuple[int, ...]:
        """A header is full, and all words. A title often has an empty row below it."""
        is_words = not head.values(head.rows[at]) and not head.is_marked(at)
        return at != start, head.fits(at), head.filled[at], is_words, head.filled[:at].count(0)

    rows = [at for at in rows if not is_prose(at)]
    named = [at for at in rows if head.has_known_names(head.rows[at])]
    if named or start is None:
        return max(named or rows, key=merit, default=None)
    best = max((at for at in rows if at < start and head.tally(at)[1]), key=merit, default=None)
    is_weak = best is None or not head.fits(best) or head.filled[best] < head.filled[start] - 1
    return start if is_weak and _is_numeric_header(head, start) else best


def _is_data(head: Head, at: int) -> bool:
    """Whether a row is clearly one of data."""
    values, names = head.tally(at)
    is_split_by_chance = head.separator == SPACES and not head.fits(at)
    return values > names and not (head.is_comment(at) or is_split_by_chance)


def _may_be_data(head: Head, at: int) -> bool:
    """Whether a row can be one of data that has gaps or a stray word."""
    values, names = head.tally(at)
    is_title = head.filled[at] < 2 and not head.shares_a_word(at)
    return head.fits(at) and not head.is_comment(at) and (values > 0 or not (names or is_title))


def _describes_columns(head: Head, at: int) -> bool:
    """Whether a row below the header gives units or the like: words where values should be."""
    row, strays = head.rows[at], head.words(head.in_value_columns(at))
    if not strays or head.tally(at)[0] or head.shares_a_word(at):
        return False
    words = head.words(row)
    is_alone = len(words) == 1 < len(row) and not head.values(row)
    return len(strays) > 1 or is_alone or all(word.strip()[0] in "([" for word in words)


def _is_numeric_header(head: Head, at: int) -> bool:
    """Whether a row is a scale, such as years or wavelengths, and unlike the values below it."""
    top = head.rows[at]
    columns = [j for j in head.value_columns if j < len(top) and _NUMERAL.match(top[j])]
    full = [row for row in head.rows[at:] if len(row) > max(columns, default=0)]
    if len(columns) < 2 or len(full) < 2:
        return False
    cells = [[row[j].strip() for j in columns] for row in full]
    found = [[_NUMERAL.match(cell.replace(",", ".")) for cell in row] for row in cells]
    table = np.array([[float(cell[0]) if cell else np.nan for cell in row] for row in found])
    steps, is_whole = np.diff(table), np.char.isdecimal(np.array(cells, str))
    is_scale = (np.abs(steps - steps[:, :1]) < 0.2 * np.abs(steps[:, :1])).all(axis=1)
    if is_scale[0] and len(columns) > 4 and not is_scale[1:].any():
        return True
    # A short scale may be chance. It must be whole numbers, far from the rest or above fractions.
    low, high = np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    is_far = np.abs(table[0] - (low + high) / 2) > 3 * np.fmax(high - low, np.abs(high + low) / 2)
    is_only_whole = not is_whole[1:].any() and (len(columns) > 2 or cells[0] == ["0", "1"])
    return bool(is_scale[0] and is_whole[0].all() and (is_far.mean() > 0.8 or is_only_whole))
