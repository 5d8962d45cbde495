"""Lengths of time as users write them: `24h`, `7d`, `12mo`, `3 steps` or a plain number."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, Self

from svrbench.errors import InputError

DAY = 86_400.0
DAYS_IN_A_YEAR = 365.2425

Unit = Literal["seconds", "months", "steps", "plain"]
_UNITS: dict[str, tuple[float, Unit]] = {
    "y|yrs?|years?": (12, "months"),
    "mo|months?": (1, "months"),
    "w|wks?|weeks?": (7 * DAY, "seconds"),
    "d|days?": (DAY, "seconds"),
    "h|hrs?|hours?": (3_600, "seconds"),
    "min|mins|minutes?": (60, "seconds"),
    "s|secs?|seconds?": (1, "seconds"),
    "ms": (0.001, "seconds"),
    "steps?": (1, "steps"),
    "": (1, "plain"),
}
"""For the spellings of each unit, of which the first is printed: its size, and in what."""
_DURATION = re.compile(r"(\d{1,12}(?:\.\d*)?(?:e-?\d\d?)?|\.\d+) *([a-z]*)")


@dataclass(frozen=True)
class Duration:
    """An `amount` of seconds, calendar months, steps of a series, or units of a numeric time."""

    amount: float
    unit: Unit

    @classmethod
    def parse(cls, text: str, flag: str = "") -> Self:
        """The duration that `text` stands for. An error names the `flag` that gave it."""
        if found := _DURATION.fullmatch(text.strip().lower()):
            for spellings, (size, unit) in _UNITS.items():
                amount = float(found[1]) * size
                if re.fullmatch(spellings, found[2]) and (unit != "months" or amount.is_integer()):
                    return cls(amount, unit)
        raise InputError(
            f"Cannot read {text!r} as a duration for {flag}. Write a number with s, min, h, d, w, "
            "mo, y or steps, as in 24h. Months must be whole."
        )

    def __str__(self) -> str:
        for spellings, (size, unit) in _UNITS.items():
            if unit == self.unit and self.amount and (self.amount / size).is_integer():
                return f"{self.amount / size:.12g}{spellings.partition('|')[0].rstrip('?')}"
        return f"{self.amount:.12g}{'s' * (self.unit == 'seconds')}"

    @property
    def length(self) -> float:
        """Its length in days, with months of average length; or its amount, for a numeric time."""
        days = {"seconds": 1 / DAY, "months": DAYS_IN_A_YEAR / 12}.get(self.unit, 1)
        return round(self.amount * days, 12)

    def times(self, factor: float) -> Self:
        """A multiple of it."""
        return replace(self, amount=float(f"{self.amount * factor:.12g}"))


def duration_text(value: Any) -> str:
    """A duration from Python or a spec file, as the command line would give it."""
    return str(
        Duration(value.total_seconds(), "seconds") if isinstance(value, timedelta) else value
    )
