"""Decide what a column holds and how it is written: by the notation that reads the most cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.arrays import Index
from svrbench.data import dates
from svrbench.data.cells import Cells, Mask, Words, any_matches, matches
from svrbench.data.columns import categories, label
from svrbench.data.numbers import Quantities
from svrbench.data.raw import RawTable
from svrbench.data.schema import USUAL_MISSING, ColumnSchema, Kind, Layout, Mark, lowered
from svrbench.threads import in_threads

FEW = 20  # this many distinct words are categories, whatever they look like
MOST_CATEGORIES = 1_000
_SAMPLED, _VARIED = 5_000, 2 * MOST_CATEGORIES
_LOOKALIKES = r"\d\d?[A-Z]|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d"  # classes such as 1A, and versions
_SHOWS_MARK = r"[-+]?(?:(?:0\d*|\d{4,})?[.,].*|\d+[.,](?:\d{0,2}|\d{4,}|.*[eE].*))"
_Option = TypeVar("_Option")
Priors = Sequence[ColumnSchema | None]


def sniff_columns(
    raw: RawTable, layout: Layout, stated: Sequence[Mapping[str, Any]], priors: Priors
) -> list[ColumnSchema]:
    """Each column's schema: what is `stated`, else what its cells show, else as in its prior."""

    def decide(at: int) -> tuple[ColumnSchema, Mark | None]:
        column, prior, shown = ColumnSchema(**stated[at]), priors[at], None
        if at >= len(raw.columns):  # a sparse file leaves it out
            return column, None
        cells, found = raw.columns[at], dict[str, Any]()
        kind = stated[at].get("kind") or _kind(cells, column, layout)
        if kind == "number":
            found, shown = _number_notation(cells.numerals or cells, column, prior, layout)
        elif kind == "category" and not prior:
            found = _category_notation(cells, column)
        is_written_date = kind == "date" and cells.is_text
        order = _date_order(cells.words, column, prior) if is_written_date else None
        column = replace(column, **{**found, **stated[at], "kind": kind, "dates": order})
        return column if kind == "number" else replace(column, decimal=None), shown

    decided = in_threads(decide, range(len(stated)), len(raw.rows))
    # One column never decides how another is read. But a decimal mark that was only assumed is
    # left open if another column shows the other one, and did not do so in training.
    shown = {
        mark
        for (_, mark), prior in zip(decided, priors, strict=True)
        if mark and (not prior or (prior.name and prior.decimal != mark))
    }
    return [
        replace(c, decimal=None) if shown - {c.decimal} and not (mark or "decimal" in keys) else c
        for (c, mark), keys in zip(decided, stated, strict=True)
    ]


def _counts(words: Words, column: ColumnSchema) -> Index:
    """How many rows have each text, with 0 for a mark that stands for a gap or for zero."""
    return np.where(words.marked(column.missing_marks | lowered(column.zero)), 0, words.counts)


def _best(reads: Mapping[_Option, Mask], counts: Index) -> tuple[list[_Option], float]:
    """Given which texts each option reads: the options that read the most rows, and their share."""
    totals = {option: counts[is_read].sum() for option, is_read in reads.items()}
    most = max(totals.values())
    return [option for option in totals if totals[option] == most], most / max(counts.sum(), 1)


def _kind(cells: Cells, column: ColumnSchema, layout: Layout) -> Kind:
    array = cells.array
    if array.null_count == len(array):
        return "empty"
    if not cells.is_text:
        is_category = pa.types.is_dictionary(array.type) or pa.types.is_boolean(array.type)
        return "category" if is_category else "date" if cells.is_dated else "number"
    bare = cells.bare(column.missing_marks)
    if len(array) > 10 * _SAMPLED and not bare and len(array[:_SAMPLED].unique()) > _VARIED:
        # A random sample shows free text as surely as a million words would.
        sample = cells.take(np.unique(np.random.default_rng(0).integers(len(array), size=_SAMPLED)))
        if len(sample.words.texts) > _VARIED and _kind(sample, column, layout) == "text":
            return "text"
    # In a typed table, "007" is text on purpose.
    is_wording = cells.is_wording or (layout.is_typed and any_matches(array, r"0\d+"))
    if not is_wording and "%" not in (column.dates or "") and bare:
        return "empty" if np.isnan(np.fmax.reduce(bare.values)) else "number"

    counts = _counts(cells.words, column)
    if not counts.any():
        return "number" if column.zero else "empty"
    is_wording |= 2 * counts[matches(cells.words.texts, _LOOKALIKES)].sum() > counts.sum()
    if not is_wording or column.dates or column.unit:
        if _date_orders(cells.words, column, [column.dates])[1] > 0.5:
            return "date"
        if _holds_numbers((cells.numerals or cells).words, column):
            return "number"
    if np.count_nonzero(counts) > 4 * MOST_CATEGORIES:
        return "text"
    distinct = len(categories(cells.words, column).labels)
    is_identifier = FEW < distinct > counts.sum() / 2 or distinct == counts.sum() > 2
    return "text" if is_identifier or distinct > MOST_CATEGORIES else "category"


def _date_orders(
    words: Words, column: ColumnSchema, preferred: Sequence[str | None]
) -> tuple[list[str | None], float]:
    """The orders or formats that read the most cells, with any `preferred` ones first."""
    orders = dates.ORDERS if any_matches(words.texts, dates.NEEDS_ORDER) else [None]
    options = [*(option for option in preferred if option and option not in dates.ORDERS), *orders]
    reads = {option: ~np.isnan(words.parsed(dates.parse, option)) for option in options}
    return _best(reads, _counts(words, column))


def _date_order(words: Words, column: ColumnSchema, prior: ColumnSchema | None) -> str | None:
    """The one order that reads the most cells. None if several do, or if none is needed."""
    preferred = [column.dates, prior.dates if prior else None]
    best, _ = _date_orders(words, column, preferred)
    if column.dates in dates.ORDERS and best != [None]:
        return column.dates
    if len(best) > 1 and not any_matches(words.texts, r"\d+[-/].*"):
        best = [order for order in best if order != "month-first"]  # nobody writes that with points
    favourite = next((option for option in preferred if option and option in best), None)
    return favourite or (best[0] if len(best) == 1 else None)


def _holds_numbers(words: Words, column: ColumnSchema) -> bool:
    """Whether most cells are numbers. In mixed units they must be many, unlike 1 bed, 2 beds."""
    counts, quantities = _counts(words, column), words.parsed(Quantities)
    is_number = quantities.under[column.decimal] & (counts > 0)
    if is_number.sum() > max(FEW, 0.9 * np.count_nonzero(counts)):
        return True
    unit, multipliers, share = _unit(words, column, None)
    others = {*quantities.units(multipliers).filter(is_number).to_pylist()} - {"", unit}
    return share > 0.5 and len(others) + bool(unit) < 2


def _unit(
    words: Words, column: ColumnSchema, prior: ColumnSchema | None
) -> tuple[str, bool, float]:
    """The unit, and whether K, M and B multiply, that read the most cells; and their share."""
    counts, quantities = _counts(words, column), words.parsed(Quantities)
    is_number = quantities.under[column.decimal]
    options = [(own.unit, own.multipliers) for own in (prior, column) if own] + [("", False)]
    # New rows keep their training's unit. Without one, their 5K is 5,000 before it is 5 kelvin.
    for multipliers in () if prior and prior.unit else (bool(prior), not prior):
        units = pc.unique(quantities.units(multipliers).filter(is_number)).to_pylist()
        options += [(unit, multipliers) for unit in sorted(units)[:FEW]]
    best, share = _best({each: is_number & quantities.have_unit(*each) for each in options}, counts)
    return *best[0], share


def _number_notation(
    cells: Cells, column: ColumnSchema, prior: ColumnSchema | None, layout: Layout
) -> tuple[dict[str, Any], Mark | None]:
    """The keys that say how its numbers are written, and the decimal mark that its text shows."""
    if not cells.is_text:  # the mark is for later rows, which may be text
        parts = (cells.array[:50], cells.array) if pa.types.is_floating(cells.array.type) else ()
        is_real = any(pc.any(pc.greater(part, pc.floor(part))).as_py() for part in parts)
        return {"decimal": "." if is_real else None}, None
    shown: Any = None
    if bare := cells.bare(column.missing_marks):
        digits, unit, multipliers = bare.texts if bare.mark else bare.texts[:0], "", False
        shown = bare.mark if any_matches(digits, _SHOWS_MARK) else None
    else:
        counts, quantities = _counts(cells.words, column), cells.words.parsed(Quantities)
        digits, (unit, multipliers, _) = quantities.digits, _unit(cells.words, column, prior)
        marks, _ = _best({mark: quantities.under[mark] for mark in ".,"}, counts)
        is_shown = counts[quantities.under["."] != quantities.under[","]].any()
        shown = marks[0] if is_shown else None
    mark = shown or (prior.decimal if prior else None)
    if mark is None and any_matches(digits, r".*\..*"):
        # 1.234 is a little over one, but for signs that thousands are grouped by points.
        is_european = layout.separator == ";" or unit == "€"
        is_open = is_european or any_matches(digits, r"[-+]?[1-9]\d?\d?|.*,.*")
        mark = None if is_open else "."
    return {"decimal": mark, "unit": unit, "multipliers": multipliers}, shown


def _category_notation(cells: Cells, column: ColumnSchema) -> dict[str, Any]:
    texts = cells.words.texts.to_pylist()
    # A declared category is one whatever it is called. Among other words, only "None" is one.
    marks = {*USUAL_MISSING} - {""} if pa.types.is_dictionary(cells.array.type) else {"none"}
    kept = sorted((lowered(texts) & marks) - lowered(column.missing))
    # Nobody types both mPa and MPa for one thing, as they do Yes and YES.
    unusual = (t for t in texts if t not in (t.lower(), t.upper(), t.title(), t.capitalize()))
    odd = {label(text, match_case=True) for text in unusual}
    alike = Counter(label(text, match_case=False) for text in odd)
    return {"not_missing": tuple(kept), "match_case": len(alike) < len(odd)}
