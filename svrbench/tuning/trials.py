"""One trial of a search, and its cross-validated score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

from svrbench.evaluation.ranking import CvScore
from svrbench.evaluation.results import CombinationResults, Result, Status
from svrbench.planning.combination import Combination


@dataclass(frozen=True, eq=False)
class Trial:
    """One point, and its result on each inner fold."""

    combination: Combination
    chosen: Mapping[str, Any]
    folds: Sequence[Result]

    @property
    def status(self) -> Status:
        """The worst of its folds."""
        return Status.worst(fold.status for fold in self.folds)

    @cached_property
    def cv_score(self) -> CvScore | None:
        """Its score, pooled over the folds. None unless each has a sound answer."""
        score, results = self.combination.score, CombinationResults(self.folds)
        value, parts = results.mean(score.name), results.by_split(score.name) or [math.nan]
        if not self.status.is_sound or value is None or not math.isfinite(value + sum(parts)):
            return None
        n_support = fmean(fold.metrics.get("n_support", math.inf) for fold in self.folds)
        return CvScore(score.sign * value, stdev(parts) / math.sqrt(len(parts)), n_support)

    @property
    def score(self) -> float | None:
        """Its score, with the sign that it has for the user."""
        return self.combination.score.sign * self.cv_score.value if self.cv_score else None

    @property
    def complaint(self) -> str:
        """Why it has no score."""
        worst = next(fold for fold in self.folds if fold.status is self.status)
        if self.status.is_sound:
            return "The score is undefined on these rows, as R² is for a constant target."
        return worst.message

    def record(self) -> dict[str, Any]:
        """Its row in the table of trials."""
        return {
            **self.chosen,
            "n_train": self.combination.train_rows,
            "status": str(self.status),
            "inner_score": self.score,
            "inner_se": self.cv_score and self.cv_score.error,
            "n_support": self.cv_score and self.cv_score.n_support,
            "seconds": sum(fold.seconds for fold in self.folds),
            "message": "" if self.cv_score else self.complaint,
        }
