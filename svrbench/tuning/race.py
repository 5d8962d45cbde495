"""A race among candidates: each gets a few trials, and the most promising get the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from svrbench.api.training_options import TRANSFORMS
from svrbench.evaluation.results import Result
from svrbench.planning.options import TuneSpec
from svrbench.tuning.driver import FEWEST_AT_ONCE
from svrbench.tuning.folds import Folds
from svrbench.tuning.search import Search
from svrbench.tuning.steps import Steps, together
from svrbench.tuning.trials import Trial

_TEST_ROWS = 2_000  # enough to score a trial, so a large table needs few of its folds
_SCREENING_ROWS, _NO_SCREENING_BELOW, _FINAL_ROWS = 1_500, 2_000, 8_000
_FIRST_TRIALS, _FIRST_TRIALS_FROM_A_GOOD_START = 9, 3
_SHARE_FROM_A_GOOD_START = 0.3  # of a leader's trials; more of them gain nothing
_FINALISTS = 2
_NARROW_TUBE = {"epsilon": 0.003}
_MOST_VARIANTS = 4


@dataclass(frozen=True, eq=False)
class Heat:
    """The race on one outer split: the SVRs' searches, the baselines, and the finalists' folds."""

    searches: Sequence[Search]
    baselines: Sequence[Search]
    final: Folds


def race_folds(folds: Folds) -> tuple[Folds, Folds]:
    """The folds on which all candidates are tried, and those for the finalists."""
    final = folds.sampled(_FINAL_ROWS, _TEST_ROWS)
    is_small = final.train_rows < _NO_SCREENING_BELOW
    return final if is_small else folds.sampled(_SCREENING_ROWS, _TEST_ROWS), final


def most_trials(candidates: int, trials: int) -> int:
    """The most trials of a race, in which no search takes more than `trials`."""
    first = min(_FIRST_TRIALS, trials)
    return _MOST_VARIANTS + candidates * first + trials + trials // 2 + _FINALISTS


def race(waiting: Iterator[Heat], spec: TuneSpec) -> Steps[list[Result]]:
    """Run each heat, and return the results of its searches and then of its baselines.

    The SVR with the best mean inner score, which will head the leaderboard, is refitted on all
    training rows of every split. With `sparse`, all are, since their sizes decide as well.
    """
    heats: list[Heat] = []
    while started := list(islice(waiting, FEWEST_AT_ONCE)):
        yield from together(_run_heat(heat, spec.trials) for heat in started)
        heats += started
    totals = np.sum([[_merit(s.winner) for s in heat.searches] for heat in heats], axis=0)
    conclusions: list[Steps[Result]] = []
    for heat in heats:
        for search, total in zip(heat.searches, totals, strict=True):
            conclusions.append(search.conclude(on_all_rows=spec.sparse or total == totals.max()))
        conclusions += [baseline.conclude() for baseline in heat.baselines]
    return (yield from together(conclusions))


def _run_heat(heat: Heat, trials: int) -> Steps[None]:
    runners = [search for search in heat.searches if search.can_run]
    for search in runners:
        search.start_from(_NARROW_TUBE)
    # The baselines keep the workers busy while few trials of the SVRs can be made at once.
    beside: list[Steps[Any]] = [baseline.explore(1) for baseline in heat.baselines]
    found = yield from together([*map(_best_transforms, runners[:1]), *beside])
    for search in runners:
        search.fix(found[0])
    firsts = (_FIRST_TRIALS_FROM_A_GOOD_START if s.starts_well else _FIRST_TRIALS for s in runners)
    yield from together(s.explore(min(trials, n)) for s, n in zip(runners, firsts, strict=True))
    leaders = _best_first(runners)[:_FINALISTS]
    yield from together(
        s.explore(round(trials * _SHARE_FROM_A_GOOD_START) if s.starts_well else trials // place)
        for place, s in enumerate(leaders, start=1)
    )
    yield from together(s.promote(heat.final) for s in _best_first(runners)[:_FINALISTS])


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
