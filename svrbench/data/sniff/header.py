"""Decide which row is a table's header, and where its data starts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svrbench.data.formats.delimited import SPACES, usual_width
from svrbench.data.notation import parse
from svrbench.data.schema import Layout, simplified
from svrbench.errors import InputError

_MOST_COLUMNS = 100  # of a wider table, the first ones show enough
_NUMERAL = re.compile(r"-?[0-9]{1,15}([.,][0-9]+)?([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class Clues:
    """The simplified `names` that the header should have, and the marks of `missing` values."""

    names: Collection[str]
    missing: Collection[str]


@dataclass(frozen=True, eq=False)
class Row:
    """One of a table's first rows. `start` is its first character, which may be a quote."""

    number: int
    cells: Sequence[str]
    start: str
    clues: Clues

    @cached_property
    def filled(self) -> int:
        """How many cells are not empty."""
        return len(self.cells) - [*map(str.strip, self.cells)].count("")

    @cached_property
    def values(self) -> dict[int, str]:
        """By column, the form of each value: "date", "number", or "quantity" if it has a unit."""
        cells = enumerate(parse(c.strip().removeprefix("'")) for c in self.cells[:_MOST_COLUMNS])
        return {at: "quantity" if cell.unit else cell.kind for at, cell in cells if cell.values}

    @cached_property
    def words(self) -> dict[int, str]:
        """By column, the cells that are neither values nor missing."""
        cells, missing = enumerate(map(str.strip, self.cells[:_MOST_COLUMNS])), self.clues.missing
        return {at: c for at, c in cells if at not in self.values and c.lower() not in missing}

    @cached_property
    def has_known_names(self) -> bool:
        """Whether it has a known name that is a word, or most of those that are numbers."""
        found = {*map(simplified, self.cells)}.intersection(self.clues.names)
        if not all(map(_NUMERAL.fullmatch, found)):
            return True
        numerals = [*filter(_NUMERAL.fullmatch, self.clues.names)] if found else []
        is_place = len(numerals) == 1 and numerals[0] in map(str, range(1, len(self.cells) + 1))
        return 2 * len(found) > len(numerals) and not is_place


class Head:
    """A table's first `rows`, split at `separator` if they are text.

    The `body` is surely below any title, and gives the table's `width` and its `value_columns`:
    those that hold mostly numbers or dates.
    """

    def __init__(self, rows: Sequence[Row], separator: str | None = None) -> None:
        self.rows, self.separator = rows, separator
        used = [row for row in rows if row.filled]
        used = [row for row in used if row.start != "#"] or used
        self.body = used[len(used) // 2 :][-30:]
        self.width = usual_width([row.cells for row in self.body])
        self.value_columns = [
            at
            for at in sorted({at for row in self.body for at in row.values})
            if sum((at in row.values) - (at in row.words) for row in self.body) >= 0
        ]

    def fits(self, row: Row) -> bool:
        """Whether a row has as many cells as the table."""
        return self.separator is None or len(row.cells) == self.width

    def is_comment(self, row: Row) -> bool:
        """Whether a row starts with a # that is no part of a cell, as it is of #N/A."""
        is_spaced = self.separator == SPACES
        return row.start == "#" and (is_spaced or not self.fits(row) or row.cells[0][:2] == "# ")

    def tally(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells in the columns of values are like those, and how many not.

        Above plain numbers, `30d` and `2024-01-31` are no values, but names.
        """
        below = [*self.body, *self.rows[row.number :]]
        forms = {at: row.values[at] for at in self.value_columns if at in row.values}
        alike = sum(
            form == "number" or any(other.values.get(at) == form for other in below)
            for at, form in forms.items()
        )
        return alike, len(forms) - alike + len(row.words.keys() & self.value_columns)

    def shares_a_word(self, row: Row) -> bool:
        """Whether a word of this row recurs below it, as a category or a mark such as n.d. does."""
        below = self.rows[row.number :]
        return any(c in other.cells[at : at + 1] for at, c in row.words.items() for other in below)


def sniff_header(title: str, head: Head, given: Layout) -> Layout:
    """The `given` layout with its header and its first row, if it leaves them open."""
    if not head.body:
        raise InputError(f"{title} is empty.")
    fullest = max(row.filled for row in head.body)
    fewest = max(min(fullest // 2 + 1, fullest - 1), 1)  # a title or a note has fewer cells
    wide = [row for row in head.rows if row.filled >= fewest]
    start = next((row for row in wide if _is_data(head, row)), None)
    header = next((row for row in head.rows if row.number == given.header and row.filled), None)
    if given.header is None:
        header = _header(head, wide[: wide.index(start) + 1] if start else wide, start)
    elif given.header != "none" and not header:
        raise InputError(f"Row {given.header} of {title} is no header. Give another --header.")

    if not header:
        above = reversed(head.rows[: (start or wide[0]).number - 1])
        first = next((row.number + 1 for row in above if not _may_be_data(head, row)), 1)
        return replace(given, header="none", first_row=given.first_row or first, row_names=None)
    if given.first_row and given.first_row <= header.number:
        raise InputError(f"first_row must be below the header of {title}, in row {header.number}.")
    below = head.rows[header.number :]
    while len(below) > 1 and _describes_columns(head, below[0]):
        below = below[1:]
    first = given.first_row or len(head.rows) - len(below) + 1
    # R quotes its names, and gives the column of row names no cell in the header.
    rows = [row.cells for row in below if row.cells]
    is_short = len(header.cells) == usual_width(rows) - 1 and any(cells[-1] for cells in rows)
    is_from_r = is_short and header.start == below[0].start == '"'
    row_names = (given.row_names and is_short) or (
        is_from_r and len({r[0] for r in rows}) == len(rows)
    )
    return replace(given, header=header.number, first_row=first, row_names=row_names or None)


def _header(head: Head, rows: Sequence[Row], start: Row | None) -> Row | None:
    """Which of `rows` has the names. They end at `start`, the first row that looks like data."""

    def is_prose(row: Row) -> bool:
        """Whether it is split only by chance. Of comments, only the last can be the header."""
        if head.is_comment(row):
            return not head.fits(row) or any(r.start == "#" for r in head.rows[row.number :][:1])
        return head.separator == SPACES and not 0 <= head.width - len(row.cells) <= 1

    def merit(row: Row) -> tuple[int, ...]:
        """A header is full, and all words. A title often has an empty row below it."""
        gaps = sum(not above.filled for above in head.rows[: row.number])
        return row != start, head.fits(row), row.filled, not row.values and row.start != "#", gaps

    rows = [row for row in rows if not is_prose(row)]
    if (named := [row for row in rows if row.has_known_names]) or not start:
        return max(named or rows, key=merit, default=None)
    best = max((r for r in rows if r != start and head.tally(r)[1]), key=merit, default=None)
    is_weak = not best or not head.fits(best) or best.filled < start.filled - 1
    return start if is_weak and _is_scale(head, start) else best


def _is_data(head: Head, row: Row) -> bool:
    """Whether a row is clearly one of data."""
    values, names = head.tally(row)
    is_split_by_chance = head.separator == SPACES and not head.fits(row)
    return values > names and not (head.is_comment(row) or is_split_by_chance)


def _may_be_data(head: Head, row: Row) -> bool:
    """Whether a row can be one of data that has gaps or a stray word."""
    values, names = head.tally(row)
    is_title = row.filled < 2 and not head.shares_a_word(row)
    return head.fits(row) and not head.is_comment(row) and (values > 0 or not (names or is_title))


def _describes_columns(head: Head, row: Row) -> bool:
    """Whether a row below the header gives units or the like: words where values should be."""
    strays = row.words.keys() & head.value_columns
    if not strays or head.tally(row)[0] or head.shares_a_word(row):
        return False
    is_alone = len(row.words) == 1 < len(row.cells) and not row.values
    return len(strays) > 1 or is_alone or all(word[0] in "([" for word in row.words.values())


def _is_scale(head: Head, top: Row) -> bool:
    """Whether a row rises evenly, as years or wavelengths do, and is unlike the values below it."""
    columns = [at for at in head.value_columns if top.values.get(at) == "number"]
    rows = [r.cells for r in head.rows[top.number - 1 :] if len(r.cells) > max(columns, default=0)]
    if len(columns) < 2 or len(rows) < 2:
        return False
    cells = [[row[at].strip() for at in columns] for row in rows]
    table = np.array([[min(parse(c).values.values(), default=np.nan) for c in r] for r in cells])
    steps, is_whole = np.diff(table), np.char.isdecimal(cells)
    is_even = (np.abs(steps - steps[:, :1]) < 0.2 * np.abs(steps[:, :1])).all(axis=1)
    if is_even[0] and len(columns) > 4 and not is_even[1:].any():
        return True
    # A short scale may be chance. It must be whole numbers, far from the rest or above fractions.
    low, high = np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    is_far = np.abs(table[0] - (low + high) / 2) > 3 * np.fmax(high - low, np.abs(high + low) / 2)
    is_only_whole = not is_whole[1:].any() and (len(columns) > 2 or cells[0] == ["0", "1"])
    return bool(is_even[0] and is_whole[0].all() and (is_far.mean() > 0.8 or is_only_whole))
