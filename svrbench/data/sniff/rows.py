"""Decide which rows of a file are not data. None is left out for a word: a total must add up."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.cells import Mask
from svrbench.data.columns import label, read_cells
from svrbench.data.notation import WAYS, parse
from svrbench.data.raw import RawTable
from svrbench.data.schema import USUAL_MISSING, ColumnSchema

_TOTAL = r"(?is:.*(?:total|totaal|gesamt|итог|合计|小计|\bsum\b|summe|somme|\bsuma\b).*)"
_SUMMARY = rf"{_TOTAL}|(?i:(?:average|avg|mean|sd|std|stdev|min|max|median|count)s?[.:]?)"
_LONG, _LAST_ROWS, _MOST_COLUMNS, _LONGEST_GROUP = 50_000, 20, 40, 2_000
_ROUNDED, _EXACT = 5e-3, 1e-6  # how far a number may be from a sum, as a share of it


def sniff_rows(
    raw: RawTable, columns: Sequence[ColumnSchema], categories: Collection[str]
) -> tuple[tuple[int, ...], list[str]]:
    """The numbers of comments, footnotes and totals; and a doubt if the last row may be a total.

    A row that is called by one of the `categories` of training is data, whatever its numbers.
    """
    last = {int(raw.rows[at]): raw.texts(at) for at in range(len(raw.rows))[1:][-_LAST_ROWS:]}
    upwards = sorted({**last, **raw.uneven}.items(), reverse=True)
    footnotes = [row for row, _ in takewhile(lambda row: _is_note(raw, columns, *row), upwards)]
    comments = [row for row, cells in raw.uneven.items() if cells[0].startswith("#")]
    count = int(raw.rows.searchsorted(min(footnotes, default=np.inf)))
    with np.errstate(all="ignore"):
        totals, doubts = _totals(raw, columns, count, categories)
    return tuple(sorted({*footnotes, *comments, *totals})), doubts


def swallowed(raw: RawTable, separator: str) -> list[str]:
    """A doubt if a quoted cell holds what look like whole rows, as when an inch mark opens it."""
    for cells in (cells for cells in raw.columns if not cells.plain):
        for at in np.flatnonzero(cells.matches(r"(?s).*[\n\r].*"))[:1000]:
            _, *pieces = re.split(f"[\n\r{re.escape(separator)}]", text := cells.array[at].as_py())
            is_wide = text.count(separator) >= max(len(raw.columns) - 1, 1)
            if is_wide and any(parse(piece.strip()).values for piece in pieces):
                return [
                    f"Row {raw.rows[at]} of {raw.title} opens a quote, which takes in the rows "
                    "below. Close it or remove it. Or, in a schema, set quoted = false if quotes "
                    "are ordinary characters, or quoted = true if this is one cell."
                ]
    return []


def _is_note(raw: RawTable, columns: Sequence[ColumnSchema], row: int, cells: list[str]) -> bool:
    """Whether a row is text that cannot be a row of data, nor the start of one."""
    filled = [at for at, cell in enumerate(cells) if cell]
    if row not in raw.uneven and not len(filled) == 1 < len(cells):
        return not filled
    at = min(filled[0], len(columns) - 1)
    text, column = cells[filled[0]], columns[at]
    if len(raw.rows) - raw.columns[at].array.null_count == 1 and column.name.isdecimal():
        return True  # a stray cell, alone in a column with no name
    has_units = any(each.unit or each.multipliers for each in columns)
    is_value = [bool(p.values and (has_units or not p.unit)) for p in map(parse, cells)]
    if is_value[filled[0]] or text.lower() in USUAL_MISSING:
        return False
    if re.match(r"[*#]|.*:( |$)", text) or (column.kind in WAYS and not any(is_value)):
        return True
    if row not in raw.uneven:
        return False
    is_sentence = len(cells) == 1 and re.match(r"[(`]|.* .* ", text)
    if is_sentence and not any(other.startswith(text) for other in raw.columns[0].words.texts):
        return True
    return row - 1 in raw.blank or (len(cells) > len(columns) and not any(is_value))


def _totals(
    raw: RawTable, columns: Sequence[ColumnSchema], count: int, categories: Collection[str]
) -> tuple[list[int], list[str]]:
    """The numbers of the totals among the first `count` rows, and any doubt about the last."""
    numeric = [at for at, column in enumerate(columns) if column.kind == "number"][:_MOST_COLUMNS]
    values = [read_cells(raw.columns[at], columns[at])[0].values[:count] for at in numeric]
    if not numeric or count < 3 or (count > _LONG and not _may_end_in_summary(raw, values)):
        return [], []
    x, labels = np.column_stack(values), dict[int, str]()
    for cells in (cells for cells in raw.columns if cells.is_text and not cells.plain):
        rows = np.flatnonzero(cells.matches(_SUMMARY)[:count]).tolist()
        labels |= {at: cells.array[at].as_py().strip() for at in rows}
    known = {word for word in {*labels.values()} if {word, label(word, False)} & {*categories}}
    found = _labelled_totals(x, labels) or _unlabelled_totals(x)

    word, ends = labels.get(count - 1, ""), zip(raw.texts(count - 1), columns, strict=True)
    is_called = count - 1 not in found and word not in known and re.fullmatch(_TOTAL, word)
    is_misplaced = any(text == word and column.kind in WAYS for text, column in ends)
    if is_called and (is_misplaced or _stands_out(x, [], 5)):
        return [], [
            f"Row {raw.rows[count - 1]} of {raw.title} looks like a total, but is not the sum of "
            "the rows above. Remove it, or list it in a schema's skip_rows; to keep it, set "
            "skip_rows = []."
        ]
    return [int(raw.rows[at]) for at in found if labels.get(at) not in known], []


def _may_end_in_summary(raw: RawTable, values: Sequence[Array]) -> bool:
    """Whether a long table is worth searching: it ends in a word for one, or in huge numbers."""
    end = np.abs(np.nan_to_num([each[-_LONGEST_GROUP:] for each in values]))
    is_huge = end[:, -_LAST_ROWS:].max(axis=1) / 10 > end[:, :-_LAST_ROWS].max(axis=1)
    return is_huge.any() or any(re.fullmatch(_SUMMARY, t) for t in raw.texts(len(values[0]) - 1))


def _labelled_totals(x: Array, labels: dict[int, str]) -> list[int]:
    """Rows called a total that add up; and at the end, a true average and any later statistics."""
    called = [at for at in sorted(labels) if re.fullmatch(_TOTAL, labels[at])]
    # A total may show a rate in some columns. If none ends the table, most columns must add up.
    found = _sums(x, np.array(called, int), _ROUNDED, share=0.5 if len(x) - 1 in labels else 0.6)
    ordinary = {labels[at] for at in {*called} - {*found}}  # such as a brand called Total
    found, end = [at for at in found if labels[at] not in ordinary], len(x)
    uses = Counter(labels.values())
    while end > 2 and uses[labels.get(end - 1, "")] == 1:
        end -= 1  # the data ends where each further row has a label of its own
    data = np.ma.masked_invalid(np.delete(x[:end], [at for at in found if at < end], axis=0))
    means, margin = data.mean(axis=0).filled(np.nan), data.std(axis=0).filled(0) / 20 + _EXACT
    for at in range(end, len(x)):
        if at in found or (re.match("(?i)av|mean", labels[at]) and _agree(x[at], means, margin)):
            return [*found, *range(at, len(x))]
    return found


def _unlabelled_totals(x: Array) -> list[int]:
    """Sums that cannot be chance: exact in every column, and up to a last one that stands out."""
    for rows in np.array([len(x) - 1]), np.arange(len(x)):
        found = _sums(x, rows, _EXACT, share=1)
        if len(x) - 1 in found and _stands_out(x, found, 10 if len(found) < 3 else 0):
            return found
    return []


def _sums(x: Array, rows: Index, tolerance: float, share: float) -> list[int]:
    """Those of `rows` that add up the rows since the last such one, or all the data above."""
    found: list[int] = []
    running = np.nancumsum(x, axis=0)
    since = counted_twice = np.zeros(x.shape[1])
    while len(later := rows[rows > max(found[-1:], default=1)][:_LONGEST_GROUP]):
        above, margin = running[later - 1], tolerance * np.abs(x[later])
        is_subtotal = _agree(x[later], above - since, margin, share)
        is_total = _agree(x[later], above - counted_twice, margin, share)
        if not len(sums := later[is_subtotal | is_total]):
            break
        found.append(at := int(sums[0]))
        since, counted_twice = running[at], counted_twice + np.nan_to_num(x[at])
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
