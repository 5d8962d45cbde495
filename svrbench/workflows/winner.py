"""Fit the winner of a tuning on all rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from svrbench.errors import InputError, listed
from svrbench.evaluation.ranking import winning_search
from svrbench.planning.cases import Case
from svrbench.planning.options import TuneSpec
from svrbench.planning.space import settled
from svrbench.workflows.fit import Saved, check_savable, fit_and_save
from svrbench.workflows.references import is_reference
from svrbench.workflows.run_logger import SweepResult


class TuningResults(pd.DataFrame):
    """The results table of a tuning, which also leads to its winner."""

    _fit_winner: Callable[[], Any]

    @cached_property
    def winner(self) -> Any:
        """The regressor that `save` would write. It is fitted on all rows when first asked for."""
        if "_fit_winner" not in vars(self):
            raise InputError("Only the table that tune() returned has a winner, and not a copy.")
        return self._fit_winner()


def check_one_winner(cases: Sequence[Case]) -> None:
    """Refuse searches that have no single winner."""
    if len({case.source for case in cases}) > 1:
        raise InputError("--save writes one model. Give it one table.")
    titles = {case.score.title for case in cases if not case.skip}
    if len(titles) > 1:
        raise InputError(
            f"--save cannot choose between models that are scored by {listed(sorted(titles))}. "
            "Give them one --score, or tune them apart."
        )


def check_saving(cases: Sequence[Case]) -> None:
    """Refuse, before the search, one that has no single winner or whose winner cannot be saved."""
    check_one_winner(cases)
    runnable = [case for case in cases if not case.skip]
    for case in [case for case in runnable if not is_reference(case)] or runnable:
        check_savable(case)


def can_save(cases: Sequence[Case]) -> bool:
    """Whether `tune --save` would accept these cases."""
    try:
        check_saving(cases)
    except InputError:
        return False
    return not all(case.skip for case in cases)


def winner_of(outcome: SweepResult) -> tuple[Case, str | None] | None:
    """The leaderboard's first SVR as an ordinary case on all rows, and the id of its run."""
    cases = {run: case for case, run in outcome.runs.items()}
    for _, runs in outcome.leaderboards[:1]:
        run = min(runs, key=lambda run: is_reference(cases[run]))
        if search := winning_search(run):
            case = cases[run]
            source = replace(case.source, table=case.source.whole)  # not a sample's rows
            return replace(settled(case, search.chosen), source=source), run.run_id
    return None


def required_winner(outcome: SweepResult) -> tuple[Case, str | None]:
    """`winner_of`, or an error if there is none."""
    check_one_winner(list(outcome.runs))
    if (winner := winner_of(outcome)) is None:
        raise InputError("No search gave a sound model on every split, so there is none to save.")
    return winner


def save_winner(spec: TuneSpec, outcome: SweepResult, *, progress: bool) -> Saved:
    """Refit on all rows the best model and kernel, with the values of its best search."""
    case, run_id = required_winner(outcome)
    return fit_and_save(spec, case, outcome.store, run_id, progress=progress)
