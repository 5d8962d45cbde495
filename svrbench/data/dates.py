"""Dates and times as days since 1970, in UTC."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.arrays import Array
from svrbench.data.cells import matches
from svrbench.errors import InputError

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?i:am|pm))?"
_TIME = rf"(?:[T ,]+{_CLOCK}(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR = r"(?:\d{4}|\d\d)"
_SELF_EVIDENT = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    rf"\d{{1,2}}[- ]{_MONTH}[- ,]+{_YEAR}",
    rf"{_MONTH}[- ](?:\d{{1,2}},? )?\d{{4}}",
)
_NUMERIC_MONTH = r"(0?[1-9]|1[0-2])/((?:1[89]|20)\d\d)"

NEEDS_ORDER = rf"(\d{{1,2}})[-/.](\d{{1,2}})[-/.]({_YEAR})({_TIME})"
"""Three numbers that may be the day, the month and the year in more than one order."""

PATTERN = rf"(?:{'|'.join(_SELF_EVIDENT)}){_TIME}|{NEEDS_ORDER}|{_NUMERIC_MONTH}|{_CLOCK}"
"""A date with or without a time, a month, or a time of day."""

ORDERS = {"day-first": r"\3-\2-\1\4", "month-first": r"\3-\1-\2\4", "year-first": r"\1-\2-\3\4"}
"""How each order turns `NEEDS_ORDER` into year, month and day."""


def check_order(dates: str | None) -> None:
    """Refuse what is neither an order nor a format."""
    try:
        if dates is not None and dates not in ORDERS:
            pd.to_datetime(["x"], format=dates if "%" in dates else "%Q", errors="coerce")
    except Exception as error:  # pandas raises ValueError, or the error of its regular expression
        raise InputError(
            f"dates must be {', '.join(ORDERS)} or a format such as %d.%m.%y, not {dates!r}."
        ) from error


def parse(texts: Any, dates: str | None) -> Array:
    """Each text's value, or NaN if it is no date.

    `dates` is one of `ORDERS`, or a format of `strptime`. With None, a date is read only if every
    order that can read it gives the same day.
    """
    texts = pc.utf8_normalize(texts, "NFKC")
    if dates not in (None, *ORDERS):
        values = parse_format(texts, dates)
        return np.where(np.isnan(values), _parse_in_order(texts, None), values)
    values = _parse_in_order(texts, dates)
    if dates is None and (open_ := matches(texts, NEEDS_ORDER)).any():
        readings = np.array([_parse_in_order(texts.filter(open_), order) for order in ORDERS])
        earliest, latest = np.fmin.reduce(readings), np.fmax.reduce(readings)
        values[open_] = np.where(earliest == latest, earliest, np.nan)
    return values


def parse_format(texts: Any, form: str | None) -> Array:
    """Each text's value, or NaN if it is not in this format of `pandas.to_datetime`."""
    with warnings.catch_warnings(action="ignore"):
        stamps = pd.to_datetime(texts.to_pandas(), format=form, utc=True, errors="coerce")
    return in_days(pa.array(stamps, from_pandas=True))


def in_days(array: Any) -> Array:
    """An Arrow column of dates, timestamps or durations, as days."""
    unit = pa.duration("us") if pa.types.is_duration(array.type) else pa.timestamp("us")
    microseconds = array.cast(unit, safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(microseconds.to_numpy(zero_copy_only=False) / 86_400e6)


def _parse_in_order(texts: Any, order: str | None) -> Array:
    texts = pc.if_else(matches(texts, PATTERN), texts, None)
    rewrites = {
        f"^{NEEDS_ORDER}$": ORDERS.get(order or "", ""),
        f"^{_NUMERIC_MONTH}$": r"\2-\1-01",
        f"^({_CLOCK})$": r"1970-01-01 \1",
        # A year of two digits is one from 1969 to 2068.
        rf"^(|\d+[- ]{_MONTH}[- ,]+)(69|[7-9]\d)(-\d|$|[T ,]+\d+:)": r"\119\2\3",
        rf"^(|\d+[- ]{_MONTH}[- ,]+)(\d\d)(-\d|$|[T ,]+\d+:)": r"\120\2\3",
    }
    if not matches(texts.drop_null(), r"\d{4}-.*").all():
        for pattern, replacement in rewrites.items():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    values = parse_format(texts, "ISO8601")
    # pandas' slow way reads the rest. It would take a month of 13 for the day, so that is kept out.
    rest = matches(texts, rf".*{_MONTH}.*|\d{{4}}[-/.](0?\d|1[0-2])[-/.]\d\d?[T ,].*")
    if (rest := rest & np.isnan(values)).any():
        values[rest] = parse_format(texts.filter(rest), "mixed")
    return values
