"""One combination's test predictions on every split, and the scores that follow from them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svrbench.api.scores import MSE, Score
from svrbench.arrays import Array, Index
from svrbench.evaluation.results import JACKKNIFE, POOLED, Result


@dataclass(frozen=True, eq=False)
class Predictions:
    """The test rows of one split, with what was predicted for them.

    Attributes
    ----------
    rows
        Each one's place in the table, from 0.
    mean, constant
        The mean of the training rows, and the constant that the chosen score likes best on them.
    units
        Each one's group, time or set of copies, as a number that all splits share. None if unknown.
    is_in_time
        Whether the units are times, numbered in order.
    """

    rows: Index
    actual: Array
    predicted: Array
    weights: Array | None
    mean: float
    constant: float
    units: Index | None = None
    is_in_time: bool = False

    def of_constant(self, value: float) -> "Predictions":
        """The same rows, with `value` predicted for each."""
        return replace(self, predicted=np.full(len(self.actual), value))

    def score(self, score: Score) -> float:
        """The score on these rows."""
        return score(self.actual, self.predicted, self.weights)


def jackknife(score: Score, folds: Sequence[Predictions]) -> list[float]:
    """Each fold's contribution to the pooled score: values whose mean is that score.

    They are the pseudo-values of the jackknife that leaves out one fold at a time. So their spread
    gives the standard error even where one fold has no score, as a single row has no R².
    """
    arrays = _joined(folds)
    total = score(*arrays)
    ends = np.cumsum([len(fold.actual) for fold in folds])
    without = []
    for fold, end in zip(folds, ends, strict=True):
        own = slice(end - len(fold.actual), end)
        actual, predicted, weights = (a if a is None else np.delete(a, own) for a in arrays)
        without.append(score(actual, predicted, weights))  # type: ignore[arg-type]
    influence = np.nan_to_num(total - np.array(without), posinf=0, neginf=0) * (len(folds) - 1)
    return list((total + influence - influence.mean()).tolist())


def with_scores(
    results: Sequence[Result],
    predictions: Sequence[Predictions | None],
    score: Score,
    others: Iterable[Score],
    folds: int | None,
) -> list[Result]:
    """The results with `score` and the `others` among their metrics, wherever they are defined.

    Every `folds` splits in a row are one round of cross-validation, over which each is also pooled.
    """
    scores = {each.name: each for each in (*others, score)}
    measure = _score_of_fold if folds else Predictions.score
    found: list[dict[str, float]] = [{} for _ in results]
    for metrics, own in zip(found, predictions, strict=True):
        if own:
            metrics |= {name: measure(own, each) for name, each in scores.items()}
            metrics["mse_of_mean"] = own.of_constant(own.mean).score(MSE)
            metrics["constant_score"] = measure(own.of_constant(own.constant), score)
    for start in range(0, len(results), folds) if folds else ():
        chosen = slice(start, start + (folds or 0))
        if len(one_round := [own for own in predictions[chosen] if own]) == folds:
            constants = [own.of_constant(own.constant) for own in one_round]
            joined = _joined(one_round)
            totals = {POOLED + name: each(*joined) for name, each in scores.items()}
            parts = jackknife(score, one_round), jackknife(score, constants)
            for metrics, own_part, constant_part in zip(found[chosen], *parts, strict=True):
                metrics |= totals
                metrics[JACKKNIFE + score.name] = own_part
                metrics[JACKKNIFE + "constant_score"] = constant_part
    return [
        replace(
            result,
            metrics={**result.metrics, **{k: v for k, v in new.items() if not math.isnan(v)}},
        )
        for result, new in zip(results, found, strict=True)
    ]


def _score_of_fold(fold: Predictions, score: Score) -> float:
    """NaN if the score refuses so few rows. One that is at fault fails again when it is pooled."""
    try:
        return fold.score(score)
    except Exception:
        return math.nan


def _joined(folds: Sequence[Predictions]) -> tuple[Array, Array, Array | None]:
    weights = [fold.weights for fold in folds if fold.weights is not None]
    actual, predicted = [f.actual for f in folds], [f.predicted for f in folds]
    return (
        np.concatenate(actual),
        np.concatenate(predicted),
        np.concatenate(weights) if weights else None,
    )
