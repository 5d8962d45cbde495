"""A regression task: feature columns, a target, and whatever constrains its splits."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from svrbench.data.cells.columns import Column
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array, Index

_STRIP = 65_536
_FIRST_COLUMNS = 6


@dataclass(frozen=True, eq=False)
class Table:
    """Features that may have missing values, and a target `y` that has none.

    Attributes
    ----------
    header
        The names of all its source's columns, used or not.
    origin
        A hash of the whole target, which a sample or a choice of features leaves as it is.
    keys
        Each row's time or group, for a split of that kind.
    test_rows
        How many of the last rows came from a separate test file.
    notes
        What was decided in reading it, for the user to check.
    """

    name: str
    columns: tuple[Column, ...]
    y: Array
    target: str
    header: tuple[str, ...]
    origin: str
    keys: Array | None = None
    test_rows: int = 0
    notes: tuple[str, ...] = ()

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the feature columns."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def width(self) -> int:
        """About how many features there are, once categories are encoded."""
        return sum(len(column.labels) or 1 for column in self.columns)

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever it is called."""
        kinds = [bool(column.labels) for column in self.columns]
        arrays = [*(column.values for column in self.columns), self.y]
        arrays += [] if self.keys is None else [self.keys]
        hashes = in_threads(hash_of, arrays, len(self.y))
        return xxh3_128_hexdigest(repr((kinds, self.test_rows, hashes)).encode())

    @cached_property
    def units(self) -> Index:
        """For each row, the number of the unit that a split must keep whole.

        A unit is a time, a group, or else the copies of one row. Times are numbered in order.
        """
        if self.keys is not None:
            return np.unique(self.keys, return_inverse=True)[1]
        arrays = [self.y, *(column.values for column in self.columns)]
        hashes = np.zeros(len(self.y), np.uint64)
        # A few columns usually tell all rows apart, and sorting shows that at little cost.
        for part in arrays[:_FIRST_COLUMNS], arrays[_FIRST_COLUMNS:]:
            in_threads(partial(_mix_in, part, hashes), range(0, len(hashes), _STRIP), len(hashes))
            if np.diff(np.sort(hashes)).all():
                return np.arange(len(hashes))
        # In order of appearance, so that the values themselves do not affect a split.
        return pd.factorize(hashes)[0]

    def take(self, rows: Index) -> Self:
        """Some of the rows."""
        columns = tuple(replace(column, values=column.values[rows]) for column in self.columns)
        keys = None if self.keys is None else self.keys[rows]
        return replace(self, columns=columns, y=self.y[rows], keys=keys)


def hash_of(values: Array) -> str:
    """A hash of an array's content."""
    return xxh3_128_hexdigest(np.ascontiguousarray(values).data)


def _mix_in(arrays: list[Array], hashes: Any, start: int) -> None:
    """Add one strip of `arrays` to the hash of each row."""
    rows = slice(start, start + _STRIP)
    for values in arrays:  # the sum turns -0.0 into 0.0
        hashes[rows] = pd.util.hash_array(hashes[rows] ^ (values[rows] + 0.0).view("u8"))
