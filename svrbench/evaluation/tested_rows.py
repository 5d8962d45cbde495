"""The test rows that the entries of a comparison share, divided into independent units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from svrbench.arrays import Array, Index, effective_count
from svrbench.evaluation.predictions import Predictions

_MOST_UNITS = 1_000  # more are merged, which bounds the memory and costs the test almost nothing
_MUTUAL_VARIANCE = 0.6
_FEWEST_STRETCHES = 5
_MEMORIES_IN_A_STRETCH = 3


@dataclass(frozen=True, eq=False)
class TestedRows:
    """The test rows of all splits, one split after another, less those of weight 0.

    Attributes
    ----------
    kept
        Which of the splits' rows these are.
    rounds
        The rows that are scored together: those of one split, or of one round of folds.
    units
        Each row's unit, from 0. Errors in different units count as independent.
    found_units
        How many units there were before any were merged.
    distinct_rows, share
        How many of the table's rows were tested, and their share of it.
    """

    kept: Index
    actual: Array
    weights: Array | None
    rounds: Sequence[slice]
    units: Index
    found_units: int
    distinct_rows: int
    share: float

    @property
    def inflation(self) -> float:
        """The factor on a standard error that allows for test rows having trained each other.

        When two rows each help to predict the other, their errors are correlated. That can double
        the variance of a mean over folds. benchmarks/false_verdicts.py shows what is needed.
        """
        return math.sqrt(1 + _MUTUAL_VARIANCE * self.share)

    @cached_property
    def n_units(self) -> int:
        """How many units the test has."""
        return int(self.units.max()) + 1

    @cached_property
    def effective_units(self) -> float:
        """How many units of equal size and weight would say as much, but at least two."""
        return max(effective_count(np.bincount(self.units, self.weights).astype(float)), 2)

    def critical(self, level: float, times: Array | float = 1) -> Array:
        """Student's one-sided critical value at `level`, with `times` as many units as these."""
        return np.asarray(stats.t.isf(level, times * self.effective_units - 1))

    def predicted(self, splits: Sequence[Predictions]) -> Array:
        """One entry's predictions for these rows."""
        return np.concatenate([split.predicted for split in splits])[self.kept]

    def weights_of(self, part: slice) -> Array:
        """The weights of one round, which are 1 if the table has none."""
        return np.ones(part.stop - part.start) if self.weights is None else self.weights[part]


def tested_rows(
    leaders: Sequence[Sequence[Predictions]], folds: int | None, table_rows: int
) -> TestedRows:
    """The rows of the first of the `leaders`, each of which is one entry's splits.

    A row that several splits tested stays in one unit, with its copies or its group. Rows in time
    are cut into stretches, whose length follows from how long the leaders' errors persist.
    """
    first = leaders[0]
    sizes = [len(split.actual) for split in first]
    given = [split.weights for split in first if split.weights is not None]
    weights = np.concatenate(given) if given else None
    kept = np.arange(sum(sizes)) if weights is None else np.flatnonzero(weights > 0)
    edges = kept.searchsorted(np.cumsum([0, *sizes])[:: folds or 1]).tolist()
    actual = np.concatenate([split.actual for split in first])[kept]
    labels = np.concatenate([split.units for split in first if split.units is not None])
    units = np.unique(labels[kept], return_inverse=True)[1]
    if first[0].is_in_time:
        errors = (np.concatenate([s.predicted for s in own])[kept] - actual for own in leaders)
        by_time = [np.bincount(units, own) / np.bincount(units) for own in errors]
        units = units * _stretches(np.array(by_time)) // (units.max() + 1)
    distinct = len(np.unique(np.concatenate([split.rows for split in first])[kept]))
    return TestedRows(
        kept,
        actual,
        None if weights is None else weights[kept],
        list(map(slice, edges, edges[1:])),
        units % _MOST_UNITS,
        int(units.max()) + 1,
        distinct,
        distinct / table_rows,
    )


def _stretches(errors: Array) -> int:
    """How many stretches are about independent, given `errors` of shape (entries, times).

    Each is several times as long as the errors' integrated autocorrelation time, which is summed
    up to the first lag whose correlation, as a mean over the entries, is not positive.
    """
    times = errors.shape[1]
    centred = errors - errors.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), np.finfo(float).tiny)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * times)) ** 2)[:, :times]
    correlations = (covariances / np.maximum(covariances[:, :1], 1)).mean(axis=0)
    end = int(np.argmax(np.append(correlations[1:], 0) <= 0))
    memory = 1 + 2 * correlations[1 : end + 1].sum()
    length = max(_MEMORIES_IN_A_STRETCH * memory, math.sqrt(times) / 2)
    return min(max(int(times / length), _FEWEST_STRETCHES), times)
