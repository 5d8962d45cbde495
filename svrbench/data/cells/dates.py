"""Dates and times as days since 1970."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from svrbench.data.cells.numbers import AmbiguousError
from svrbench.data.cells.text import matches
from svrbench.dual.arrays import Array

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?i:am|pm))?"
_TIME = rf"(?:[T ,]+{_CLOCK}(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_LAST = r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)"
_DAYS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    _YEAR_LAST,
    rf"\d{{1,2}}[- ]{_MONTH}[- ,]+(?:\d{{4}}|\d\d)",
    rf"{_MONTH}[- ](?:\d{{1,2}},? )?\d{{4}}",
)
PATTERN = rf"(?:{'|'.join(_DAYS)}){_TIME}|{_CLOCK}"
"""A date with or without a time, or a time of day."""


def read_words(words: Any, order: str | None) -> tuple[Array, str | None]:
    """Each word's value, or NaN for one that is no date; and the order of day and month, if any."""
    texts = pd.Series(pc.if_else(matches(words, PATTERN), words, None).to_pandas(), dtype="string")
    if (year_last := matches(words, _YEAR_LAST + _TIME)).any():
        parts = texts[year_last].str.extract(r"(\d+)([-/.])(\d+).(\d+)(.*)")
        first, mark, second, year, rest = (parts[i] for i in range(5))
        order = order or _order_shown(first.astype(int), second.astype(int), mark)
        if order is None and (first.astype(int) != second.astype(int)).any():
            raise AmbiguousError(int(year_last.argmax()))
        day, month = (first, second) if order == "day-first" else (second, first)
        century = pd.Series(np.where(year.astype(int) < 69, "20", "19"), year.index, "string")
        year = year.where(year.str.len() == 4, century + year)
        texts[year_last] = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest
        # Left in, a month of 13 would be read as a day.
        texts[month.index[month.astype(int) > 12]] = None
    clocks = matches(words, _CLOCK)
    texts[clocks] = "1970-01-01 " + texts[clocks]
    values = in_days(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce"))
    if (rest_of := np.isnan(values) & texts.notna().to_numpy()).any():
        with warnings.catch_warnings(action="ignore"):
            stamps = pd.to_datetime(texts[rest_of], format="mixed", utc=True, errors="coerce")
        values[rest_of] = in_days(stamps)
    return values, order if year_last.any() else None


def in_days(stamps: "pd.Series[Any]") -> Array:
    """Timestamps in UTC, as days since 1970."""
    microseconds = stamps.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.array(microseconds / np.timedelta64(1, "D"), np.float64)


def _order_shown(first: Any, second: Any, mark: Any) -> str | None:
    as_days, as_months = (first > 12).sum(), (second > 12).sum()
    if as_days or as_months:
        return "day-first" if as_days >= as_months else "month-first"
    return "day-first" if (mark == ".").all() else None  # nobody puts the month first there
