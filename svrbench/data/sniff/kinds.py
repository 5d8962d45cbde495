"""Decide what a column holds and how it is written, from all of its own cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.data.cells import Cells, Words, any_matches, matches
from svrbench.data.columns import read_cells
from svrbench.data.notation import categories, dates, numbers
from svrbench.data.schema import USUAL_MISSING, ColumnSchema, Layout, Mark, lowered
from svrbench.dual.arrays import Index

FEW = 20
"""This many distinct words are categories, whatever they look like."""

MOST_CATEGORIES = 1_000
_SAMPLED = 5_000
_CODE = r"\d\d?[A-Z]"  # a class such as 1A, which is not one ampere
_VERSION = r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d"


def sniff_column(
    cells: Cells, name: str, stated: Mapping[str, Any], prior: ColumnSchema | None, layout: Layout
) -> ColumnSchema:
    """The column's schema: what is `stated`, and for the rest what its cells show.

    Where they show nothing, it is written as `prior` says that it was in training.
    """
    column = ColumnSchema(name, **stated)
    kind = stated.get("kind") or _kind(cells, column, layout)
    found: dict[str, Any] = {}
    if kind == "number":
        found = _number_notation(cells.numerals or cells, column, prior, layout)
    elif kind == "date" and cells.is_text:
        found = {"dates": _date_order(cells.words, column, prior)}
    elif kind == "category" and prior is None:
        found = _category_notation(cells, column)
    column = replace(column, **{**found, **stated, "kind": kind})
    # --decimal and --dates speak of every column, and a schema shows them only where they apply.
    return replace(
        column,
        decimal=column.decimal if kind == "number" else None,
        dates=found.get("dates", column.dates) if kind == "date" else None,
    )


def without_contradicted_marks(
    cells: Sequence[Cells],
    columns: Sequence[ColumnSchema],
    stated: Sequence[Mapping[str, Any]],
    priors: Sequence[ColumnSchema | None],
) -> list[ColumnSchema]:
    """Leave open a decimal mark that was only assumed, if another column shows the other mark.

    So one column never decides how another is read, but it can keep it from being misread.
    """
    texts = [at for at, own in enumerate(cells) if own.is_text and columns[at].decimal]
    shown = {at: _mark_shown(cells[at].numerals or cells[at], columns[at]) for at in texts}
    assumed = [at for at in texts if not shown[at] and "decimal" not in stated[at]]
    # In new rows, only a mark that differs from the training table's is news.
    news = {
        mark
        for at, mark in shown.items()
        if mark and (not any(priors) or ((prior := priors[at]) and prior.decimal != mark))
    }
    doubted = {at for at in assumed if news - {columns[at].decimal}}
    return [replace(c, decimal=None) if at in doubted else c for at, c in enumerate(columns)]


def _kind(cells: Cells, column: ColumnSchema, layout: Layout) -> Any:
    array = cells.array
    if array.null_count == len(array):
        return "empty"
    if pa.types.is_dictionary(array.type) or pa.types.is_boolean(array.type):
        return "category"
    if not cells.is_text:
        return "date" if cells.is_dated else "number"
    if len(array) > 10 * _SAMPLED and not cells.bare:
        # If a random sample has too many categories, so has the whole. That spares a million words.
        rows = np.sort(np.random.default_rng(0).choice(len(array), _SAMPLED, replace=False))
        if _kind(cells.take(rows), column, layout) == "text" and _is_varied(cells.take(rows)):
            return "text"
    # In a typed table, "007" is text on purpose.
    is_wording = cells.is_wording or (layout.is_typed and any_matches(array, r"0\d+"))
    has_format = column.dates not in (None, *dates.ORDERS)
    if not is_wording and not has_format and cells.bare:
        return "empty" if np.isnan(np.fmax.reduce(cells.bare.values)) else "number"

    counts = _counts(cells.words, column)
    if not counts.any():
        return "number" if column.zero else "empty"
    if not is_wording and _holds_dates(cells.words, column, counts):
        return "date"
    if not is_wording and _holds_numbers((cells.numerals or cells).words, column):
        return "number"
    if np.count_nonzero(counts) > 4 * MOST_CATEGORIES:
        return "text"
    distinct = len(read_cells(cells, replace(column, kind="category"))[0].labels)
    filled = counts.sum()
    is_identifier = (2 * distinct > filled > FEW and distinct > FEW) or distinct == filled > 2
    return "text" if is_identifier or distinct > MOST_CATEGORIES else "category"


def _is_varied(cells: Cells) -> bool:
    return len(cells.words.texts) > 2 * MOST_CATEGORIES


def _counts(words: Words, column: ColumnSchema) -> Index:
    """How many rows have each text, with 0 for a mark that stands for a gap or for zero."""
    return np.where(words.among(column.missing_marks | lowered(column.zero)), 0, words.counts)


def _holds_dates(words: Words, column: ColumnSchema, counts: Index) -> bool:
    if _follows_format(words, column):
        return True
    is_like_date = matches(pc.utf8_normalize(words.texts, "NFKC"), dates.PATTERN)
    is_like_date &= ~matches(words.texts, _VERSION) | (column.dates is not None)
    if 2 * counts[is_like_date].sum() <= counts.sum():
        return False
    read = (~np.isnan(words.parsed(dates.parse, order)) for order in _orders(words))
    return bool(2 * max(counts[is_read].sum() for is_read in read) > counts.sum())


def _follows_format(words: Words, column: ColumnSchema) -> bool:
    """Whether the user gave a format of dates, and most of the column is written in it."""
    if column.dates in (None, *dates.ORDERS):
        return False
    counts = _counts(words, column)
    is_read = ~np.isnan(words.parsed(dates.parse_format, column.dates))
    return bool(2 * counts[is_read].sum() > counts.sum())


def _orders(words: Words) -> list[str | None]:
    """The orders of day, month and year that could matter to these texts."""
    return [*dates.ORDERS] if any_matches(words.texts, dates.NEEDS_ORDER) else [None]


def _date_order(words: Words, column: ColumnSchema, prior: ColumnSchema | None) -> str | None:
    """The one order that reads the most cells. None if several do, or if none is needed."""
    if _follows_format(words, column):
        return column.dates
    if prior and _follows_format(words, replace(column, dates=prior.dates)):
        return prior.dates
    if (orders := _orders(words)) == [None]:
        return None
    if column.dates in dates.ORDERS:
        return column.dates
    counts = _counts(words, column)
    read = {order: counts[~np.isnan(words.parsed(dates.parse, order))].sum() for order in orders}
    best = [order for order in orders if read[order] == max(read.values())]
    if prior and prior.dates in best:
        return prior.dates
    if len(best) > 1 and not any_matches(words.texts, r"\d+[-/].*"):
        best = [order for order in best if order != "month-first"]  # nobody writes that with points
    return best[0] if len(best) == 1 else None


def _holds_numbers(words: Words, column: ColumnSchema) -> bool:
    """Whether most cells are numbers, so that any words among them are strays."""
    counts, quantities = _counts(words, column), words.parsed(numbers.Quantities.of)
    is_number = quantities.fit(column.decimal) & (counts > 0)
    if column.unit or column.multipliers:
        return True
    if (matches(words.texts, _CODE) | (counts == 0)).all():
        return False
    found = _unit(words, column)
    units = quantities.units(found["multipliers"])[0]
    is_plain = pc.is_in(units, pa.array(["", found["unit"]])).to_numpy(zero_copy_only=False)
    # Many distinct quantities are numbers even in mixed units, which must then be converted.
    is_mixed = is_number.sum() > max(FEW, 0.9 * np.count_nonzero(counts))
    return bool(2 * counts[is_number & is_plain].sum() > counts.sum() or is_mixed)


def _unit(words: Words, column: ColumnSchema) -> dict[str, Any]:
    """Whether K, M and B multiply; and the unit or currency, if the numbers have only one."""
    quantities = words.parsed(numbers.Quantities.of)
    is_number = quantities.fit(None) & (_counts(words, column) > 0)
    is_number &= ~matches(quantities.digits, "[0.,]+") | ~matches(quantities.suffixes, "")
    suffixes = set(pc.unique(quantities.suffixes.filter(is_number)).to_pylist())
    multipliers = column.multipliers or (
        len(suffixes) > 1 and suffixes <= {"", *numbers.MULTIPLIERS}
    )
    units = quantities.units(multipliers)[0].filter(is_number)
    found = set(pc.unique(units).to_pylist()) - {""}
    unit = found.pop() if len(found) == 1 else ""
    counts = words.counts[is_number]
    is_usual = 2 * counts[~matches(units, "")].sum() > counts.sum() or numbers.is_currency(unit)
    return {"unit": unit if is_usual else "", "multipliers": multipliers}


def _number_notation(
    cells: Cells, column: ColumnSchema, prior: ColumnSchema | None, layout: Layout
) -> dict[str, Any]:
    if not cells.is_text:  # the mark is for later rows, which may be text
        is_real = pa.types.is_floating(cells.array.type)
        parts = (cells.array[:50], cells.array) if is_real else ()
        has_fractions = any(pc.any(pc.greater(part, pc.floor(part))).as_py() for part in parts)
        return {"decimal": "." if has_fractions else None}
    found = {} if cells.bare else _unit(cells.words, column)
    if prior and found:
        found = _unit(cells.words, replace(column, multipliers=prior.multipliers))
        if found["unit"] and (prior.unit or found["unit"] in numbers.MULTIPLIERS):
            found["unit"] = prior.unit  # any other is then refused
    mark = _mark_shown(cells, column) or (prior.decimal if prior else None)
    if mark is None and any_matches(digits := _digits(cells, column), r".*\..*"):
        # 1.234 is a little over one, but for signs of a country that groups thousands by points.
        is_continental = layout.separator == ";" or found.get("unit") == "€"
        mark = None if is_continental or any_matches(digits, r"[-+]?[1-9]\d?\d?") else "."
    return {**found, "decimal": mark}


def _digits(cells: Cells, column: ColumnSchema) -> Any:
    """The column's numbers as they are written, without any unit."""
    if cells.bare and not column.missing:
        return cells.bare.texts
    return cells.words.parsed(numbers.Quantities.of).digits.filter(_counts(cells.words, column) > 0)


def _mark_shown(cells: Cells, column: ColumnSchema) -> Mark | None:
    """The decimal mark that the most numbers need, if any needs one."""
    if bare := cells.bare:
        return bare.mark if any_matches(bare.texts, numbers.SHOWS_DECIMAL_MARK) else None
    counts, quantities = _counts(cells.words, column), cells.words.parsed(numbers.Quantities.of)
    points, commas = quantities.fit("."), quantities.fit(",")
    for_point, for_comma = counts[points & ~commas].sum(), counts[commas & ~points].sum()
    return "," if for_comma > for_point else "." if for_point else None


def _category_notation(cells: Cells, column: ColumnSchema) -> dict[str, Any]:
    texts = cells.words.texts.to_pylist()
    # A declared category is one whatever it is called. Among other words, only "None" is one.
    marks = USUAL_MISSING[1:] if pa.types.is_dictionary(cells.array.type) else ["none"]
    not_missing = (lowered(texts) & set(marks)) - lowered(column.missing)
    # Nobody types both mPa and MPa for one thing, as they do Yes and YES.
    odd = {t for t in texts if t not in (t.lower(), t.upper(), t.title(), t.capitalize())}
    spellings = {categories.label(text, match_case=True) for text in odd}
    alike = Counter(categories.label(text, match_case=False) for text in spellings)
    return {
        "not_missing": tuple(sorted(not_missing)),
        "match_case": max(alike.values(), default=0) > 1,
    }
