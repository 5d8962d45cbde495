"""A regression task: feature columns, a target, and whatever constrains its splits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.copies import copy_groups
from svrbench.data.schema import Schema
from svrbench.data.series.settings import Series
from svrbench.data.series.timeline import Clock, Timeline
from svrbench.threads import in_threads


@dataclass(frozen=True, eq=False)
class Table:
    """Features that may have missing values, and a target `y` that has none.

    Attributes
    ----------
    schema
        How it was read.
    origin
        A hash of the whole target, which a sample or a choice of features leaves as it is.
    positions
        Each row's place among the rows of its source, from 0.
    keys
        Each row's time or group, for a split of that kind.
    test_rows
        How many of the last rows came from a separate test file.
    notes
        What was decided in reading it, for the user to check.
    frame
        The features as the user has them, if a model takes them so: a DataFrame or an array.
    splits
        The training and the test rows of each split, if the user's own splitter made them.
    split_kind
        What its `keys` are.
    clock, timeline
        If its rows have a time: that time as it was read, until `with_series` makes the timeline.
    matrix_rows
        Each row's place in a precomputed kernel matrix, where a test file's follow the others.
    group_column, weights_column
        The names of the columns that gave its groups and its weights, if any did.
    """

    name: str
    columns: tuple[Column, ...]
    y: Array
    target: str
    schema: Schema
    origin: str
    positions: Index
    keys: Array | None = None
    test_rows: int = 0
    notes: tuple[str, ...] = ()
    weights: Array | None = None
    frame: Any = None
    splits: tuple[tuple[Index, Index], ...] = ()
    split_kind: Literal["random", "time", "group"] = "random"
    clock: Clock | None = None
    timeline: Timeline | None = None
    matrix_rows: Index | None = None
    group_column: str | None = None
    weights_column: str | None = None

    @property
    def series(self) -> Series | None:
        """How its times become features, if its rows have a time."""
        return self.timeline.series if self.timeline else None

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
        if self.keys is None and self._copies[1]:  # the splits then differ from those by copies
            arrays.append(self.units.astype(float))
        arrays += [] if self.weights is None else [self.weights, self.weights[:0]]
        arrays += [side.astype(float) for split in self.splits for side in split]
        hashes = in_threads(hash_of, arrays, len(self.y))
        if self.timeline:  # the naive forecast and the trend depend on it
            hashes = [*hashes, repr(self.series), self.timeline.history.digest]
        return xxh3_128_hexdigest(repr((kinds, self.test_rows, hashes)).encode())

    @cached_property
    def frame_digest(self) -> str:
        """A hash of `frame` with its names, types and spellings, which `digest` leaves out."""
        frame = pd.DataFrame(self.frame)
        cells = hash_of(np.asarray(pd.util.hash_pandas_object(frame, categorize=False)))
        layout = [
            (name, str(kind), list(getattr(kind, "categories", ())))
            for name, kind in frame.dtypes.items()
        ]
        return xxh3_128_hexdigest(repr((type(self.frame).__name__, layout, cells)).encode())

    @cached_property
    def units(self) -> Index:
        """For each row, the number of the unit that a split must keep whole.

        A unit is a time, a group, or else the copies of one row. Times are numbered in order.
        """
        if self.keys is not None:
            return self._distinct_keys[1]
        return self._copies[0]

    @property
    def times(self) -> Array:
        """The time of each unit, in a split by time."""
        return self._distinct_keys[0]

    @cached_property
    def _distinct_keys(self) -> tuple[Array, Index]:
        assert self.keys is not None
        return np.unique(self.keys, return_inverse=True)

    @property
    def repeats(self) -> tuple[int, int]:
        """Of the rows that equal an earlier one: how many are copies of it, and how many not."""
        return len(self.y) - self.n_units, self._copies[1]

    @cached_property
    def _copies(self) -> tuple[Index, int]:
        if not self.columns:  # with a precomputed kernel; equal targets alone make no copies
            return np.arange(len(self.y)), 0
        return copy_groups([self.y, *(column.values for column in self.columns)])

    @cached_property
    def n_units(self) -> int:
        """How many distinct rows, groups or times there are to split."""
        return int(self.units.max()) + 1

    def weights_of(self, rows: Index) -> Array | None:
        """The weights of some rows, if it has weights."""
        return None if self.weights is None else self.weights[rows]

    def frame_of(self, rows: Index) -> Any:
        """Some rows of `frame`, if it has one."""
        return self.frame if self.frame is None else getattr(self.frame, "iloc", self.frame)[rows]

    def take(self, rows: Index) -> Self:
        """Some of the rows, with no splits of their own."""
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            y=self.y[rows],
            positions=self.positions[rows],
            keys=None if self.keys is None else self.keys[rows],
            weights=self.weights_of(rows),
            frame=self.frame_of(rows),
            splits=(),
            matrix_rows=None if self.matrix_rows is None else self.matrix_rows[rows],
            timeline=self.timeline and self.timeline.take(rows),
        )


def hash_of(values: Array) -> str:
    """A hash of an array's content."""
    return xxh3_128_hexdigest(np.ascontiguousarray(values).data)
