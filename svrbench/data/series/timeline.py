"""Where the rows of a table stand in time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.series.history import History
from svrbench.data.series.settings import Series


@dataclass(frozen=True, eq=False)
class Clock:
    """Each row's time, or NaN, as read from the columns `names`; and its `group`, if it has one.

    `rows` are the rows' numbers in their file, for messages.
    """

    names: tuple[str, ...]
    rows: Index
    times: Array
    is_dated: bool
    group: Column | None = None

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
        return replace(self, rows=self.rows[rows], times=self.times[rows], group=group)

    def followed_by(self, other: "Clock") -> Self:
        """These rows, and then those of `other`."""
        group = self.group and other.group and self.group.followed_by(other.group)
        rows, times = np.append(self.rows, other.rows), np.append(self.times, other.times)
        return replace(self, rows=rows, times=times, group=group)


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
