"""Decide which rows of a file are not data. None is left out for a word: a total must add up."""

import re
from collections.abc import Sequence

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.cells import Mask, matches
from svrbench.data.columns import read_cells
from svrbench.data.raw import RawTable
from svrbench.data.schema import USUAL_MISSING, ColumnSchema, Layout
from svrbench.data.sniff.header import forms

_TOTAL = r"(?is:.*(?:total|totaal|gesamt|итог|合计|小计|\bsum\b|summe|somme|\bsuma\b).*)"
_STATISTIC = r"(?i:(?:average|avg|mean|sd|std|stdev|min|max|median|count)s?[.:]?)"
_SEARCHED_ROWS, _LAST_ROWS = 50_000, 20  # a longer table is searched only in its last rows
_MOST_COLUMNS, _LONGEST_GROUP = 40, 2_000
_ROUNDED, _EXACT = 5e-3, 1e-6  # how far a number may be from a sum, as a share of it


def sniff_rows(
    title: str, raw: RawTable, columns: Sequence[ColumnSchema]
) -> tuple[tuple[int, ...], list[str]]:
    """The numbers of comments, footnotes and totals; and a doubt if the last row may be a total."""
    skipped = _footnotes(raw, columns)
    count = int(raw.rows.searchsorted(min(skipped, default=np.inf)))
    skipped += [row for row, cells in raw.uneven.items() if cells[0].lstrip().startswith("#")]
    numeric = [at for at, column in enumerate(columns) if column.kind == "number"][:_MOST_COLUMNS]
    if not numeric or count < 3:
        return tuple(sorted({*skipped})), []
    start = 0 if count <= _SEARCHED_ROWS else count - _LAST_ROWS
    values = [read_cells(raw.columns[at], columns[at])[0].values[:count] for at in numeric]
    x = np.column_stack([each[start:] for each in values])
    labels = _labels(raw, columns, np.arange(start, count))
    with np.errstate(all="ignore"):
        unsearched = [each[:start].sum(where=~np.isnan(each[:start])) for each in values]
        above = np.nancumsum([unsearched, *x], axis=0)  # for each row, the sums of those above it
        totals = _labelled_totals(x, above, labels) or _unlabelled_totals(x, above)
    last = zip(raw.texts(count - 1), columns, strict=False)
    is_odd = any(text == labels[-1] and c.kind in ("number", "date") for text, c in last)
    is_called = len(x) - 1 not in totals and re.fullmatch(_TOTAL, labels[-1])
    doubt = (
        f"Row {raw.rows[count - 1]} of {title} looks like a total, but is not the sum of the rows "
        "above. Remove it, or list it in a schema's skip_rows; to keep it, set skip_rows = []."
    )
    doubts = [doubt] if is_called and (is_odd or _stands_out(x, [], 5)) else []
    return tuple(sorted({*skipped, *raw.rows[start:][totals].tolist()})), doubts


def swallowed(title: str, raw: RawTable, layout: Layout) -> list[str]:
    """A doubt if a quoted cell holds what look like whole rows, as when an inch mark opens it."""
    separator, fewest = str(layout.separator), max(len(raw.columns) - 1, 1)
    for cells in raw.columns if raw.has_quotes and layout.quoted is None else ():
        if cells.bare():
            continue
        for at in np.flatnonzero(matches(cells.array, r"(?s).*[\n\r].*"))[:1000]:
            pieces = re.split(f"[\n\r{re.escape(separator)}]", text := cells.array[at].as_py())
            if text.count(separator) >= fewest and any(forms(pieces[1:])):
                return [
                    f"Row {raw.rows[at]} of {title} opens a quote, which takes in the rows below. "
                    "Close it or remove it. Or, in a schema, set quoted = false if quotes are "
                    "ordinary characters, or quoted = true if this is one cell."
                ]
    return []


def _footnotes(raw: RawTable, columns: Sequence[ColumnSchema]) -> list[int]:
    """The last rows, as far up as they cannot be rows of data."""
    has_units = any(column.unit or column.multipliers for column in columns)
    usual = {"number", "date", "quantity"} if has_units else {"number", "date"}

    def is_note(row: int, cells: Sequence[str]) -> bool:
        if row in raw.uneven:
            return usual.isdisjoint(forms(cells[:1] if row - 1 in raw.blank else cells))
        filled = [at for at, cell in enumerate(cells) if cell]
        if len(filled) != 1 or len(cells) < 2:
            return not filled
        at, text = filled[0], cells[filled[0]]
        if len(raw.rows) - raw.columns[at].array.null_count == 1 and columns[at].name.isdecimal():
            return True  # a stray cell, alone in a column with no name
        is_prose = columns[at].kind in ("number", "date") or bool(re.match(r"[*#]|.*: ", text))
        return is_prose and text.lower() not in USUAL_MISSING and not any(forms([text]))

    last = {int(raw.rows[at]): raw.texts(at) for at in range(len(raw.rows))[1:][-_LAST_ROWS:]}
    rows = sorted({**last, **raw.uneven}.items(), reverse=True)
    count = next((place for place, row in enumerate(rows) if not is_note(*row)), len(rows))
    return [row for row, _ in rows[:count]]


def _labels(raw: RawTable, columns: Sequence[ColumnSchema], rows: Index) -> list[str]:
    """For each of `rows`, its word such as "Total" or "Average", or "" if it has none."""
    labels = np.full(len(rows), "", object)
    for cells, column in zip(raw.columns, columns, strict=False):
        if not cells.is_text or cells.bare(column.missing_marks):
            continue
        words = (cells if len(rows) == len(raw.rows) else cells.take(rows)).words
        is_label = matches(words.texts, f"{_TOTAL}|{_STATISTIC}")
        own = words.spread(np.where(is_label, np.array(words.texts, object), ""), "")
        labels = np.where(own == "", labels, own)
    return list(labels)


def _labelled_totals(x: Array, above: Array, labels: Sequence[str]) -> list[int]:
    """Rows called a total that add up; and at the end, a true average and any later statistics."""
    called = np.flatnonzero([bool(label and re.fullmatch(_TOTAL, label)) for label in labels])
    # A total may show a rate in some columns. If none ends the table, most columns must add up.
    found = _sums(x, above, called, _ROUNDED, share=0.5 if labels[-1] else 0.6)
    ordinary = {labels[at] for at in {*called.tolist()} - {*found}}  # such as a brand called Total
    found, end = [at for at in found if labels[at] not in ordinary], len(x)
    while end > 2 and labels[end - 1] and labels.index(labels[end - 1]) == end - 1:
        end -= 1  # the data ends where each further row has a label of its own
    data = np.ma.masked_invalid(np.delete(x[:end], [at for at in found if at < end], axis=0))
    means, margin = data.mean(axis=0).filled(np.nan), data.std(axis=0).filled(0) / 20 + _EXACT
    for at in range(end, len(x)):
        if at in found or (re.match("(?i)av|mean", labels[at]) and _agree(x[at], means, margin)):
            return [*found, *range(at, len(x))]
    return found


def _unlabelled_totals(x: Array, above: Array) -> list[int]:
    """Sums that cannot be chance: exact in every column, and up to a last one that stands out."""
    for rows in np.array([len(x) - 1]), np.arange(len(x)):
        found = _sums(x, above, rows, _EXACT, share=1)
        if len(x) - 1 in found and _stands_out(x, found, 10 if len(found) < 3 else 0):
            return found
    return []


def _sums(x: Array, above: Array, rows: Index, tolerance: float, share: float) -> list[int]:
    """Those of `rows` that add up the rows since the last such one, or all the data `above`."""
    found: list[int] = []
    since = counted_twice = np.zeros(x.shape[1])
    while len(later := rows[rows > max(found[-1:], default=1)][:_LONGEST_GROUP]):
        margin = tolerance * np.abs(x[later])
        is_subtotal = _agree(x[later], above[later] - since, margin, share)
        is_total = _agree(x[later], above[later] - counted_twice, margin, share)
        if not len(sums := later[is_subtotal | is_total]):
            break
        found.append(at := int(sums[0]))
        since, counted_twice = above[at + 1], counted_twice + np.nan_to_num(x[at])
    return found


def _agree(x: Array, expected: Array, margin: Array, share: float = 0.5) -> Mask:
    """Whether this `share` of each row's numbers are as expected. Two zeros say nothing."""
    close = (np.abs(x - expected) < margin).sum(axis=-1)
    counted = (~np.isnan(x) & ((x != 0) | (expected != 0))).sum(axis=-1)
    return np.asarray(close >= np.maximum(share * counted, 1))


def _stands_out(x: Array, totals: Sequence[int], fewest: int) -> bool:
    """Whether in some column of at least `fewest` numbers, the last is far the largest."""
    data = np.nan_to_num(np.abs(np.delete(x, [*totals, len(x) - 1], axis=0)))
    is_long = np.count_nonzero(data, axis=0) >= fewest
    return bool((is_long & (np.abs(x[-1]) / 2 > data.max(axis=0, initial=0))).any())
