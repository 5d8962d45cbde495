"""A trial, its merit, and choosing among several."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, TypeVar

from svrbench.arrays import Array
from svrbench.evaluation.results import Result, Status
from svrbench.planning.cases import Case


@dataclass(frozen=True)
class CvScore:
    """A mean inner score, signed so that higher is better; its standard error; and sparsity."""

    value: float
    error: float
    n_support: float


_Candidate = TypeVar("_Candidate")


def pick(
    candidates: Iterable[_Candidate], merit_of: Callable[[_Candidate], CvScore | None], sparse: bool
) -> _Candidate | None:
    """The best, or the sparsest within one standard error of it. One without merit never wins."""
    merits = [(merit, each) for each in candidates if (merit := merit_of(each))]
    if not merits:
        return None
    top, best = max(merits, key=lambda pair: pair[0].value)
    near = [pair for pair in merits if pair[0].value >= top.value - top.error]
    return min(near, key=lambda pair: (pair[0].n_support, -pair[0].value))[1] if sparse else best


@dataclass(frozen=True, eq=False)
class Trial:
    """One point, and its result on each inner fold."""

    case: Case
    chosen: Mapping[str, Any]
    point: Array
    folds: Sequence[Result]

    @property
    def status(self) -> Status:
        """The worst of its folds."""
        return Status.worst(fold.status for fold in self.folds)

    @cached_property
    def merit(self) -> CvScore | None:
        """None unless every fold has a sound answer and a score."""
        if not self.status.is_sound:
            return None
        score = self.case.model.instance.score()
        values = [score.sign * fold.metrics.get(score.name, math.nan) for fold in self.folds]
        if not all(map(math.isfinite, values)):
            return None
        n_support = fmean(fold.metrics.get("n_support", math.inf) for fold in self.folds)
        return CvScore(fmean(values), stdev(values) / math.sqrt(len(values)), n_support)

    @property
    def score(self) -> float | None:
        """The mean of the model's own score."""
        return self.case.model.instance.score().sign * self.merit.value if self.merit else None

    @property
    def complaint(self) -> str:
        """Why it has no merit."""
        worst = next(fold for fold in self.folds if fold.status is self.status)
        if self.status.is_sound:
            return "The score is undefined on a fold of one row, or with a constant target."
        return worst.message

    def record(self) -> dict[str, Any]:
        """Its row in the table of trials."""
        return {
            **self.chosen,
            "status": str(self.status),
            "inner_score": self.score,
            "inner_se": self.merit and self.merit.error,
            "n_support": self.merit and self.merit.n_support,
            "seconds": sum(fold.seconds for fold in self.folds),
            "message": "" if self.merit else self.complaint,
        }
