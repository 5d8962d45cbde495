"""Look up what was known of a series at a given time. Every value from the past comes from here."""

from functools import cached_property

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from svrbench.arrays import Array, Index


class History:
    """The rows of one or more series, in the order of their groups and then of their times.

    Rows that share a group and a time have one place in that order, with their mean target.

    Attributes
    ----------
    places
        Each row's place.
    times, groups, target
        Those of each place. The target is NaN where no row has one.
    """

    def __init__(self, times: Array, groups: Index, y: Array) -> None:
        self._moments, ranks = np.unique(times, return_inverse=True)
        self._keys, self.places = np.unique(
            groups * len(self._moments) + ranks, return_inverse=True
        )
        self.groups, ranks = np.divmod(self._keys, max(len(self._moments), 1))
        self.times: Array = self._moments[ranks]
        counts = np.bincount(self.places, ~np.isnan(y))
        self.target = np.bincount(self.places, np.nan_to_num(y)) / np.where(counts, counts, np.nan)

    @cached_property
    def digest(self) -> str:
        """A hash of its content."""
        return xxh3_128_hexdigest(np.concatenate([self.times, self.groups, self.target]).data)

    def find(self, groups: Index, times: Array) -> Index:
        """The last place of each group at or before each time, or -1 if it has none."""
        ranks = self._moments.searchsorted(times, "right") - 1
        found = self._keys.searchsorted(groups * len(self._moments) + ranks, "right") - 1
        return np.where(self.groups[found] == groups, found, -1)

    def latest(self, values: Array, found: Index) -> Array:
        """Of `values`, one for each place, each group's last that is not missing up to `found`."""
        if np.isnan(values).any():
            known = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
            values = np.where(
                (known >= 0) & (self.groups[known] == self.groups), values[known], np.nan
            )
        return np.where(found < 0, np.nan, values[found])

    def mean_target(self, after: Index, found: Index) -> Array:
        """The mean target at the places past `after` and up to `found`, or else the latest one."""
        sums, counts = (
            np.where(found < 0, 0, running[found]) - np.where(after < 0, 0, running[after])
            for running in self._running_totals
        )
        return np.where(counts > 1, sums / np.maximum(counts, 1), self.latest(self.target, found))

    @cached_property
    def _running_totals(self) -> list[Array]:
        """The target's sum and count within each group, so no group's rounding reaches another."""
        both = pd.DataFrame({"sum": np.nan_to_num(self.target), "count": ~np.isnan(self.target)})
        totals = both.groupby(self.groups, sort=False).cumsum()
        return [totals[name].to_numpy(float) for name in both]
