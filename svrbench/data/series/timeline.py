"""Where the rows of a table stand in time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series
from svrbench.data.series.times import MILLISECONDS_IN_A_DAY


@dataclass(frozen=True, eq=False)
class Clock:
    """Each row's time, or NaN, as read from the columns `names`; and its `group`, if it has one.

    `rows` are the rows' numbers in their file, for messages. `offsets` are the minutes by which
    each local time is ahead of UTC, if the column says so, and `zone` is its named time zone.
    `index_name` is what a DataFrame calls its index of dates.
    """

    names: tuple[str, ...]
    rows: Index
    times: Array
    is_dated: bool
    group: Column | None = None
    offsets: Array | None = None
    zone: str | None = None
    index_name: str | None = None

    @property
    def local_times(self) -> Array:
        """The times as a clock on the wall shows them."""
        if self.offsets is None:
            return self.times
        milliseconds = self.times * MILLISECONDS_IN_A_DAY + 60_000 * self.offsets
        return np.round(milliseconds) / MILLISECONDS_IN_A_DAY

    @property
    def groups(self) -> Index:
        """The number of each row's series. Rows that name none have one to themselves."""
        if self.group is None:
            return np.zeros(len(self.times), np.intp)
        return np.fmax(self.group.values, -1).astype(np.intp) + 1

    @property
    def ordered_times(self) -> Array:
        """The times, with any missing one before all others, so that its row is never tested on."""
        return np.nan_to_num(self.times, nan=np.fmin.reduce(self.times, initial=0) - 1)

    def take(self, rows: Index) -> Self:
        """Some of the rows."""
        group = self.group and self.group.take(rows)
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(
            self, rows=self.rows[rows], times=self.times[rows], group=group, offsets=offsets
        )

    def followed_by(self, other: "Clock") -> Self:
        """These rows, and then those of `other`."""
        group = self.group and other.group and self.group.followed_by(other.group)
        rows, times = np.append(self.rows, other.rows), np.append(self.times, other.times)
        offsets = None
        if self.offsets is not None or other.offsets is not None:
            parts = (
                np.zeros(len(c.times)) if c.offsets is None else c.offsets for c in (self, other)
            )
            offsets = np.concatenate([*parts])
        return replace(self, rows=rows, times=times, group=group, offsets=offsets)


@dataclass(frozen=True, eq=False)
class Timeline:
    """The settings of a table's series, all that was observed of them, and each row's place there.

    A sample or a fold of the table keeps the whole `history`, since it has too few rows to find
    last week's value among them.
    """

    series: Series
    history: History
    places: Index

    def take(self, rows: Index) -> Self:
        """Some of the rows."""
        return replace(self, places=self.places[rows])
