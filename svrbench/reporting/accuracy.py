"""Compare the entries that were fitted on the same data and splits."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svrbench.api.scores import Score
from svrbench.arrays import Array
from svrbench.evaluation.ranking import is_ranked_by_inner_score, rank
from svrbench.evaluation.results import POOLED
from svrbench.evaluation.run import Run
from svrbench.evaluation.verdict import Mark, Verdict, judge
from svrbench.keywords import protected
from svrbench.reporting import labels
from svrbench.reporting.evidence import Evidence
from svrbench.wording import counted

_USUAL_SHARE = 0.2
_UNEVEN = 0.5


@dataclass(frozen=True, eq=False)
class Comparison:
    """One run for each entry, best first, all on the same splits and with the same score.

    Attributes
    ----------
    members
        All the runs with just these splits, whichever backend solved them.
    is_alone
        Whether its data set has no other comparison.
    """

    data: str
    runs: Sequence[Run]
    members: Sequence[Run]
    evidence: Evidence
    is_alone: bool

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
        return labels.entry_labels(self.runs)

    @property
    def n_splits(self) -> int:
        """How many splits each entry has."""
        return len(self.runs[0].results)

    @property
    def heading(self) -> str:
        """Its data, splits and score, for a title."""
        return f"{self.data}, by {self.score} on {self.design}"

    @property
    def name(self) -> str:
        """Its data set, with the splits and the score if that has other comparisons."""
        return protected(self.data) + f" ({self.design}, {self.score})" * (not self.is_alone)

    @cached_property
    def means(self) -> Array:
        """Each entry's mean score."""
        return np.array([run.mean(run.score.name) for run in self.runs], float)

    @cached_property
    def constant_score(self) -> float:
        """The mean score of the constant that does best on the training rows.

        It is NaN for a score, such as a correlation, that a constant does not have.
        """
        return float(np.mean(self.runs[0].by_split("constant_score") or [np.nan]))

    @cached_property
    def has_constant_score(self) -> bool:
        """Whether a constant has a score."""
        return bool(np.isfinite(self.constant_score))

    @cached_property
    def has_learnt(self) -> Any:
        """For each entry, False if the constant does as well."""
        return ~(self.sign * (self.means - self.constant_score) <= 0)

    @property
    def constant_name(self) -> str:
        """What that constant is called."""
        score = self.runs[0].score
        is_mean = score.constant_is_mean or score.name in ("r2", "mse", "rmse")
        return "predicting the mean" if is_mean else "the best constant"

    @cached_property
    def n_support(self) -> Array:
        """Each entry's mean count, or NaN for a baseline that has none."""
        return np.array([run.mean("n_support") for run in self.runs], float)

    @cached_property
    def measure(self) -> Score | None:
        """The score as a function, if it is known."""
        return self.evidence.score(self.runs)

    @cached_property
    def verdict(self) -> Verdict | None:
        """The test of the entries' predictions, from which every mark and interval comes."""
        if self.measure is None:
            return None
        predictions, first = self.evidence.predictions(self.runs), self.runs[0]
        return judge(self.measure, self.means, predictions, first.splitter.folds, first.data.n_rows)

    @cached_property
    def is_judged(self) -> bool:
        """Whether at least two entries were tested against each other."""
        return self.verdict is not None and bool(self.verdict.is_tested.sum() > 1)

    def mark(self, index: int) -> Mark:
        """Whether an entry is level with the best. A sole entry is, if it could be tested."""
        if self.verdict and (self.is_judged or len(self.runs) < 2):
            return self.verdict.marks[index]
        return Mark.UNTESTED

    @property
    def units(self) -> str:
        """How many independent units the test has, and what they are. It needs a verdict."""
        assert self.verdict
        rows, is_random = self.verdict.rows, self.runs[0].splitter.kind == "random"
        name = "distinct test rows" if is_random else "groups of test rows"
        if self.verdict.is_in_time:
            name = "stretches of time"
        elif rows.found_units == rows.distinct_rows:
            name = "test rows"
        is_uneven = rows.effective_units < _UNEVEN * rows.n_units
        worth = f" (so unequal that they count as {rows.effective_units:,.0f})"
        return f"{rows.found_units:,} {name}{worth * is_uneven}"

    @property
    def design(self) -> str:
        """The splits, in words."""
        splitter, count = self.runs[0].splitter, self.n_splits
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


def comparisons(runs: Sequence[Run], evidence: Evidence | None = None) -> list[Comparison]:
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
    parts = [(key, count) for key, own in groups.items() for count in {len(r.results) for r in own}]
    uses = Counter(names[key] for key, _ in parts)
    found = [
        Comparison(
            names[key],
            _entries(groups[key], count),
            [run for run in groups[key] if len(run.results) == count],
            evidence or Evidence(),
            is_alone=uses[names[key]] == 1,
        )
        for key, count in parts
    ]
    order = {name: place for place, name in enumerate(dict.fromkeys(reversed(names.values())))}
    return sorted(found, key=lambda one: (order[one.data], -one.n_splits, -len(one.runs)))


def level_with_best(found: Sequence[Comparison]) -> dict[Run, bool | None]:
    """Each run's verdict, which is that of its entry in the comparison on all its splits."""
    marks: dict[Run, bool | None] = {}
    answers = {Mark.LEVEL: True, Mark.WORSE: False}
    for one in found:
        places = {run.entry_key: place for place, run in enumerate(one.runs)}
        marks |= {run: answers.get(one.mark(places[run.entry_key])) for run in one.members}
    return marks


def _entries(runs: Sequence[Run], count: int) -> list[Run]:
    """The ranking on the first `count` splits, of the runs that have as many."""
    return rank(
        run if len(run.results) == count else replace(run, results=run.results[:count])
        for run in runs
        if len(run.results) >= count
    )


def current(runs: Sequence[Run]) -> list[Run]:
    """Less those whose model or kernel was edited before a later run of the same entry."""
    newest: dict[Hashable, str] = {}
    return [
        run
        for run in runs
        if (code := run.machine.get("code")) is None
        or newest.setdefault((run.data.data_hash, run.entry_key), code) == code
    ]
