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
_MOST_VARIANTS = 5


def race_folds(folds: Folds) -> tuple[Folds, Folds]:
    """The folds on which all candidates are tried, and those for the finalists."""
    final = folds.sampled(_FINAL_ROWS, _TEST_ROWS)
    is_small = final.train_rows < _NO_SCREENING_BELOW
    return final if is_small else folds.sampled(_SCREENING_ROWS, _TEST_ROWS), final


def most_trials(candidates: int, trials: int) -> int:
    """The most trials of a race, if no search takes more than `trials`."""
    first = min(max(_FIRST_TRIALS.values()), trials)
    return _MOST_VARIANTS + candidates * first + trials + trials // 2 + _FINALISTS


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
    budgets = zip(_best_first(runners), (trials, trials // 2), strict=False)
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
    """Try each transform alone at the search's start, and then the best of each kind together."""
    options = {name: values for name in TRANSFORMS if (values := search.listed(name))}
    plain = {name: values[0] for name, values in options.items()}
    variants = [plain, *(plain | {n: v} for n, values in options.items() for v in values[1:])]
    merits = [_merit(trial) for trial in (yield from search.attempt(variants))]

    def best(among: Sequence[int]) -> dict[str, Any]:
        return variants[max([0, *among], key=merits.__getitem__)]

    combined = {
        name: best([at for at, own in enumerate(variants) if own[name] != plain[name]])[name]
        for name in options
    }
    if combined not in variants:
        variants.append(combined)
        merits += map(_merit, (yield from search.attempt([combined])))
    return best(range(len(variants)))


def _best_first(searches: Sequence[Search]) -> list[Search]:
    return sorted((s for s in searches if s.winner), key=lambda search: -_merit(search.winner))


def _merit(trial: Trial | None) -> float:
    return trial.cv_score.value if trial and trial.cv_score else float("-inf")
