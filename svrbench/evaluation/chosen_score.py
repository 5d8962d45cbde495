"""The score that a user chose, under a name that is free in the results table."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from svrbench.api.scores import SCORES, Score, score_of
from svrbench.arrays import Array
from svrbench.errors import InputError, describe
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS

_TAKEN = {*COLUMNS_BEFORE_PARAMETERS, *COLUMNS_AFTER_PARAMETERS, "inner_score", "inner_se"}


def check_defined(score: Score, y: Array, weights: Array | None, target: str) -> None:
    """Refuse a score that has no value for these values of the `target`, as MAPE has for a 0."""
    try:
        value, reason = score(y, y[::-1], weights), ""
    except Exception as error:
        value, reason = math.nan, f" ({describe(error)})"
    if math.isnan(value):
        reason = reason or ", which has zeros" * (not y.all())
        raise InputError(
            f"{score.title} is undefined for the target {target!r}{reason}. Choose another --score."
        )


def chosen_score(given: Any, parameters: Collection[str]) -> Score:
    """`score_of(given)`, named `NAME_score` if it would overwrite a column such as `rmse`."""
    score = score_of(given)
    if score in SCORES or (score.name not in _TAKEN and score.name not in parameters):
        return score
    return replace(score, name=f"{score.name}_score")
