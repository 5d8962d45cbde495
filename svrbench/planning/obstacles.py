"""Find, before any fit, why a combination must be skipped or its options refused."""

from typing import Any

import numpy as np

from svrbench.api.cvxpy_backend import program_refusal
from svrbench.api.model import CvxpyModel
from svrbench.api.scores import R2, RELATIVE_SCORES
from svrbench.errors import InputError
from svrbench.evaluation.chosen_score import check_defined
from svrbench.planning.choices import (
    Choice,
)
from svrbench.planning.combination import Combination
from svrbench.training.widths.source import check_count


def obstacle(combination: Combination, insisted: set[type[Any]]) -> str:
    """Why the combination is skipped, if it is."""
    for choice in combination.choices:
        if reason := choice.refusal or choice.plugin.unavailable():
            return reason + _shared_name_advice(combination, choice)
    if (
        getattr(combination.model.plugin, "takes_history", False)
        and combination.splitter.kind != "time"
    ):
        return (
            f"{combination.model.name} forecasts from the past, so it needs a split by time: "
            "give --time."
        )
    if combination.backend and (
        reason := program_refusal(combination.model.instance, combination.backend.plugin)
    ):
        return reason
    if combination.chosen_score is None and _divides_by_zero(combination):
        return (
            f"{combination.model.name} is judged by {combination.score.title}, which is "
            f"undefined where the target {combination.source.table.target!r} is 0. Leave those "
            "rows out, or use another model."
        )
    for choice in reversed(combination.choices):
        kind, limit = choice.plugin.kind, choice.plugin.practical_rows
        if limit is not None and combination.solved_rows > limit and choice.plugin not in insisted:
            has_native = kind == "backend" and not isinstance(
                combination.model.instance, CvxpyModel
            )
            instead = "the native backend" if has_native else "--max-rows"
            return (
                f"{choice.name} is practical up to {limit:,} training rows, and there are "
                f"{combination.train_rows:,}. Use {instead}, or insist with --{kind} {choice.name}."
            )
    return ""


def _divides_by_zero(combination: Combination) -> bool:
    """Whether its score is one of relative errors, and a row that counts has a target of 0."""
    table = combination.source.table
    if combination.score not in RELATIVE_SCORES:
        return False
    return not (table.y if table.weights is None else table.y[table.weights > 0]).all()


def _shared_name_advice(combination: Combination, refusing: Choice) -> str:
    """Say how to set a parameter for one plugin alone, if another shares the one refused."""
    name = refusing.refusal.partition(" ")[0]
    keys = [f"{choice.name}.{name}" for choice in combination.choices if name in choice.values]
    return f" To set it for one plugin only, write {' or '.join(keys)}." if len(keys) > 1 else ""


def check_options(combination: Combination) -> None:
    """Refuse, before any fit, training options that do not suit this table."""
    table = combination.source.table
    if combination.matrix and combination.model.options.get("cell_size") is not None:
        raise InputError(
            "Cells divide the rows by their features, which a precomputed kernel does not have. "
            "Leave out cell_size, or give it in a grid of the other kernels."
        )
    for choice in combination.choices:
        if isinstance(widths := choice.options.get("widths"), tuple):
            check_count(widths, len(table.columns), table.name)
        transform = choice.options.get("target_transform")
        if transform in ("log", "sqrt") and (lowest := table.y.min()) < 0:
            raise InputError(
                f"The target {table.target!r} goes down to {lowest:g}, and a negative number has "
                f"no {transform}. Leave out --target-transform."
            )


def check_score(combination: Combination, *, is_search: bool) -> None:
    """Refuse, before any fit, a score that cannot judge this table."""
    score, table = combination.score, combination.source.table
    if table.weights is not None and not score.takes_weights:
        raise InputError(
            f"The score {score.title} cannot weigh rows. Give its function the keyword "
            "sample_weight, or choose another --score."
        )
    if combination.chosen_score not in (None, R2):
        # With test rows of their own, only a search scores the training rows too.
        rows = np.arange(len(table.y))[0 if is_search else -table.test_rows :]
        check_defined(score, table.y[rows], table.weights_of(rows), table.target)
