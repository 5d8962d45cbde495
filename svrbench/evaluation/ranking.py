"""The one rule that ranks runs, for the terminal, the report and `--save` alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import TypeVar

from svrbench.evaluation.results import Result, Status
from svrbench.evaluation.run import Run

_Candidate = TypeVar("_Candidate")


@dataclass(frozen=True)
class CvScore:
    """An inner score, signed so that higher is better; its standard error; and the sparsity."""

    value: float
    error: float
    n_support: float


def rank(runs: Iterable[Run]) -> list[Run]:
    """One run for each entry, best first. The runs must share their data, splits and score.

    Searches among themselves are ranked by their inner scores, so that the test score of the first
    is a fair one. Ties do not depend on the order in which the runs come.
    """
    by_entry: dict[str, list[Run]] = {}
    for run in runs:
        if run.is_scored:
            by_entry.setdefault(run.entry_key, []).append(run)
    entries = [_best_answer(by_entry[key]) for key in sorted(by_entry)]
    if not is_ranked_by_inner_score(entries):
        return sorted(entries, key=lambda run: -run.score.sign * (run.mean(run.score.name) or 0))
    entries.sort(key=_inner_loss)
    # With no kernel there are no support vectors, so such an entry keeps the place of its score.
    svrs = [run for run in entries if run.kernel.name != "none"]
    winner = pick(svrs, _inner_score, sparse=all(run.search["sparse"] for run in entries))
    places = iter(sorted(svrs, key=lambda run: run is not winner))
    return [next(places) if run in svrs else run for run in entries]


def is_ranked_by_inner_score(runs: Sequence[Run]) -> bool:
    """Whether all are searches that have one, but for baselines that a time budget left without."""
    lacking = [run for run in runs if "inner_score" not in run.metrics]
    are_baselines = all(run.search and run.kernel.name == "none" for run in lacking)
    return not lacking or (are_baselines and len(lacking) < len(runs))


def _inner_loss(run: Run) -> float:
    value = run.mean("inner_score")
    return math.inf if value is None else -run.score.sign * value


def winning_search(run: Run) -> Result | None:
    """Of a run's searches, one on each split, the one whose values `--save` takes."""
    if "inner_score" not in run.metrics or not run.status.is_sound:
        return None
    return pick(
        run.results, lambda one: _inner_score(replace(run, results=[one])), run.search["sparse"]
    )


def pick(
    candidates: Iterable[_Candidate], score_of: Callable[[_Candidate], CvScore | None], sparse: bool
) -> _Candidate | None:
    """The best, or the sparsest within one standard error of it. One with no score never wins."""
    scored = [(score, each) for each in candidates if (score := score_of(each))]
    if not scored:
        return None
    top, best = max(scored, key=lambda pair: pair[0].value)
    near = [pair for pair in scored if pair[0].value >= top.value - top.error]
    return min(near, key=lambda pair: (pair[0].n_support, -pair[0].value))[1] if sparse else best


def _inner_score(run: Run) -> CvScore | None:
    value, error, n_support = map(run.mean, ("inner_score", "inner_se", "n_support"))
    if value is None or error is None or not run.status.is_sound:
        return None
    return CvScore(run.score.sign * value, error, math.inf if n_support is None else n_support)


def _best_answer(answers: Sequence[Run]) -> Run:
    """Of the runs of one entry, those at the tightest tolerance; and of these, the fastest
    certified one on the usual hardware, or else the one with the smallest gap.
    """

    def care(run: Run) -> tuple[bool, float]:
        return not run.status.is_sound, run.tol

    def hardware(run: Run) -> tuple[str, ...]:
        return tuple(result.hardware for result in run.results)

    most = min(map(care, answers))
    answers = sorted((run for run in answers if care(run) == most), key=lambda run: run.key)
    if certified := [run for run in answers if run.status is Status.OPTIMAL]:
        usual = mode(map(hardware, certified))
        alike = (run for run in certified if hardware(run) == usual)
        return min(alike, key=lambda run: run.mean(run.timed_by) or 0.0)
    return min(answers, key=lambda run: run.mean("gap") or 0.0)
