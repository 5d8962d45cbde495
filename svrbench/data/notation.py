"""What one cell's text may mean, as a number or a date in any way that people write them."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

MARKS, ORDERS = (".", ","), ("day-first", "month-first", "year-first")
WAYS = {"number": MARKS, "date": ORDERS}
"""The ways to write each kind of value: its decimal marks, or its orders of day, month and year."""

MULTIPLIERS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_LONGEST = 100  # characters of a value

_CURRENCY = re.compile(r"[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)\b")
_SYMBOL = r"(?:[^\W\d_]|[%°/$€£¥₹])"
_NUMBER = re.compile(
    rf"([-+(]?)(?:({_CURRENCY.pattern}) *([-+(]?))?"
    r"((?:[\d.,][\d.,'’ ]*)?\d)\.?([eE][-+]?\d+)?"
    rf"([-)]?) ?({_SYMBOL}(?:{_SYMBOL}|[ .])*|{_SYMBOL}*m[23])?(\)?)"
)
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "#-": -1, "(#)": -1}  # around the digits, which are the #
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{mark}](\d+))?")
    for mark, group in ((".", "[, '’]"), (",", "[. '’]"))
}

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DATES = {  # each pattern, with the orders that it counts for
    rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}": ("day-first",),
    rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}": ("month-first",),
    rf"(?P<year>\d\d)[-/.]{_MONTH}[-/.]{_DAY}": ("year-first",),
    rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}": ORDERS,
    rf"{_DAY}[- ]{_MONTH_NAME}[- ,]+{_YEAR}": ORDERS,
    rf"{_MONTH_NAME}[- ](?:{_DAY},? )?(?P<year>\d{{4}})": ORDERS,
    r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)": ORDERS,
    rf"{_MONTH}/(?P<year>(?:1[89]|20)\d\d)": ORDERS,
}
_DATE_PATTERNS = [(re.compile(pattern), orders) for pattern, orders in _DATES.items()]
_TIME = re.compile(
    r"(?:^|[T ,]+)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([aApP][mM])?"
    r"(?: ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?))?$"
)


class Parsed(NamedTuple):
    """A text's value in each of the `WAYS` that can read it, and the currency and unit beside it.

    `1,234` has a value for each decimal mark, `0,5` has one, and a word has none.
    """

    kind: Literal["number", "date", "word"]
    values: dict[str, float]
    unit: str = ""


_WORD = Parsed("word", {})


def parse(text: str) -> Parsed:
    """Find every reading of a trimmed text. Dates are given in days since 1970, in UTC."""
    if not text.isascii():
        text = re.sub(r"(?<=\d)(?=[¹²³⁰-₉])", "^", text)  # or 10² would become 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return (len(text) <= _LONGEST and (_number(text) or _date(text))) or _WORD


def factor(written: str, unit: str, multipliers: bool) -> float:
    """What the unit `written` beside a number multiplies it by, or NaN if it is not `unit`."""
    if written == unit or (not written and _CURRENCY.fullmatch(unit)):  # money needs no sign
        return 1
    if multipliers and written[-1:] in MULTIPLIERS:
        return MULTIPLIERS[written[-1]] * factor(written[:-1], unit, multipliers=False)
    return math.nan


def _number(text: str) -> Parsed | None:
    if text.endswith("-") and _CURRENCY.fullmatch(text[:-1].rstrip()):
        text = f"{text[:-1]} 0"  # accountants write zero as $ -
    if not (match := _NUMBER.fullmatch(text)):
        return None
    before, currency, inside, digits, exponent, after, suffix, end = match.groups("")
    sign, values = _SIGNS.get(f"{before}{inside}#{after}{end}"), {}
    for mark, pattern in _DIGITS.items():
        if sign and (parts := pattern.fullmatch(digits)):
            whole = "".join(filter(str.isdecimal, parts[1]))
            values[mark] = sign * float(f"{whole}.{parts[2] or 0}{exponent}")
    return Parsed("number", values, currency + suffix) if values else None


def _date(text: str) -> Parsed | None:
    seconds = 0.0
    if ":" in text and (time := _TIME.search(text)):
        hour, minute, second, half, sign, zone_hours, zone_minutes = time.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
        zone = (-1 if sign == "-" else 1) * (60 * int(zone_hours) + int(zone_minutes))
        seconds = 60 * (60 * hours + int(minute) - zone) + float(second)
        text = text[: time.start()] or "1970-01-01"
    values = {order: (86_400 * day + seconds) / 86_400 for order, day in _days(text).items()}
    return Parsed("date", values) if values else None


@lru_cache(2**14)  # many times share one day
def _days(text: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for pattern, orders in _DATE_PATTERNS:
        if match := pattern.fullmatch(text.lower()):
            year, month, day = (match.groupdict().get(p) or "1" for p in ("year", "month", "day"))
            century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            with suppress(ValueError):  # there is no such day
                elapsed = date(century + int(year), number, int(day)) - date(1970, 1, 1)
                found |= dict.fromkeys(orders, elapsed.days)
    return found
