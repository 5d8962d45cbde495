"""The past values of the target among which a naive forecast chooses."""

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.durations import Duration
from svrbench.data.series.calendar import seasons
from svrbench.data.series.timeline import Timeline
from svrbench.data.series.times import before


def past_values(timeline: Timeline, train: Index, test: Index) -> tuple[Array, Array]:
    """For the training rows and the test rows, the target's values that were known at the origin.

    The first column is the last such value. Each other one is the last that lies a whole number of
    seasons before the row, or NaN. A time that is no date has no seasons, so its lags stand in.

    Without a horizon, all test rows have the end of training as their origin. The training rows
    are then divided into windows as long as the test's, each with its start as its origin.
    """
    series, history = timeline.series, timeline.history
    # Lookups in the history's own order are several times faster than scattered ones.
    places, rows = np.unique(timeline.places[np.append(train, test)], return_inverse=True)
    times, groups = history.times[places], history.groups[places]
    if series.horizon:
        origins = series.before(times, series.horizon)
    else:
        end = times[rows[: len(train)]].max()
        window = max(min(times.max() - end, (end - times.min()) / 2), series.step.length)
        ends = end + window * np.minimum(np.ceil(((times - end) / window).round(6)) - 1, 0)
        origins = before(ends, Duration(0, "plain"))
    lookups = [origins]
    for period in seasons(series.step) if series.is_dated else series.lags:
        # Months differ in length, so a count of them is not simply rounded up.
        tolerance = (3 if period.unit == "months" else 1e-9) / period.length
        counts = np.maximum(np.ceil((times - origins) / period.length - tolerance), 1)
        lookups.append(np.minimum(series.before(times, period, counts), origins))
    values = [history.latest(history.target, history.find(groups, each)) for each in lookups]
    own, tested = np.split(np.column_stack(values)[rows], [len(train)])
    return own, tested
