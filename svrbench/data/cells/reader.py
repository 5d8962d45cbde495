"""Decide what a column holds, and read it."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.data.cells import dates, numbers
from svrbench.data.cells.columns import FEW, Column, Kind, Notation
from svrbench.data.cells.text import Distinct, Mask, matches
from svrbench.data.options import Reading
from svrbench.data.raw import Raw
from svrbench.dual.arrays import LARGEST_VALUE, Array
from svrbench.errors import InputError

MOST_CATEGORIES = 1_000
_MANY = 5_000
_LARGEST_SHARE = 2  # beside larger plain numbers, 5% may well be their 5, and not 0.05
_UNKNOWN = Notation()


class ColumnReader:
    """Reads the columns of one table. Several threads may share it."""

    def __init__(self, raw: Raw, options: Reading) -> None:
        self.raw, self._options = raw, options
        texts = [cells for cells in raw.columns if _is_text(cells.type)]
        self._style = raw.style or numbers.Style.of(texts, options.decimal)

    def read(
        self,
        position: int,
        kind: Kind | None = None,
        like: Notation = _UNKNOWN,
        largest: float = 0,
    ) -> Column:
        """The column at `position`: as `kind`, or else as whatever it turns out to hold.

        What its own table leaves in doubt is settled as in the training rows, which had the
        notation `like` and sizes up to `largest`.
        """
        style = self._style.with_default(like.mark)
        name, cells = self.raw.names[position], self.raw.columns[position]
        if pa.types.is_dictionary(cells.type) or pa.types.is_boolean(cells.type):
            kind = kind or Kind.CATEGORY
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        try:
            if kind is not Kind.CATEGORY and (typed := self._typed(name, cells, style)) is not None:
                column = typed
            elif kind is None and self._starts_with_identifiers(cells):
                return Column(name, Kind.IDENTIFIER, np.empty(0))
            else:
                text = Distinct.of(cells, self._options.na_values)
                column = self._of_text(position, text, kind, style, like.order)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"Column {name!r} of {self.raw.title} holds {cells.type}, and not numbers, "
                "dates or text. Convert it, or leave it out with --drop."
            ) from error
        if column.kind is Kind.NUMBER:
            column = replace(column, values=self._checked(position, column.values))
        if np.isnan(column.values[:1]).all() and np.isnan(column.values).all():
            return replace(column, kind=kind or Kind.EMPTY)
        if kind not in (None, column.kind):
            raise self.fault(position, int(np.isnan(column.values).argmin()), f"is not a {kind}.")
        if like.unit and column.notation.unit not in (None, like.unit):
            problem = f"is in another unit than the training rows' {like.unit}. Convert the column."
            raise self.fault(position, int(np.isnan(column.values).argmin()), problem)
        if column.notation.unit == "%" and not like.unit and largest > _LARGEST_SHARE:
            problem = "is a percentage, and the training rows were not. Write it as they were."
            raise self.fault(position, int(np.isnan(column.values).argmin()), problem)
        return column

    def holds_dates(self, position: int) -> bool:
        """Whether the column starts with dates. This never refuses anything."""
        cells = self.raw.columns[position]
        if not _is_text(cells.type):
            return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))
        head = Distinct.of(cells[:1000], self._options.na_values)
        return head.share(matches(head.words, dates.PATTERN)) > 0.5

    def fault(self, position: int, row: int, problem: str) -> InputError:
        """An error that names one cell."""
        cell = self.raw.columns[position][row].as_py()
        shown = (
            "an empty cell" if cell is None else repr(cell[:40] if isinstance(cell, str) else cell)
        )
        return InputError(
            f"In {self.raw.title}, {shown} in row {self.raw.rows[row]} of column "
            f"{self.raw.names[position]!r} {problem}"
        )

    def _starts_with_identifiers(self, cells: Any) -> bool:
        """Whether a long column's first rows settle it, which saves tidying a million words."""
        if len(cells) < 10 * _MANY:
            return False
        words = Distinct.of(cells[:_MANY], self._options.na_values).words
        is_value = (
            matches(words, dates.PATTERN)
            | matches(words, r"\PL*\d\PL*")
            | numbers.are_quantities(words)
        )
        return len(words) > 0.9 * _MANY and not is_value.any()

    def _typed(self, name: str, cells: Any, style: numbers.Style) -> Column | None:
        """The column, if it needs no look at its words."""
        notation = Notation(style.mark)
        if _is_text(cells.type):
            plain = numbers.read_plain(cells, style)
            return None if plain is None else Column(name, Kind.NUMBER, plain, (), notation)
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return Column(
                name, Kind.DATE, dates.in_days(pd.to_datetime(cells.to_pandas(), utc=True))
            )
        if pa.types.is_duration(cells.type):
            return Column(name, Kind.NUMBER, cells.to_pandas().dt.total_seconds().to_numpy(float))
        if pa.types.is_time(cells.type) or pa.types.is_binary(cells.type):
            return None
        return Column(
            name, Kind.NUMBER, cells.cast(pa.float64(), safe=False).to_numpy(), (), notation
        )

    def _of_text(
        self,
        position: int,
        text: Distinct,
        kind: Kind | None,
        style: numbers.Style,
        order: str | None,
    ) -> Column:
        name = self.raw.names[position]
        if kind is Kind.CATEGORY:
            return _categories(name, text)
        is_date = kind is Kind.DATE or (
            kind is None and text.share(matches(text.words, dates.PATTERN)) > 0.5
        )
        try:
            if is_date:
                values, order = dates.read_words(text.words, self._options.dates or order)
                notation = Notation(order=order)
            else:
                values, mark, unit = numbers.read_words(text.words, style)
                notation = Notation(mark, unit)
        except numbers.AmbiguousError as error:
            flag = "--dates day-first or month-first" if is_date else "--decimal ',' or '.'"
            row = text.first_row(np.arange(len(text.words)) == error.args[0])
            raise self.fault(position, row, f"can be read in two ways. Give {flag}.") from None

        unread = np.isnan(values)
        if not unread.any():
            return Column(
                name, Kind.DATE if is_date else Kind.NUMBER, text.spread(values), (), notation
            )
        if kind or is_date or _mostly_numbers(text, ~unread):
            remedy = "Correct it, or give it to --na-values"
            remedy += "." if kind else "; or name the column in --categorical or --drop."
            if kind and unread.all():
                remedy = f"The column must hold {kind}s."
            if notation.order:
                remedy += f" It was read {notation.order}, which --dates can change."
            problem = f"is not a {Kind.DATE if is_date else Kind.NUMBER}. {remedy}"
            raise self.fault(position, text.first_row(unread), problem)

        column = _categories(name, text)
        count, filled = len(column.labels), np.count_nonzero(text.codes >= 0)
        if (2 * count > filled > FEW and count > FEW) or count == filled > 2:
            return replace(column, kind=Kind.IDENTIFIER)
        if count > MOST_CATEGORIES:
            raise InputError(
                f"Column {name!r} of {self.raw.title} has {count:,} categories, and each would "
                "become a feature. Leave it out with --drop, or insist with --categorical."
            )
        return column

    def _checked(self, position: int, values: Array) -> Array:
        for mark in self._options.na_values:
            with suppress(ValueError):
                values = np.where(values == float(mark), np.nan, values)
        if (
            max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
            > LARGEST_VALUE
        ):
            huge = np.abs(values) > LARGEST_VALUE
            problem = f"is beyond ±{LARGEST_VALUE:g}. Correct it, or give it to --na-values."
            raise self.fault(position, int(huge.argmax()), problem)
        return values


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _mostly_numbers(text: Distinct, read: Mask) -> bool:
    """Whether words that are not numbers are strays, and not categories among others."""
    quantities = numbers.are_quantities(text.words)
    return text.share(read) > 0.5 or (quantities.sum() > FEW and quantities.mean() > 0.9)


def _categories(name: str, text: Distinct) -> Column:
    codes = text.spread(np.arange(len(text.words), dtype=float))
    return Column(name, Kind.CATEGORY, codes).relabelled([*map(_label, text.words.to_pylist())])


def _label(word: str) -> str:
    """One spelling for "Yes" and "YES.". In short codes, such as "Aa" and "AA", case matters."""
    word = unicodedata.normalize("NFKC", word)  # an older Arrow leaves accents apart
    word = re.sub(r"^(-?\d+)\.0*$", r"\1", " ".join(word.replace("\0", "").split())).removesuffix(
        "."
    )
    return word.casefold() if len(word) > 2 or word.casefold() == "no" else word
