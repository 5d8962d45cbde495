"""How a table's times become features. A saved model keeps this, and follows it for new rows."""

from dataclasses import dataclass
from typing import Any, Self

from svrbench.arrays import Array
from svrbench.data.durations import Duration
from svrbench.data.series.times import before


@dataclass(frozen=True)
class Series:
    """Everything that was decided about the times of a table.

    Attributes
    ----------
    time
        The column of times, and perhaps one of hours. With none, the rows' order is the time.
    step
        The usual time from one row of a series to the next.
    group
        The column that tells several series apart.
    slack
        How much later than expected a row may be: an hour, for days that daylight saving moves.
    cycles
        The calendar features: "hour", "weekday" and "season".
    trend
        The feature along which a trend may be fitted.
    horizon
        How long before its time each row is forecast. Only a forecast has this and the rest.
    lags
        How far back the target's earlier values are taken.
    window
        The time over which the target is averaged, up to the origin, to give its level.
    lagged
        The other columns that are taken as they were at the origin.
    usual_break
        The length of the breaks that the series regularly has, such as weekends.
    zone, offsets
        The named time zone of the training rows, and their offsets from UTC in minutes, if any.
    index_name
        If the time is a DataFrame's index: the column that may hold it in a table without one.
    """

    time: tuple[str, ...]
    step: Duration
    group: str | None = None
    slack: float = 0.0
    cycles: tuple[str, ...] = ()
    trend: str | None = None
    horizon: Duration | None = None
    lags: tuple[Duration, ...] = ()
    window: Duration | None = None
    lagged: tuple[str, ...] = ()
    usual_break: float = 0.0
    zone: str | None = None
    offsets: tuple[int, ...] = ()
    index_name: str | None = None

    @classmethod
    def of_record(cls, record: dict[str, Any]) -> Self:
        """The settings that `dataclasses.asdict` made this record of."""
        durations = {name: Duration(**v) for name, v in record.items() if isinstance(v, dict)}
        lags = tuple(Duration(**lag) for lag in record["lags"])
        return cls(**{**record, **durations, "lags": lags})

    @property
    def is_dated(self) -> bool:
        """Whether its times are dates, and not plain numbers."""
        return self.step.unit != "plain"

    def before(self, times: Array, duration: Duration, counts: Array | int = 1) -> Array:
        """The latest times that count as lying `counts` durations before these."""
        return before(times + self.slack, duration, counts) if duration.amount else times
