"""Score a combination's predictions against the table that they are for."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from svrbench.api.scores import ALWAYS_LOGGED, MSE
from svrbench.arrays import Index
from svrbench.errors import describe
from svrbench.evaluation.predictions import Predictions, with_scores
from svrbench.evaluation.results import Result, Status
from svrbench.planning.combination import Combination

_KEPT_ROWS = 20_000_000


class Scorer:
    """Scores are computed here and not in the workers, so changing one refits nothing.

    With `only_ranking`, it computes no other score than the one that ranks a combination.
    """

    def __init__(self, *, only_ranking: bool = False) -> None:
        self._only_ranking = only_ranking
        self._test_rows: dict[Hashable, Predictions] = {}
        self._size = 0

    def predictions(
        self, combination: Combination, results: Sequence[Result]
    ) -> list[Predictions | None]:
        """Each split's predictions beside its test rows, or None where there are none."""
        return [
            None
            if r.predicted is None
            else replace(self._rows(combination, split), predicted=r.predicted)
            for split, r in enumerate(results)
        ]

    def scored(self, combination: Combination, results: Sequence[Result]) -> list[Result]:
        """The results with every score among their metrics. A score that raises fails them."""
        if all(result.predicted is None for result in results):
            return list(results)
        model, is_weighted = (
            combination.model.instance,
            combination.source.table.weights is not None,
        )
        try:
            others = (*ALWAYS_LOGGED, model.score(), *model.other_scores())
            usable = [score for score in others if not is_weighted or score.takes_weights]
            usable = [] if self._only_ranking else usable
            predictions = self.predictions(combination, results)
            return with_scores(
                results, predictions, combination.score, usable, combination.splitter.folds
            )
        except Exception as error:
            message = f"Its score failed. {describe(error)}"
            return [Result(Status.FAILED, message, chosen=result.chosen) for result in results]

    def _rows(self, combination: Combination, split: int) -> Predictions:
        table, score = combination.source.table, combination.score
        if (
            key := (combination.source, combination.splitter, split, score.title)
        ) not in self._test_rows:
            train, test = combination.splitter.rows(table, split)
            if (size := self._size + len(test)) > _KEPT_ROWS:
                self._test_rows, size = {}, len(test)
            y, weights = table.y[train], table.weights_of(train)
            constants = MSE.best_constant(y, weights), score.best_constant(y, weights)
            rows = table.positions[test], table.y[test], np.empty(0), table.weights_of(test)
            units = (None, False) if self._only_ranking else _units(combination, test)
            self._test_rows[key] = Predictions(*rows, *constants, *units)
            self._size = size
        return self._test_rows[key]


def _units(combination: Combination, test: Index) -> tuple[Index, bool]:
    """The test rows' units, and whether they are times.

    With no column of times or groups, a user's splitter that always tests on later rows shows that
    the rows are in the order of time.
    """
    table = combination.source.table
    is_forward = table.splits and all(known.max() < new.min() for known, new in table.splits)
    if table.keys is None and is_forward:
        return test, True
    return table.units[test], table.split_kind == "time"
