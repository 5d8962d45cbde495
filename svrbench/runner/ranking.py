"""Rank a sweep's problems. A problem solved by several backends counts once."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, mode

from svrbench.api.scores import Score
from svrbench.results import Result, Status, common_figures
from svrbench.runner.cases import Case
from svrbench.runner.sources import Source


@dataclass(frozen=True)
class Entry:
    """One problem, by its best answer: the fastest certified one, if there is any."""

    case: Case
    status: Status
    figures: dict[str, list[float]]
    hardware: tuple[str, ...]

    def mean(self, name: str) -> float | None:
        """A figure's mean over the splits, if every split has it."""
        return fmean(self.figures[name]) if name in self.figures else None


@dataclass(frozen=True)
class Board:
    """The problems on one table that share a score, best first."""

    source: Source
    score: Score
    entries: Sequence[Entry]


def rank(results: dict[Case, list[Result]]) -> list[Board]:
    """Rank the cases that have their score on every split."""
    problems: dict[tuple[Source, str], dict[str, list[Entry]]] = {}
    scores: dict[str, Score] = {}
    for case, fits in results.items():
        status = Status.worst(fit.status for fit in fits)
        if not status.has_answer:
            continue
        score = case.model.instance.score()
        entry = Entry(case, status, common_figures(fits), tuple(fit.hardware for fit in fits))
        if score.name in entry.figures:
            scores[score.name] = score
            problem = repr([case.model.instance, case.kernel and case.kernel.instance])
            problems.setdefault((case.source, score.name), {}).setdefault(problem, []).append(entry)

    boards = []
    for (source, name), answers in problems.items():
        sign = -1 if scores[name].higher_is_better else 1
        best = [_best(entries) for entries in answers.values()]
        best.sort(key=lambda entry: sign * fmean(entry.figures[name]))
        boards.append(Board(source, scores[name], best))
    return boards


def _best(entries: list[Entry]) -> Entry:
    """Only a certified answer can win on speed, and only against those on like hardware."""
    if certified := [entry for entry in entries if entry.status is Status.OPTIMAL]:
        usual = mode(entry.hardware for entry in certified)
        alike = (entry for entry in certified if entry.hardware == usual)
        return min(alike, key=lambda entry: fmean(entry.figures["solve_time"]))
    return min(entries, key=lambda entry: entry.mean("gap") or 0.0)
