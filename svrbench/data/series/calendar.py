"""The cycles of the calendar, as features and as the seasons of a series."""

import numpy as np

from svrbench.arrays import Array
from svrbench.data.columns import Column
from svrbench.data.durations import DAY, DAYS_IN_A_YEAR, Duration
from svrbench.data.series.settings import Series

_CYCLE_DAYS = {"hour": 1.0, "weekday": 7.0, "season": DAYS_IN_A_YEAR}
_WEEKDAYS = "thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday"
_LEAST_CYCLES = 1.25  # so that the training rows of the usual split span a whole one
_FEWEST_ROWS = 35  # five for each weekday
_FEWEST_STEPS = 1.9  # in a cycle
_MIDNIGHT_SHIFT = 0.6  # days; with it, no time zone's midnight changes its day in summer


def spanned_cycles(times: Array, step: Duration) -> tuple[str, ...]:
    """The cycles that these dates span, and are frequent enough to show."""
    if len(times) < _FEWEST_ROWS:
        return ()
    span = np.nanmax(times) - np.nanmin(times)
    return tuple(
        name
        for name, days in _CYCLE_DAYS.items()
        if _FEWEST_STEPS * step.length <= days <= span / _LEAST_CYCLES
    )


def calendar_columns(series: Series, times: Array) -> list[Column]:
    """The weekday as a category, and the hour and the season as points on a circle."""
    columns = []
    for cycle in series.cycles:
        source = series.time[-1 if cycle == "hour" else 0]
        name = f"{cycle} of {series.time[0]}"
        if cycle == "weekday":
            days = np.floor(times + _MIDNIGHT_SHIFT * bool(series.slack)) % 7
            columns.append(Column(name, "category", days, _WEEKDAYS, source=source))
            continue
        angles = 2 * np.pi * (times / _CYCLE_DAYS[cycle] % 1)
        for wave in np.sin, np.cos:  # rounded, or a wave that is always 0 would be scaled up
            values = wave(angles).round(8)
            columns.append(Column(f"{name} ({wave.__name__})", "number", values, source=source))
    return columns


def seasons(step: Duration) -> list[Duration]:
    """The periods after which a series with this step may repeat itself, from short to long.

    A year is 52 weeks unless the step is in months, so that it ends on the same weekday.
    """
    if step.unit == "seconds":
        periods = [Duration(days * DAY, "seconds") for days in (1, 7, 364)]
    else:
        periods = [Duration(12, "months")] * (step.unit == "months")
    return [period for period in periods if period.length >= _FEWEST_STEPS * step.length]
