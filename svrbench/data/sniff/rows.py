"""Decide which rows of a file are not data: comments, footnotes and totals.

No row is left out for a word in it. A total must add up.
"""

import re
from collections.abc import Sequence

import numpy as np

from svrbench.data.cells import matches
from svrbench.data.columns import read_cells
from svrbench.data.raw import RawTable
from svrbench.data.schema import USUAL_MISSING, ColumnSchema
from svrbench.data.sniff.header import are_values
from svrbench.dual.arrays import Array, Index

_TOTAL = r"(?i:.*(?:total|totaal|gesamt|итог|合计|小计|\bsum\b|summe|somme|\bsuma\b).*)"
_STATISTIC = r"(?i:(?:average|avg|mean|sd|std|stdev|min|max|median|count)s?[.:]?)"
_SEARCHED_ROWS, _LAST_ROWS = 50_000, 20  # a longer table is searched only in its last rows
_MOST_COLUMNS = 40
_LONGEST_GROUP = 2_000  # of rows that might be subtotals, between two that are
_ROUNDED, _EXACT = 5e-3, 1e-6
_MANY = 10


def sniff_rows(
    title: str, raw: RawTable, columns: Sequence[ColumnSchema]
) -> tuple[tuple[int, ...], list[str]]:
    """The numbers of the rows that are not data, and a doubt about any that may be a total."""
    footnotes = _footnotes(raw, columns)
    count = int(raw.rows.searchsorted(min(footnotes, default=np.inf)))
    comments = [row for row, cells in raw.uneven.items() if cells[0].lstrip().startswith("#")]
    numeric = [at for at, column in enumerate(columns) if column.kind == "number"][:_MOST_COLUMNS]
    totals, doubts = [], []
    if numeric and count > 2:
        values = [read_cells(raw.columns[at], columns[at])[0].values[:count] for at in numeric]
        start = 0 if count <= _SEARCHED_ROWS else count - _LAST_ROWS
        x = np.column_stack([each[start:] for each in values])
        before = np.array([np.nansum(each[:start]) for each in values])
        labels = _labels(raw, columns, np.arange(start, count))
        totals = _labelled_totals(x, before, labels) or _unlabelled_totals(x, before)
        is_called_total = len(x) - 1 not in totals and re.fullmatch(_TOTAL, labels[-1])
        cells = zip(raw.texts(count - 1), columns, strict=False)
        is_misplaced = any(text == labels[-1] and c.kind in ("number", "date") for text, c in cells)
        if is_called_total and (is_misplaced or _stands_out(x, [], _MANY // 2)):
            doubts.append(
                f"Row {raw.rows[count - 1]} of {title} looks like a total, but is not the sum of "
                "the rows above. Remove it, or list it in a schema's skip_rows; to keep it, set "
                "skip_rows = []."
            )
        totals = raw.rows[start:][totals].tolist()
    return tuple(sorted({*footnotes, *comments, *totals})), doubts


def _footnotes(raw: RawTable, columns: Sequence[ColumnSchema]) -> list[int]:
    """The last rows, as far up as they are text that cannot be a row of data."""

    def is_stray(cells: Sequence[str], at: int) -> bool:
        """Whether a row's only cell is alone in an unnamed column too, or is prose."""
        is_alone = len(raw.rows) - raw.columns[at].array.null_count == 1
        if is_alone and not any((raw.header or ())[at : at + 1]):
            return True
        is_word = cells[at].lower() not in USUAL_MISSING and not are_values([cells[at]])[0]
        is_misplaced = columns[at].kind in ("number", "date")
        return is_word and (is_misplaced or bool(re.match(r"[*#]|.*: ", cells[at])))

    last = {int(raw.rows[at]): raw.texts(at) for at in range(len(raw.rows))[1:][-_LAST_ROWS:]}
    found: list[int] = []
    for row, cells in sorted({**last, **raw.uneven}.items(), reverse=True):
        filled = [at for at, cell in enumerate(cells) if cell.strip()]
        if row in raw.uneven:
            is_note = not any(are_values(cells[:1] if row - 1 in raw.blank else cells))
        else:
            is_note = not filled or (len(filled) == 1 < len(cells) and is_stray(cells, filled[0]))
        if not is_note:
            break
        found.append(row)
    return found


def _labels(raw: RawTable, columns: Sequence[ColumnSchema], rows: Index) -> list[str]:
    """For each of `rows`, its word such as "Total" or "Average", or "" if it has none."""
    labels = np.full(len(rows), "", object)
    for cells, column in zip(raw.columns, columns, strict=False):
        if cells.is_text and not (column.kind == "number" and cells.bare):
            words = (cells if len(rows) == len(raw.rows) else cells.take(rows)).words
            if (is_label := matches(words.texts, f"{_TOTAL}|{_STATISTIC}")).any():
                own = words.spread(np.where(is_label, words.texts.to_pylist(), ""), "")
                labels = np.where(own == "", labels, own)
    return list(labels)


def _labelled_totals(x: Array, before: Array, labels: Sequence[str]) -> list[int]:
    """Rows called a total that add up, and the statistics that follow one, or a true average."""
    called = np.flatnonzero([bool(label and re.fullmatch(_TOTAL, label, re.S)) for label in labels])
    found = _sums(x, before, called, _ROUNDED, 0.5)
    ordinary = {labels[at] for at in {*called.tolist()} - {*found}}  # such as a brand called Total
    found = [at for at in found if labels[at] not in ordinary]

    end = len(x)
    while end > 2 and labels[end - 1] and labels.index(labels[end - 1]) == end - 1:
        end -= 1
    data = np.delete(x[:end], [at for at in found if at < end], axis=0)
    means = np.nansum(data, axis=0) / np.maximum((~np.isnan(data)).sum(axis=0), 1)
    for at in range(end, len(x)):
        is_mean = re.match("(?i)av|mean", labels[at]) and _agree(x[at], means, _ROUNDED, 0.5)
        if at in found or (is_mean and not before.any()):
            return [*found, *range(at, len(x))]
    return found


def _unlabelled_totals(x: Array, before: Array) -> list[int]:
    """Sums that cannot be chance: in every column, and up to a last one that stands out."""
    for rows in np.array([len(x) - 1]), np.arange(len(x)):
        found = _sums(x, before, rows, _EXACT, 1)
        if len(x) - 1 in found and _stands_out(x, found, _MANY if len(found) < 3 else 0):
            return found
    return []


def _sums(x: Array, before: Array, rows: Index, tolerance: float, share: float) -> list[int]:
    """Those of `rows` that add up the rows since the last such one, or all the data above them."""
    with np.errstate(all="ignore"):
        above = before + np.vstack([np.zeros(x.shape[1]), np.nancumsum(x, axis=0)])
        found: list[int] = []
        since, counted_twice = np.zeros(x.shape[1]), np.zeros(x.shape[1])
        rows = rows[rows > 1]
        while len(rows):
            next_rows = rows[:_LONGEST_GROUP]
            sums = above[next_rows] - since, above[next_rows] - counted_twice
            adds_up = np.logical_or(*(_agree(x[next_rows], s, tolerance, share) for s in sums))
            if not adds_up.any():
                break
            found.append(at := int(next_rows[adds_up.argmax()]))
            since, counted_twice = above[at + 1], counted_twice + np.nan_to_num(x[at])
            rows = rows[rows > at]
    return found


def _agree(x: Array, expected: Array, tolerance: float, share: float) -> Array:
    """Whether at least `share` of a row's numbers are as expected. A zero says nothing."""
    with np.errstate(all="ignore"):
        is_close = np.abs(x - expected) < tolerance * np.abs(x)
    counted = (~np.isnan(x) & ((x != 0) | (expected != 0))).sum(axis=-1)
    return np.asarray(is_close.sum(axis=-1) >= np.maximum(share * counted, 1))


def _stands_out(x: Array, totals: Sequence[int], fewest: int) -> bool:
    """Whether in some column of at least `fewest` numbers, the last is far the largest."""
    data = np.nan_to_num(np.abs(np.delete(x, [*totals, len(x) - 1], axis=0)))
    is_long = np.count_nonzero(data, axis=0) >= fewest
    return bool((is_long & (np.abs(x[-1]) / 2 > data.max(axis=0, initial=0))).any())
