"""Fit the winner of a tuning on all rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from svrbench.arrays import Array
from svrbench.errors import InputError, listed
from svrbench.evaluation.ranking import winning_search
from svrbench.messages import note
from svrbench.planning.combination import Combination
from svrbench.planning.options import TuneSpec
from svrbench.planning.space import settled
from svrbench.workflows.baselines import is_non_svr_baseline
from svrbench.workflows.fit import (
    Saved,
    check_savable,
    fit_and_save,
    fit_on_all_rows,
    is_one_table,
    regressor_of,
)
from svrbench.workflows.held_out import tested_coverage
from svrbench.workflows.run_logger import SweepResult


@dataclass(frozen=True)
class TuningOutcome(SweepResult):
    """With what each search's winner predicted for the test rows of the first split."""

    first_predictions: Mapping[Combination, Array]


class TuningResults(pd.DataFrame):
    """The results table of a tuning, which also leads to its winner."""

    _fit_winner: Callable[[], Any]

    @cached_property
    def winner(self) -> Any:
        """The regressor that `save` would write. It is fitted on all rows when first asked for."""
        if "_fit_winner" not in vars(self):
            raise InputError("Only the table that tune() returned has a winner, and not a copy.")
        return self._fit_winner()


def check_one_winner(combinations: Sequence[Combination]) -> None:
    """Refuse searches that have no single winner."""
    if not is_one_table(combinations):
        raise InputError("--save writes one model. Give it one table.")
    titles = {combination.score.title for combination in combinations if not combination.skip}
    if len(titles) > 1:
        raise InputError(
            f"--save cannot choose between models that are scored by {listed(sorted(titles))}. "
            "Give them one --score, or tune them apart."
        )


def check_saving(combinations: Sequence[Combination]) -> None:
    """Refuse, before the search, one that has no single winner or whose winner cannot be saved."""
    check_one_winner(combinations)
    runnable = [combination for combination in combinations if not combination.skip]
    for combination in [
        combination for combination in runnable if not is_non_svr_baseline(combination)
    ] or runnable:
        check_savable(combination)


def can_save(combinations: Sequence[Combination]) -> bool:
    """Whether `tune --save` would accept these combinations."""
    try:
        check_saving(combinations)
    except InputError:
        return False
    return not all(combination.skip for combination in combinations)


class Winner(NamedTuple):
    """A leaderboard's first SVR: its search, its run, and the `combination` that it chose."""

    search: Combination
    run_id: str | None
    combination: Combination


def winners_of(outcome: SweepResult) -> list[Winner]:
    """The winner of each leaderboard that has one."""
    combinations, winners = {run: combination for combination, run in outcome.runs.items()}, []
    for _, runs in outcome.leaderboards:
        run = min(runs, key=lambda run: is_non_svr_baseline(combinations[run]))
        if search := winning_search(run):
            combination = combinations[run]
            source = replace(
                combination.source, table=combination.source.whole
            )  # not a sample's rows
            final = replace(settled(combination, search.chosen), source=source)
            winners.append(Winner(combination, run.run_id, final))
    return winners


def required_winners(outcome: SweepResult) -> list[Winner]:
    """The winner for each target, or an error if one has none."""
    check_one_winner(list(outcome.runs))
    if len(winners := winners_of(outcome)) < len(
        {combination.source for combination in outcome.runs}
    ):
        raise InputError("No search gave a sound model on every split, so there is none to save.")
    return winners


def save_winner(spec: TuneSpec, outcome: SweepResult, *, progress: bool) -> Saved:
    """Refit on all rows the best model and kernel, with the values of its best search."""
    winners = required_winners(outcome)
    combinations = [winner.combination for winner in winners]
    return fit_and_save(spec, combinations, outcome.store, winners[0].run_id, progress=progress)


def winner_regressor(outcome: TuningOutcome, saved: Saved | None, *, progress: bool) -> Any:
    """Return the winner as a regressor. Unless it was `saved`, fit it and tell of its intervals."""
    combinations = [winner.combination for winner in required_winners(outcome)]
    if saved is None and can_save(combinations):
        saved = fit_on_all_rows(combinations, progress=progress, may_sample=False)
        for sentence in filter(None, coverages(outcome, saved) if progress else ()):
            note(sentence)
    return regressor_of(combinations, saved)


def coverages(outcome: TuningOutcome, saved: Saved) -> list[str]:
    """For each saved target, how often its intervals held the test rows."""
    found = []
    for (search, _, _), fitted in zip(winners_of(outcome), saved.fits, strict=True):
        is_whole = search.source.table is search.source.whole
        test = fitted.model, fitted.calibrated, outcome.first_predictions[search]
        sampled = "The coverage of its intervals was not measured, since --max-rows took a sample."
        found.append(tested_coverage(search, *test) if is_whole else sampled)
    return found
