"""Find the table in a grid of cells: its header, and where its rows begin and end."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow.compute as pc

from svrbench.data.cells import dates, numbers
from svrbench.data.cells.text import MISSING
from svrbench.data.options import Reading
from svrbench.data.raw import Raw, check_size, simplified
from svrbench.errors import InputError

HEAD_ROWS = 200
"""How many rows decide the layout."""

Grid = Sequence[Sequence[str]]
_VALUE = re.compile("|".join([*numbers.PATTERNS.values(), dates.PATTERN]))
_TOTAL = re.compile(r"(grand )?(total|sum|average|mean)s?:?", re.IGNORECASE)
_BESIDE_TOTAL = re.compile(r"(sd|std|stdev|min|max|median|count):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The header's cells (None without one), and the index of the row where the data starts."""

    header: Sequence[str] | None
    start: int
    notes: tuple[str, ...] = ()


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return bool(_VALUE.fullmatch(unicodedata.normalize("NFKC", cell).strip().replace("−", "-")))


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or marked as missing."""
    return cell.strip().lower() in MISSING


def value_columns(head: Grid) -> list[int]:
    """The columns that hold mostly numbers or dates in the lower half of `head`."""
    rows = [row for row in head if _filled(row)]
    rows = rows[len(rows) // 2 :][-30:]
    columns = [
        [row[j] for row in rows if j < len(row) and not is_blank(row[j])]
        for j in range(max(map(len, rows), default=0))
    ]
    return [
        j
        for j, cells in enumerate(columns)
        if cells and 2 * sum(map(is_value, cells)) >= len(cells)
    ]


def names_target(row: Sequence[str], target: str | None) -> bool:
    """Whether `row` has the target's name, which is not merely a column's number."""
    if target is None or (target.isdecimal() and int(target) <= len(row)):
        return False
    return simplified(target) in map(simplified, row)


def find_layout(title: str, head: Grid, options: Reading) -> Layout:
    """The layout that the first rows show."""
    marks = {mark.lower() for mark in options.na_values}
    written, head = head, [["NA" if c.strip().lower() in marks else c for c in row] for row in head]
    used = [i for i, row in enumerate(head) if _filled(row)]
    if not used:
        raise InputError(f"{title} is empty.")
    numeric = value_columns(head)

    def words(i: int) -> int:
        """How many columns of numbers have a word in row i, if none has a number."""
        cells = [head[i][j] for j in numeric if j < len(head[i])]
        return 0 if any(map(is_value, cells)) else sum(not is_blank(cell) for cell in cells)

    if isinstance(options.header, int):
        if options.header - 1 not in used:
            raise InputError(
                f"Row {options.header} of {title} is no header. Give another --header."
            )
        at = options.header - 1
    else:
        # A title has fewer cells than the header, and a row of units comes after it.
        fullest = max(_filled(head[i]) for i in used)
        wide = [
            i
            for i in used[:40]
            if 2 * _filled(head[i]) > fullest or _filled(head[i]) == fullest - 1 > 0
        ]
        candidates = [i for i in wide if names_target(head[i], options.target)]
        candidates = candidates or [i for i in wide if words(i) or not numeric]
        if wide and _counts_from_zero(head[wide[0] :]):
            candidates = wide[:1]
        if options.header == "none" or not candidates:
            start = next(
                (i for i in used if _filled(head[i]) > 1 or any(map(is_value, head[i]))), used[0]
            )
            above = (f"left out the text above row {start + 1}",) * (start > used[0])
            return Layout(None, start, ("no header, so the columns are called 1, 2, …", *above))
        at = max(candidates, key=lambda i: (words(i) > 0, _filled(head[i])))

    notes = (f"header in row {at + 1}",) * (at > used[0])
    below = at + 1
    if below < len(head) and (words(below) > 1 or (words(below) and _in_brackets(head[below]))):
        return Layout(written[at], below + 1, (*notes, f"row {below + 1} is units, not data"))
    return Layout(written[at], below, notes)


def assemble(title: str, layout: Layout, columns: Sequence[Any], rows: Any, verbatim: bool) -> Raw:
    """Name the columns, and leave out those and the rows that are only decoration.

    With `verbatim`, all stays that could be data.
    """
    check_size(title, len(rows), len(columns))
    has_header, notes = layout.header is not None, layout.notes
    header = [" ".join(cell.split()) for cell in layout.header or []]
    header += [""] * (len(columns) - len(header))
    kept = [j for j, cells in enumerate(columns) if header[j] or not _is_empty(cells)]
    if verbatim and not has_header:
        kept = list(range(len(columns)))
    is_labelled = has_header and kept and not header[kept[0]] and labels_rows(columns[kept[0]])
    # Numbered as in the file, so that a column which happens to be empty shifts no other.
    named = kept[1:] if is_labelled else kept
    names = {j: header[j] or str(j - named[0] + 1) for j in named}
    if is_labelled and verbatim:
        names = {kept[0]: "", **names}
    elif is_labelled:
        notes = (*notes, "left out the unnamed column of row numbers")
    raw = Raw(title, list(names.values()), [columns[j] for j in names], rows, notes)
    return _without_total(replace(raw, has_header=has_header), verbatim)


def _without_total(raw: Raw, verbatim: bool) -> Raw:
    tails = [cells[-HEAD_ROWS:].to_pylist() for cells in raw.columns]
    grid = [
        ["" if cell is None else str(cell).strip() for cell in row]
        for row in zip(*tails, strict=True)
    ]
    used = [i for i, row in enumerate(grid) if _filled(row) > 1]

    def is_called(pattern: re.Pattern[str], place: int) -> bool:
        """A word that other rows have too is a category. So may any be, unless among numbers."""
        for j, cell in enumerate(grid[used[place]]):
            if pattern.fullmatch(cell):
                above = [grid[i][j] for i in used[:place]]
                if any(map(is_value, above)) if verbatim else cell not in above:
                    return True
        return False

    first = len(used)
    while first > 1 and (is_called(_TOTAL, first - 1) or is_called(_BESIDE_TOTAL, first - 1)):
        first -= 1
    while first < len(used) and not is_called(_TOTAL, first):  # above a total, SD is a state
        first += 1
    if first == len(used):
        return raw
    places = [len(raw.rows) - len(grid) + i for i in used[first:]]
    notes = (*raw.notes, *(f"row {raw.rows[place]} is a total, not data" for place in places))
    columns = [cells[: places[0]] for cells in raw.columns]
    return replace(raw, columns=columns, rows=raw.rows[: places[0]], notes=notes)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _in_brackets(row: Sequence[str]) -> bool:
    return all(cell.strip().startswith(("(", "[")) for cell in row if cell.strip())


def _counts_from_zero(rows: Grid) -> bool:
    """Whether the first is the header that pandas writes for columns without names."""
    cells = [cell for cell in rows[0] if cell]
    # A short run could be data, but not above rows in which no number is written as a whole one.
    stands_out = len(rows) > 1 and not any(c.strip().isdecimal() for row in rows[1:] for c in row)
    return (len(cells) > 3 or stands_out) and cells == [str(i) for i in range(len(cells))]


def _is_empty(cells: Any) -> bool:
    parts = cells[:HEAD_ROWS], cells  # the first few rows nearly always settle it
    return not any(
        str(c).strip() for part in parts for c in pc.unique(part.drop_null()).to_pylist()
    )


def labels_rows(cells: Any) -> bool:
    """Whether these are distinct whole numbers, as pandas and R write before each row."""
    head = [str(cell).removesuffix(".0") for cell in cells[:HEAD_ROWS].drop_null().to_pylist()]
    return all(map(str.isdecimal, head)) and len(set(head)) == len(head)
