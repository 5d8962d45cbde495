"""Settle a table's `Series` from the user's options and the rows' times. No value is looked at."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svrbench.arrays import Array
from svrbench.data.durations import DAY, DAYS_IN_A_YEAR, Duration
from svrbench.data.options import SplitOptions
from svrbench.data.series.calendar import seasons
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock
from svrbench.errors import InputError

_HOUR = 1 / 24
_MONTH_TOLERANCE = 2.5  # days
_RECENT_LAGS = 3
_WINDOW_STEPS = 4
_USUAL_QUANTILE = 0.9
_LEAST_SEASONS = 2  # that the table must span, for a default lag of one


def plain_series(clock: Clock, history: History) -> Series:
    """The settings of a series with no features yet: its columns, and the spacing of its rows."""
    is_timed = history.times >= np.fmin.reduce(clock.times)
    spaces = np.diff(history.times)[(np.diff(history.groups) == 0) & is_timed[:-1]]
    spaces = spaces if len(spaces) else np.ones(1)
    usual, longer = np.quantile(spaces, [0.5, _USUAL_QUANTILE], method="lower")
    is_moved = clock.is_dated and spaces.min() > 1 - 1.01 * _HOUR and (spaces % 1 > 1e-6).any()
    step = _step(float(usual), is_dated=clock.is_dated)
    breaks = 0.0 if step.unit == "months" else max(float(longer) - step.length, 0.0)
    group = clock.group.name if clock.group else None
    return Series(clock.names, step, group, _HOUR if is_moved else 0.0, usual_break=breaks)


def _step(usual: float, *, is_dated: bool) -> Duration:
    if not is_dated:
        return Duration(usual, "plain").times(1)
    months = round(12 * usual / DAYS_IN_A_YEAR)
    if usual > 28.5 and abs(usual - months * DAYS_IN_A_YEAR / 12) < _MONTH_TOLERANCE:
        return Duration(months, "months")
    return Duration(max(round(usual * DAY, 3), 0.001), "seconds")


def resolved(text: str, flag: str, series: Series) -> Duration:
    """A user's duration in the units of the series. Among dates, a plain number counts steps."""
    given = Duration.parse(text, flag)
    if given.unit == "steps" or (given.unit == "plain" and series.is_dated):
        if not given.amount.is_integer():
            raise InputError(
                f"{flag} counts whole steps, not {text!r}. Or give it a unit, as in 24h."
            )
        return series.step.times(given.amount)
    if given.unit != "plain" and not series.is_dated:
        time = f"{series.time[0]!r} holds numbers" if series.time else "the time is the row's place"
        raise InputError(
            f"{text!r} is a duration for dates, but {time}. Give {flag} a number in the same "
            "units, or a count such as '3 steps'."
        )
    if series.step.unit == "months" and given.unit == "seconds" and given.amount:
        raise InputError(
            f"The rows are {series.step} apart, and months differ in length. Give {flag} in months "
            f"or years, as in 3mo, and not as {text!r}."
        )
    return given


def gap_of(series: Series, options: SplitOptions) -> str:
    """How long before the test rows training ends, as a duration's text, or "" for no gap."""
    gap = resolved(options.gap, "--gap", series) if options.gap else series.horizon
    if gap and series.horizon and gap.length < series.horizon.length:
        raise InputError(
            f"A gap of {options.gap} is shorter than the horizon of {series.horizon}, so the model "
            "would train on values that follow a forecast's origin. Raise --gap, or leave it out."
        )
    return str(gap) if gap and gap.amount else ""


def with_lags(series: Series, times: Array, options: SplitOptions) -> Series:
    """The series as a forecast: with its horizon, its lags, and the window of its level."""
    lags = [resolved(text, "--lags", series) for text in options.lags]
    shortest = min(lags, key=lambda lag: lag.length, default=series.step)
    horizon = resolved(options.horizon, "--horizon", series) if options.horizon else shortest
    span = float(np.nanmax(times) - np.nanmin(times))
    if horizon.length <= 2 * series.slack:
        raise InputError(
            f"A forecast must look ahead. Give --horizon and --lags {series.step} or more."
        )
    if lags and shortest.length < horizon.length:
        raise InputError(
            f"The lag {options.lags[lags.index(shortest)]} is shorter than the horizon of "
            f"{options.horizon}, so its value is not yet known when the forecast is made. Take it "
            "out of --lags, or lower --horizon."
        )
    for flag, duration in ("--horizon", horizon), *(("--lags", lag) for lag in lags):
        if duration.length > span:
            raise InputError(
                f"No row has another {duration} before it, since the table spans less time. "
                f"Shorten {flag}, or add earlier rows."
            )
    lags = _distinct(lags or _default_lags(series.step, horizon, span))
    window = _window(series.step, lags[-1].length - horizon.length)
    return replace(series, horizon=horizon, lags=tuple(lags), window=window)


def whole_periods(period: Duration, least: Duration) -> Duration:
    """The first multiple of `period` that is as long as `least`."""
    return period.times(math.ceil(round(least.length / period.length, 6)))


def _default_lags(step: Duration, horizon: Duration, span: float) -> list[Duration]:
    """The last few values, and those of the last seasons that the table is long enough for.

    The horizon before a season is a lag too: with it, the model can tell how the series has moved
    since that season.
    """
    first = whole_periods(step, horizon)
    lags = [replace(first, amount=first.amount + n * step.amount) for n in range(_RECENT_LAGS)]
    for period in seasons(step):
        last = whole_periods(period, horizon)
        lags += [last, *(replace(last, amount=last.amount + d.amount) for d in (first, period))]
    return [horizon, *(lag.times(1) for lag in lags if _LEAST_SEASONS * lag.length <= span)]


def _window(step: Duration, reach: float) -> Duration:
    """The longest short season, or a few steps, that needs no more history than the lags do."""
    windows = [step.times(n) for n in range(1, _WINDOW_STEPS + 1)]
    windows += [period for period in seasons(step) if period.unit == "months" or period.length <= 7]
    return _distinct([w for w in windows if w.length <= (reach + step.length) * (1 + 1e-6)])[-1]


def _distinct(durations: Sequence[Duration]) -> list[Duration]:
    return sorted(set(durations), key=lambda duration: (duration.length, duration.unit))
