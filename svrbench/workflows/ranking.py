"""Rank a sweep's problems. A problem solved by several backends counts once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from svrbench.api.scores import Score
from svrbench.evaluation.results import CaseResults, Result, best_answer
from svrbench.planning.cases import Case
from svrbench.planning.sources import Source


@dataclass(frozen=True, eq=False)
class Entry(CaseResults):
    """One problem, by its best answer."""

    case: Case


@dataclass(frozen=True)
class Board:
    """The problems on one table that share a score, best first."""

    source: Source
    score: Score
    entries: Sequence[Entry]


def rank(results: Mapping[Case, Sequence[Result]]) -> list[Board]:
    """Rank the cases that have their score on every split."""
    problems: dict[tuple[Source, str], dict[str, list[Entry]]] = {}
    scores: dict[str, Score] = {}
    for case, fits in results.items():
        entry = Entry(fits, case)
        if entry.status.has_answer and (score := case.model.instance.score()).name in entry.metrics:
            scores[score.title] = score
            problem = repr([(c.name, c.values) for c in (case.model, case.kernel) if c])
            problems.setdefault((case.source, score.title), {}).setdefault(problem, []).append(
                entry
            )

    boards = []
    for (source, title), answers in problems.items():
        score, best = scores[title], [best_answer(entries) for entries in answers.values()]
        # Searches are ranked on their inner scores, so that the first one's test score is fair.
        name = "inner_score" if best[0].case.search else score.name
        best.sort(key=lambda entry: -score.sign * fmean(entry.metrics[name]))
        boards.append(Board(source, score, best))
    return boards
