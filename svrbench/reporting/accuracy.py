"""Compare the problems that were solved on the same data and splits."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.evaluation.ranking import is_ranked_by_inner_score, rank
from svrbench.evaluation.results import POOLED
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import LEVEL, Splits, mean_ranks
from svrbench.reporting import labels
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
        return str(self.runs[0].score.title)

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and else −1."""
        return self.runs[0].score.sign

    @property
    def is_by_inner_score(self) -> bool:
        """Whether the entries are searches, which are ranked with no look at their test scores."""
        return len(self.runs) > 1 and is_ranked_by_inner_score(self.runs)

    @cached_property
    def labels(self) -> list[str]:
        """What each entry is called."""
        return labels.problem_labels(self.runs)

    @cached_property
    def scores(self) -> Array:
        """Of shape (entries, splits)."""
        return np.array([run.by_split(run.score.name) for run in self.runs])

    @cached_property
    def means(self) -> Array:
        """Each entry's mean score."""
        return np.asarray(self.scores.mean(axis=1))

    @cached_property
    def baseline(self) -> Array:
        """The scores of the constant that does best on the training rows, of shape (1, splits).

        They are NaN for a score, such as a correlation, that a constant does not have.
        """
        return np.array([self.runs[0].by_split("constant_score") or [np.nan] * self.splits.count])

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
        score = self.runs[0].score
        is_mean = score.constant_is_mean or score.name in ("r2", "mse", "rmse")
        return "predicting the mean" if is_mean else "the best constant"

    @cached_property
    def n_support(self) -> Array:
        """Each entry's mean count, or NaN for a baseline that has none."""
        return np.array([run.mean("n_support") for run in self.runs], float)

    @cached_property
    def splits(self) -> Splits:
        """How many splits there are, and how much they overlap."""
        metrics = self.runs[0].metrics
        ratio = sum(metrics["n_test"]) / sum(metrics["n_train"])
        return Splits(self.scores.shape[1], ratio, self.runs[0].data.n_units)

    @cached_property
    def p_values(self) -> Array | None:
        """Of each entry against the best. One split gives none."""
        return self.splits.against_first(self.scores) if self.splits.count > 1 else None

    @cached_property
    def tied(self) -> list[int]:
        """The best entry, and those that cannot be told from it."""
        if self.p_values is None:
            return list(range(len(self.runs)))
        is_ahead = self.sign * self.means > self.sign * self.means[0]  # of a choice by inner scores
        return [int(index) for index in np.flatnonzero((self.p_values > LEVEL) | is_ahead)]

    @property
    def design(self) -> str:
        """The splits, in words."""
        splitter, count = self.runs[0].splitter, self.splits.count
        kind = {"time": " by time", "group": " by group", "given": " as given"}.get(
            splitter.kind, ""
        )
        if folds := splitter.folds:
            words = f"{folds} folds" if count <= folds else f"{count // folds} × {folds} folds"
        else:
            words = counted(count, "split")
        if not folds and splitter.test_size != _USUAL_SHARE:
            words += f" of {splitter.test_span or format(splitter.test_size, '.0%')}"
        kind += f", after a gap of {splitter.gap}" * bool(splitter.gap)
        return words + kind + (f", seed {splitter.seed}" if splitter.seed else "")


def comparisons(runs: Sequence[Run]) -> list[Comparison]:
    """For each data set, those with the most splits come first.

    More repeats extend fewer, so a run also takes part in each comparison on its first splits.
    """
    groups: dict[Hashable, list[Run]] = {}
    names: dict[Hashable, str] = {}
    for run, name in zip(runs, labels.data_labels(runs), strict=True):
        if run.is_scored:
            # A run that was stored without predictions has a mean over folds, and no pooled score.
            key = run.splits_key, run.score.title, name, POOLED + run.score.name in run.metrics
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
    """The ranking on the first `count` splits, of the runs that have as many."""
    return rank(
        run if len(run.results) == count else replace(run, results=run.results[:count])
        for run in runs
        if len(run.results) >= count
    )


def current(runs: Sequence[Run]) -> list[Run]:
    """Less those whose model or kernel was edited before a later run of the same problem."""
    newest: dict[Hashable, str] = {}
    return [
        run
        for run in runs
        if (code := run.machine.get("code")) is None
        or newest.setdefault((run.data.data_hash, run.problem_key), code) == code
    ]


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
            sources.setdefault(one.runs[0].data.origin, []).append(one)
    used = [
        max(own, key=lambda one: (len(one.runs), one.runs[0].data.n_rows, one.splits.count))
        for own in sources.values()
    ]
    places = [{run.problem_key: i for i, run in enumerate(one.runs)} for one in used]
    shared = [key for key in places[0] if all(key in own for own in places)] if used else []
    if len(used) < 2 or len(shared) < 2:
        return None
    pairs = list(zip(used, places, strict=True))
    scores = np.array([[one.means[own[key]] for one, own in pairs] for key in shared])
    ranks, p_value = mean_ranks(used[0].sign * scores)
    names = labels.problem_labels([used[0].runs[places[0][key]] for key in shared])
    order = np.argsort(ranks, kind="stable")
    return Ranking(used, [names[i] for i in order], ranks[order], scores[order], p_value)
