"""Numbers and settings as the terminal and the report write them."""

import csv
import io
from collections.abc import Iterable, Mapping

from svrbench.messages import for_reader


def counted(number: int, noun: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def short(value: object) -> str:
    """A parameter's value, to four digits."""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def amount(value: float) -> str:
    """A score or an error, to four digits; but 23,250 and not 2.325e+04."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


def settings(params: Mapping[str, object], shown: Iterable[str]) -> str:
    """As in "C=10 gamma=0.1", for those of `shown` that have a value other than none."""
    given = (name for name in shown if str(params.get(name)).casefold() != "none")
    return " ".join(f"{name}={short(params[name])}" for name in given)


def joined(names: Iterable[str]) -> str:
    """As a flag takes a list: with commas, and double quotes around a name that has one."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


def more_splits(kind: str) -> str:
    """Name the option that gives enough splits of this kind for a test."""
    return for_reader("--repeats 10" if kind == "random" else "--folds 5")
