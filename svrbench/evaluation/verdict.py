"""Which entries may be the best, and how far behind the best each one is."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from svrbench.api.scores import Score
from svrbench.arrays import Array
from svrbench.evaluation.paired import Bootstrap, paired_test
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.statistics import LEVEL
from svrbench.evaluation.tested_rows import tested_rows

SMALL_LOSS = 0.05
"""A loss is small up to this share of the best entry's own distance from a perfect score."""

_ROUNDING = 1e-3  # of a small loss; two solvers' answers to one problem may differ by this much
_LEADERS = 10
_MOST_DIFFERENCES = 5_000_000


@dataclass(frozen=True, eq=False)
class Verdict:
    """The outcome of the test. Each array has a value for each entry, which is NaN if untested.

    Attributes
    ----------
    least, most
        Bounds on how far its true score is behind: at `least` behind the best of the others, and
        at `most` behind the `leader`.
    leader
        The tested entry with the best mean score.
    margins
        Half the 95% interval of its own score.
    small_loss
        The largest loss in the score that counts as small.
    n_units, n_rows
        How many independent units, and how many distinct rows, were tested.
    """

    least: Array
    most: Array
    margins: Array
    leader: int
    small_loss: float
    n_units: int
    n_rows: int
    is_in_time: bool
    is_bootstrap: bool

    @property
    def is_tested(self) -> Any:
        """For each entry, whether it had predictions to test."""
        return ~np.isnan(self.least)

    @property
    def is_level(self) -> Any:
        """For each entry, whether it was tested and may be the best."""
        return self.least == 0

    @property
    def is_worse(self) -> Any:
        """For each entry, whether another is shown to be better."""
        return self.least > 0

    @property
    def is_close(self) -> Any:
        """For each entry, whether it is shown to be within a small loss of the best."""
        return self.most <= self.small_loss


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

    perfect = 0.0
    with suppress(Exception):  # a user's function may divide by the errors
        perfect = -score.sign * score(rows.actual, rows.actual, rows.weights)
    small_loss = SMALL_LOSS * abs(losses.min() - (perfect if np.isfinite(perfect) else 0))
    behind = losses - losses.min()
    least = np.minimum(np.fmax.reduce(lows, initial=0), behind)
    least[least <= _ROUNDING * small_loss] = 0
    most = np.fmax(highs[0], behind)
    most[rivals[0]] = 0

    figures = np.full((3, len(means)), np.nan)
    figures[:, tested] = least, most, test.margins()
    return Verdict(
        figures[0],
        figures[1],
        figures[2],
        tested[rivals[0]],
        float(small_loss),
        rows.found_units,
        rows.distinct_rows,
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
