"""Decide what a column holds and how it is written: by the notation that reads the most cells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from svrbench.arrays import Index
from svrbench.data.cells import FIRST, Cells, Words
from svrbench.data.columns import categories, label
from svrbench.data.notation import MARKS, MULTIPLIERS, ORDERS, factor
from svrbench.data.raw import RawTable
from svrbench.data.schema import USUAL_MISSING, ColumnSchema, Kind, Layout, lowered
from svrbench.threads import in_threads

FEW = 20  # this many distinct words are categories, whatever they look like
MOST_CATEGORIES = 1_000
_MOST_UNITS = 5  # with more, as in 12 High Street, they are no units
_SAMPLED = 5_000
_LONG_DATE = datetime(2024, 11, 11)
_LOOKALIKE = re.compile(r"\d\d?[A-Z]|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")  # class 1A, version 1.2.10
_SHOWS_MARK = r"[-+]?(?:(?:0\d*|\d{4,})?[.,].*\d|\d+[.,](?:\d{1,2}|\d{4,}|.*[eE].*))"
Priors = Sequence[ColumnSchema | None]


def sniff_columns(
    raw: RawTable, layout: Layout, stated: Sequence[Mapping[str, Any]], priors: Priors
) -> list[ColumnSchema]:
    """Each column's schema: what is `stated`, else what its cells show, else as in its prior."""
    shown: dict[int, str] = {}  # the decimal marks that the cells leave no doubt about

    def decide(at: int) -> ColumnSchema:
        cells, column, prior = raw.columns[at], ColumnSchema(**stated[at]), priors[at]
        kind = stated[at].get("kind") or _kind(cells, column, layout)
        found, fixed = dict[str, Any](), dict[str, Any](decimal=None, dates=None)
        if kind == "number":
            cells = cells.numerals or cells
            if mark := _shown_mark(cells, column):
                shown[at] = mark
            found = _unit(cells, column, prior)
            mark = mark or (prior.decimal if prior else None)
            fixed["decimal"] = column.decimal or mark or _assumed_mark(cells, found, layout)
        elif kind == "date":
            fixed["dates"] = _date_order(cells, column, prior)
        elif kind == "category" and not prior:
            found = _spelling(cells, column)
        return ColumnSchema(**{**found, **stated[at], **fixed, "kind": kind})

    columns = in_threads(decide, range(len(stated)), len(raw.rows))
    # One column never decides how another is read. But a decimal mark that was only assumed is
    # left open if another column shows the other one, and did not do so in training.
    marks = {m for at, m in shown.items() if not (p := priors[at]) or (p.name and p.decimal != m)}
    for at, column in enumerate(columns):
        if marks - {column.decimal} and at not in shown and "decimal" not in stated[at]:
            columns[at] = replace(column, decimal=None)
    return columns


def _counts(words: Words, column: ColumnSchema) -> Index:
    """How many rows have each text, with 0 for a mark that stands for a gap or for zero."""
    return np.where(words.marked(column.missing_marks | lowered(column.zero)), 0, words.counts)


def _readable(words: Words, column: ColumnSchema, kind: Kind, ways: Sequence[str]) -> Counter[str]:
    """How many rows each of `ways` can read. Of those that tie, the first stays first."""
    counts = _counts(words, column)
    return Counter({way: counts[~np.isnan(words.values(kind, way))].sum() for way in ways})


def _kind(cells: Cells, column: ColumnSchema, layout: Layout) -> Kind:
    array, plain = cells.array, cells.plain
    if array.null_count == len(array):
        return "empty"
    if plain and plain.kind == "number" and column.dates and "%" in column.dates:
        if _are_dates(cells.words, column, column.dates):
            return "date"
        column = replace(column, dates=None)
    if not cells.is_text:
        is_category = pa.types.is_dictionary(array.type) or pa.types.is_boolean(array.type)
        return "category" if is_category else plain.kind if plain else "text"
    # ARFF declares its strings to be words, and in any typed table "007" is text on purpose.
    is_wording = layout.format == "arff" or (layout.is_typed and cells.any_matches(r"0\d+"))
    if plain and not is_wording and plain.stands_under(column):
        return "empty" if np.isnan(np.fmax.reduce(plain.values)) else plain.kind
    if len(array) > 10 * _SAMPLED and len(array[:_SAMPLED].unique()) > _SAMPLED / 2:
        # A random sample shows free text as surely as a million words would.
        sample = cells.take(np.unique(np.random.default_rng(0).integers(len(array), size=_SAMPLED)))
        if len(sample.words.texts) > _SAMPLED / 2 and _kind(sample, column, layout) == "text":
            return "text"

    words = cells.words
    if not (rows := (counts := _counts(words, column)).sum()):
        return "number" if column.zero else "empty"
    is_wording |= sum(compress(counts, map(_LOOKALIKE.fullmatch, words.texts))) > rows / 2
    dates = _readable(words, column, "date", [*filter(None, [column.dates]), *ORDERS])
    if max(dates.values()) > rows / 2 and (column.dates or not is_wording):
        return "date"
    numbers, units = _units(words, column)
    most_units = _MOST_UNITS if np.count_nonzero(counts) > FEW else 1  # unlike 1 bed and 2 beds
    has_few_units = len({*map(_unmultiplied, units)} - {""}) <= most_units
    if numbers > rows / 2 and has_few_units and (column.unit or not is_wording):
        return "number"
    if np.count_nonzero(counts) > 4 * MOST_CATEGORIES:
        return "text"
    distinct = len(categories(words, column).labels)
    is_identifier = distinct > max(FEW, rows / 2) or distinct == rows > 2
    return "text" if is_identifier or distinct > MOST_CATEGORIES else "category"


def _are_dates(words: Words, column: ColumnSchema, form: str) -> bool:
    """Whether most bare numbers are dates in full: %Y%m%d reads 20240131, but also 245011."""
    counts, width = _counts(words, column), len(_LONG_DATE.strftime(form))
    is_full = np.array([len(text) == width for text in words.texts], bool)
    return bool(counts[is_full & ~np.isnan(words.values("date", form))].sum() > counts.sum() / 2)


def _date_order(cells: Cells, column: ColumnSchema, prior: ColumnSchema | None) -> str | None:
    """The one order or format that reads the most cells. None if several do, or none is needed."""
    preferred = [*filter(None, [column.dates, prior.dates if prior else None])]
    if cells.plain and cells.plain.kind == "number":  # only a format reads 20240131
        return next((way for way in preferred if "%" in way), None)
    if not cells.is_text or (cells.plain and cells.plain.stands_under(column)):
        return None
    if column.dates in ORDERS:
        return column.dates
    rows = _readable(cells.words, column, "date", [*preferred, *ORDERS])
    best = [way for way in rows if rows[way] == max(rows.values())]
    if best == ["day-first", "month-first"] and not cells.any_matches(r"\d+[-/].*"):
        return "day-first"  # nobody writes the month first with points
    return best[0] if best[0] in preferred or len(best) == 1 else None


def _units(words: Words, column: ColumnSchema) -> tuple[int, Counter[str]]:
    """How many cells are numbers; and how many are in each unit, which a bare 0 does not show."""
    values, units = np.fmax(*(words.values("number", mark) for mark in MARKS)), Counter[str]()
    counts = _counts(words, column) * ~np.isnan(values)
    for unit, value, count in zip(words.units, values.tolist(), counts.tolist(), strict=True):
        units[unit] += count if unit or value else 0
    return counts.sum(), +units


def _unmultiplied(unit: str) -> str:
    return unit[:-1] if unit[-1:] in MULTIPLIERS and not unit[-2:-1].isalpha() else unit


def _unit(cells: Cells, column: ColumnSchema, prior: ColumnSchema | None) -> dict[str, Any]:
    """The unit, and whether K, M and B multiply, that read the most cells."""
    if not cells.is_text or cells.plain:
        return {}
    _, units = _units(cells.words, column)
    common = sorted(units, key=lambda unit: (-units[unit], unit))[:_MOST_UNITS]
    written = [(unit, False) for unit in common]
    multiplied = [(_unmultiplied(unit), True) for unit in common]
    # New rows keep their training's unit. Without one, their 5K is 5,000 before it is 5 kelvin.
    options = [(own.unit, own.multipliers) for own in (prior, column) if own] + [("", False)]
    options += written + multiplied if not prior else [] if prior.unit else multiplied + written
    unit, multipliers = max(
        options, key=lambda o: sum(units[u] for u in units if factor(u, *o) > 0)
    )
    return {"unit": unit, "multipliers": multipliers}


def _shown_mark(cells: Cells, column: ColumnSchema) -> str | None:
    """The decimal mark that reads the most cells, if some cell can have only one, as 0.5 can."""
    if not cells.is_text or cells.plain:
        mark = cells.plain.mark if cells.plain else None
        return mark if mark and cells.any_matches(_SHOWS_MARK) else None
    points, commas = (np.isnan(cells.words.values("number", mark)) for mark in MARKS)
    is_shown = _counts(cells.words, column)[points != commas].any()
    return _readable(cells.words, column, "number", MARKS).most_common()[0][0] if is_shown else None


def _assumed_mark(cells: Cells, unit: Mapping[str, Any], layout: Layout) -> str | None:
    """A point, so that 1.234 is a little over one, but for signs that points group thousands."""
    if cells.plain and not cells.is_text:  # the mark is for later rows, which may be text
        parts = cells.plain.values[:FIRST], cells.plain.values
        return "." if any((part > np.floor(part)).any() for part in parts) else None
    if not cells.is_text or (cells.plain and not cells.plain.mark):
        return None
    is_european = layout.separator == ";" or unit.get("unit") == "€"
    is_open = is_european or cells.any_matches(r"\D*[1-9]\d?\d?(?:[^\d.]\D*|.?m[23])?|.*\d,\d.*")
    return "." if cells.any_matches(r".*\d\.\d.*") and not is_open else None


def _spelling(cells: Cells, column: ColumnSchema) -> dict[str, Any]:
    """Which usual marks of a missing value are categories here, and whether case matters."""
    texts = cells.words.texts
    # A declared category is one whatever it is called. Among other words, only "None" is one.
    marks = {*USUAL_MISSING} - {""} if pa.types.is_dictionary(cells.array.type) else {"none"}
    kept = sorted((lowered(texts) & marks) - lowered(column.missing))
    # Nobody types both mPa and MPa for one thing, as they do Yes and YES.
    unusual = (t for t in texts if t not in (t.lower(), t.upper(), t.title(), t.capitalize()))
    odd = {label(text, match_case=True) for text in unusual}
    alike = {label(text, match_case=False) for text in odd}
    return {"not_missing": tuple(kept), "match_case": len(alike) < len(odd)}
