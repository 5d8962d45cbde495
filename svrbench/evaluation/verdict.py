"""Which entries may be the best, and how far behind the best each one is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from svrbench.api.scores import Score
from svrbench.arrays import Array, Index
from svrbench.evaluation.paired import Bootstrap, paired_test
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.statistics import LEVEL
from svrbench.evaluation.tested_rows import TestedRows, tested_rows

SMALL_LOSS = 0.05
"""A loss is small up to this share of the best entry's own distance from a perfect score."""

LARGE_LOSS = 0.5
"""Beyond this share of that distance, an entry is never called level with the best."""

_ROUNDING = 1e-3  # of a small loss; two solvers' answers to one problem may differ by this much
_LEADERS = 10
_MOST_DIFFERENCES = 5_000_000


class Mark(StrEnum):
    """The answer to "Is this entry level with the best?"."""

    LEVEL = "yes"
    WORSE = "no"
    UNDECIDED = "undecided"
    """It scores far worse, but the units are too few to prove that."""
    UNTESTED = "not tested"


@dataclass(frozen=True, eq=False)
class Verdict:
    """The outcome of the test. Each array has a value for each entry, which is NaN if untested.

    Attributes
    ----------
    behind
        How far its mean score is behind that of the `leader`.
    least, most
        Bounds on how far its true score is behind: at `least` behind the best of the others, and
        at `most` behind the `leader`.
    margins
        Half the 95% interval of its own score.
    leader
        The tested entry with the best mean score.
    perfect, to_perfect
        The score of perfect predictions, or NaN if they have none; and the leader's distance from
        it, or else from 0.
    level
        The significance level of each bound.
    """

    behind: Array
    least: Array
    most: Array
    margins: Array
    leader: int
    perfect: float
    to_perfect: float
    level: float
    rows: TestedRows
    is_in_time: bool
    is_bootstrap: bool

    @property
    def small_loss(self) -> float:
        """The largest loss in the score that counts as small."""
        return SMALL_LOSS * self.to_perfect

    @property
    def is_tested(self) -> Any:
        """For each entry, whether it had predictions to test."""
        return ~np.isnan(self.least)

    @property
    def is_worse(self) -> Any:
        """For each entry, whether another is shown to be better."""
        return self.least > 0

    @property
    def is_undecided(self) -> Any:
        """For each entry, whether it scores far worse without being shown to be worse."""
        return (self.least == 0) & (self.behind > LARGE_LOSS * self.to_perfect)

    @property
    def is_level(self) -> Any:
        """For each entry, whether it may be the best, and does not score far worse."""
        return (self.least == 0) & ~self.is_undecided

    @property
    def is_close(self) -> Any:
        """For each entry, whether it is shown to be within a small loss of the best."""
        return self.most <= self.small_loss

    @cached_property
    def marks(self) -> list[Mark]:
        """Each entry's mark."""
        kinds = [self.is_level, self.is_worse, self.is_undecided]
        found = np.select(kinds, [Mark.LEVEL, Mark.WORSE, Mark.UNDECIDED], Mark.UNTESTED)
        return list(map(Mark, found))

    def interval(self, index: int, mean: float) -> tuple[float, float]:
        """The 95% interval around an entry's `mean` score. It never passes the perfect score."""
        low, high = mean - self.margins[index], mean + self.margins[index]
        if mean < self.perfect:
            return low, min(high, self.perfect)
        return float(np.fmax(low, self.perfect)), high

    def times_as_many(self, entries: Index) -> float:
        """Roughly how many times as many units would show a typical one to be worse, or close.

        A bound's distance from the estimate shrinks with the root of the number of units, and
        faster while they are few, since the critical value falls too. It is NaN if unknown.
        """
        behind = self.behind[entries]
        room = np.maximum(behind, self.small_loss - behind)
        with np.errstate(divide="ignore", invalid="ignore"):
            excess = np.median((self.most[entries] - behind) / room)
        times = np.geomspace(1, 1e9, 2000)
        reach = self.rows.critical(self.level, times) / np.sqrt(times)
        enough = times[excess * reach <= reach[0]]
        return float(enough[0]) if len(enough) else math.nan


def judge(
    score: Score,
    means: Array,
    predictions: Iterable[Sequence[Predictions | None]],
    folds: int | None,
    table_rows: int,
) -> Verdict | None:
    """Test the entries that have these mean scores and, on the same splits, these predictions.

    Of k entries, one is worse if any other beats it in a one-sided paired test at 0.05 / (k − 1).
    So the true best is dropped at most 5% of the time, and those that remain are a confidence set
    for it. In a very large comparison only the leading entries serve as the others.

    Returns None if no entry has its predictions, or they have under two units.
    """
    tested: list[int] = []
    entries = _whole(predictions, tested)
    if not (leaders := list(islice(entries, _LEADERS))):
        return None
    rows = tested_rows(leaders, folds, table_rows)
    if rows.n_units < 2:
        return None
    test = paired_test(rows, score, map(rows.predicted, chain(leaders, entries)))
    losses = -score.sign * means[tested]
    rivals = np.argsort(losses, kind="stable")
    rivals = rivals[: max(_MOST_DIFFERENCES // test.summaries.size, _LEADERS)]
    level = LEVEL / max(len(tested) - 1, 1)
    lows, highs = np.stack([test.bounds(rival, level) for rival in rivals.tolist()], axis=1)

    perfect = math.nan
    with suppress(Exception):  # a user's function may divide by the errors
        perfect = score(rows.actual, rows.actual, rows.weights)
    perfect = perfect if math.isfinite(perfect) else math.nan
    to_perfect = abs(means[tested[rivals[0]]] - np.nan_to_num(perfect))
    behind = losses - losses.min()
    least = np.minimum(np.fmax.reduce(lows, initial=0), behind)
    least[least <= _ROUNDING * SMALL_LOSS * to_perfect] = 0
    most = np.fmax(highs[0], behind)
    most[rivals[0]] = 0

    figures = np.full((4, len(means)), np.nan)
    figures[:, tested] = behind, least, most, test.margins()
    return Verdict(
        figures[0],
        figures[1],
        figures[2],
        figures[3],
        tested[rivals[0]],
        perfect,
        float(to_perfect),
        level,
        rows,
        leaders[0][0].is_in_time,
        isinstance(test, Bootstrap),
    )


def _whole(
    predictions: Iterable[Sequence[Predictions | None]], places: list[int]
) -> Iterator[list[Predictions]]:
    """The entries that have every split's predictions and units. It adds each one's place."""
    for place, splits in enumerate(predictions):
        found = [split for split in splits if split and split.units is not None]
        if len(found) == len(splits):
            places.append(place)
            yield found
