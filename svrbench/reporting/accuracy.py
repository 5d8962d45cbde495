"""Compare the problems that were solved on the same data and splits."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.evaluation.results import best_answer
from svrbench.evaluation.statistics import LEVEL, Splits, mean_ranks
from svrbench.reporting import labels
from svrbench.tracking.runs import Run
from svrbench.wording import counted

_USUAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Comparison:
    """One run for each problem, best first, all on the same splits and with the same score."""

    data: str
    runs: Sequence[Run]

    @property
    def score(self) -> str:
        """The score's title."""
        return str(self.runs[0].context["score_title"])

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and else −1."""
        return _sign(self.runs[0])

    @cached_property
    def labels(self) -> list[str]:
        """What each entry is called."""
        return labels.problem_labels(self.runs)

    @cached_property
    def scores(self) -> Array:
        """Of shape (entries, splits)."""
        return np.array([run.metrics[run.context["score"]] for run in self.runs])

    @cached_property
    def means(self) -> Array:
        """Each entry's mean score."""
        return np.asarray(self.scores.mean(axis=1))

    @cached_property
    def baseline(self) -> Array:
        """The scores of the constant that does best on the training rows, of shape (1, splits).

        They are NaN for a score, such as a correlation, that a constant does not have.
        """
        return np.array([self.runs[0].metrics.get("constant_score", [np.nan] * self.splits.count)])

    @cached_property
    def has_baseline(self) -> bool:
        """Whether a constant has a score."""
        return bool(np.isfinite(self.baseline).all())

    @cached_property
    def has_learnt(self) -> Any:
        """For each entry, False if the constant does as well."""
        return ~(self.sign * (self.means - self.baseline.mean()) <= 0)

    @property
    def baseline_name(self) -> str:
        """What that constant is called."""
        return (
            "predicting the mean" if self.runs[0].context["score"] == "r2" else "the best constant"
        )

    @cached_property
    def n_support(self) -> Array:
        """Each entry's mean count, or NaN for a baseline that has none."""
        return np.array([run.mean("n_support") for run in self.runs], float)

    @cached_property
    def splits(self) -> Splits:
        """How many splits there are, and how much they overlap."""
        metrics = self.runs[0].metrics
        ratio = sum(metrics["n_test"]) / sum(metrics["n_train"])
        return Splits(self.scores.shape[1], ratio, self.runs[0].context["n_units"])

    @cached_property
    def p_values(self) -> Array | None:
        """Of each entry against the best. One split gives none."""
        return self.splits.against_first(self.scores) if self.splits.count > 1 else None

    @cached_property
    def tied(self) -> list[int]:
        """The best entry, and those that cannot be told from it."""
        if self.p_values is None:
            return list(range(len(self.runs)))
        return [int(index) for index in np.flatnonzero(self.p_values > LEVEL)]

    @property
    def design(self) -> str:
        """The splits, in words."""
        context, count = self.runs[0].context, self.splits.count
        kind = {"time": " by time", "group": " by group"}.get(context["kind"], "")
        if folds := context["folds"]:
            words = f"{folds} folds" if count <= folds else f"{count // folds} × {folds} folds"
        else:
            words = counted(count, "split")
        if not folds and context["test_size"] != _USUAL_SHARE:
            words += f" of {context['test_size']:.0%}"
        return words + kind + (f", seed {context['seed']}" if context["seed"] else "")


def comparisons(runs: Sequence[Run]) -> list[Comparison]:
    """For each data set, those with the most splits come first.

    More repeats extend fewer, so a run also takes part in each comparison on its first splits.
    """
    groups: dict[Hashable, list[Run]] = {}
    names: dict[Hashable, str] = {}
    for run, name in zip(runs, labels.data_labels(runs), strict=True):
        if run.status.has_answer and run.context["score"] in run.metrics:
            key = labels.splits_key(run), run.context["score_title"], name
            groups.setdefault(key, []).append(run)
            names[key] = name
    found = [
        Comparison(names[key], _entries(group, count))
        for key, group in groups.items()
        for count in {len(run.results) for run in group}
    ]
    order = {name: place for place, name in enumerate(dict.fromkeys(reversed(names.values())))}
    return sorted(found, key=lambda one: (order[one.data], -one.splits.count, -len(one.runs)))


def _entries(runs: Sequence[Run], count: int) -> list[Run]:
    problems: dict[Hashable, list[Run]] = {}
    for run in runs:
        if len(run.results) >= count:
            cut = run if len(run.results) == count else replace(run, results=run.results[:count])
            problems.setdefault(labels.problem_key(run), []).append(cut)
    best = [_representative(answers) for answers in problems.values()]
    return sorted(best, key=lambda run: -_sign(run) * sum(run.metrics[run.context["score"]]))


def _representative(answers: Sequence[Run]) -> Run:
    """The answer that stands for a problem: speed counts only at the tightest tolerance."""

    def care(run: Run) -> tuple[bool, float]:
        return not run.status.is_sound, run.context["tol"]

    most = min(map(care, answers))
    return best_answer([run for run in answers if care(run) == most])


def current(runs: Sequence[Run]) -> list[Run]:
    """Less those whose model or kernel was edited before a later run of the same problem."""
    newest: dict[Hashable, str] = {}
    return [
        run
        for run in runs
        if (code := run.context.get("code")) is None
        or newest.setdefault((run.context["data_hash"], labels.problem_key(run)), code) == code
    ]


def _sign(run: Run) -> int:
    return 1 if run.context["higher_is_better"] else -1


@dataclass(frozen=True)
class Ranking:
    """The entries that several data sets have in common, by their mean rank.

    Attributes
    ----------
    scores
        Their mean scores, of shape (entries, data sets).
    p_value
        Of Friedman's test, where it applies.
    """

    comparisons: Sequence[Comparison]
    labels: Sequence[str]
    ranks: Array
    scores: Array
    p_value: float | None


def across_data_sets(found: Sequence[Comparison]) -> Ranking | None:
    """Each data set counts once, whatever its samples and splits, by its widest comparison."""
    score = mode(one.score for one in found) if found else None
    sources: dict[str, list[Comparison]] = {}
    for one in found:
        if one.score == score and len(one.runs) > 1:
            sources.setdefault(one.runs[0].context["origin"], []).append(one)
    used = [
        max(own, key=lambda one: (len(one.runs), one.runs[0].context["n_rows"], one.splits.count))
        for own in sources.values()
    ]
    places = [{labels.problem_key(run): i for i, run in enumerate(one.runs)} for one in used]
    shared = [key for key in places[0] if all(key in own for own in places)] if used else []
    if len(used) < 2 or len(shared) < 2:
        return None
    pairs = list(zip(used, places, strict=True))
    scores = np.array([[one.means[own[key]] for one, own in pairs] for key in shared])
    ranks, p_value = mean_ranks(used[0].sign * scores)
    names = labels.problem_labels([used[0].runs[places[0][key]] for key in shared])
    order = np.argsort(ranks, kind="stable")
    return Ranking(used, [names[i] for i in order], ranks[order], scores[order], p_value)
