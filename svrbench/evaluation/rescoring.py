"""Judge a stored run by another score than the one that it was logged with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svrbench.api.scores import ALWAYS_LOGGED, R2, Score
from svrbench.errors import InputError, describe
from svrbench.evaluation.chosen_score import check_defined
from svrbench.evaluation.predictions import Predictions, with_scores
from svrbench.evaluation.results import JACKKNIFE, POOLED
from svrbench.evaluation.run import Run, ScoreLabel


def rescored(run: Run, score: Score, predictions: Sequence[Predictions | None]) -> Run:
    """The run under `score`. Without predictions, it has that score only if it always logs it.

    A search keeps the winner that it found, but its inner scores are of no use for the new ranking.
    """
    if score != R2 and (kept := [own.actual for own in predictions if own]):
        check_defined(score, np.concatenate(kept), None, run.data.target)
    stale = {"constant_score", "inner_score", "inner_se"}
    stale |= set() if score in ALWAYS_LOGGED else {score.name, POOLED + score.name}
    results = [
        replace(
            r,
            metrics={
                k: v for k, v in r.metrics.items() if k not in stale and not k.startswith(JACKKNIFE)
            },
        )
        for r in run.results
    ]
    try:
        results = with_scores(results, predictions, score, (), run.splitter.folds)
    except Exception as error:
        raise InputError(
            f"The score {score.title} failed on {run.name} ({describe(error)}). Choose another "
            "--score."
        ) from error
    label = ScoreLabel(score.name, score.title, score.higher_is_better, constant_is_mean=True)
    return replace(run, results=results, score=label)
