"""A race among candidates: each gets a few trials, and the most promising get the rest."""

from collections.abc import Sequence
from typing import Any

from svrbench.api.training_options import TRANSFORMS
from svrbench.evaluation.ranking import pick
from svrbench.evaluation.results import Result
from svrbench.planning.options import TuneSpec
from svrbench.tuning.folds import Folds
from svrbench.tuning.search import Search
from svrbench.tuning.steps import Steps, together
from svrbench.tuning.trials import Trial

_TEST_ROWS = 3_000  # enough to score a trial, so a large table needs few of its folds
_SCREENING_ROWS, _NO_SCREENING_BELOW, _FINAL_ROWS = 1_500, 2_000, 8_000
_FIRST_TRIALS = {True: 3, False: 9}  # by whether a search starts well
_FINALISTS = 2
_NARROW_TUBE = {"epsilon": 0.003}
_MOST_VARIANTS = 4


def race_folds(folds: Folds) -> tuple[Folds, Folds]:
    """The folds on which all candidates are tried, and those for the finalists."""
    final = folds.sampled(_FINAL_ROWS, _TEST_ROWS)
    is_small = final.train_rows < _NO_SCREENING_BELOW
    return final if is_small else folds.sampled(_SCREENING_ROWS, _TEST_ROWS), final


def most_trials(candidates: int, trials: int) -> int:
    """The most trials of a race, in which the two leaders share `trials`."""
    first = min(max(_FIRST_TRIALS.values()), trials)
    return _MOST_VARIANTS + candidates * first + trials + _FINALISTS


def race(
    searches: Sequence[Search], references: Sequence[Search], final: Folds, spec: TuneSpec
) -> Steps[list[Result]]:
    """Run the searches and the references, and return their results in that order."""
    trials = spec.trials
    runners = [search for search in searches if search.can_run]
    for search in runners:
        search.start_from(_NARROW_TUBE)
    if runners:
        transforms = yield from _best_transforms(runners[0])
        for search in runners:
            search.fix(transforms)
    yield from together(
        search.explore(min(trials, _FIRST_TRIALS[search.starts_well])) for search in runners
    )
    budgets = zip(_best_first(runners), (trials - trials // 3, trials // 3), strict=False)
    yield from together(
        [
            *(search.explore(budget) for search, budget in budgets),
            *(reference.explore(1) for reference in references),
        ]
    )
    finalists = _best_first(runners)[:_FINALISTS]
    yield from together(search.promote(final) for search in finalists)
    winner = pick(runners, lambda s: s.winner.cv_score if s.winner else None, spec.sparse)
    in_full = [winner, *references]
    everyone = [*searches, *references]
    return (yield from together(s.conclude(on_all_rows=s in in_full) for s in everyone))


def _best_transforms(search: Search) -> Steps[dict[str, Any]]:
    """Take each transform a step further for as long as that helps at the search's start.

    Each variant needs widths of its own, so the logarithm is tried only if the root has helped.
    """
    options = {name: values for name in TRANSFORMS if (values := search.listed(name))}
    best = {name: values[0] for name, values in options.items()}
    (leading,) = yield from search.attempt([best])
    for name, values in options.items():
        for value in values[1:]:
            (trial,) = yield from search.attempt([variant := best | {name: value}])
            if _merit(trial) <= _merit(leading):
                break
            best, leading = variant, trial
    return best


def _best_first(searches: Sequence[Search]) -> list[Search]:
    return sorted((s for s in searches if s.winner), key=lambda search: -_merit(search.winner))


def _merit(trial: Trial | None) -> float:
    return trial.cv_score.value if trial and trial.cv_score else float("-inf")
