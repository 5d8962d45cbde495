"""A fit in cells as several jobs: the first plans the cells, and the others each fit some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from svrbench.evaluation.results import Result, Status, joint_metrics
from svrbench.training.prepared import TargetScale


@dataclass(frozen=True, eq=False)
class Remainder:
    """What the first job leaves to do: a job for each of `parts`.

    The predictions of all the jobs are on the scale `target`, on which they add up.
    """

    parts: Sequence[Any]
    target: TargetScale


class Assembly:
    """Gathers the results of the parts that a `first` result left to do."""

    def __init__(self, first: Result) -> None:
        self._total, self._target = replace(first, remainder=None), first.remainder.target
        self._missing = len(first.remainder.parts)

    def add(self, part: Result) -> Result | None:
        """Take one part's result, and return that of the whole fit once it is the last."""
        self._total, self._missing = _joined(self._total, part), self._missing - 1
        if self._missing:
            return None
        predicted = self._total.predicted
        return replace(
            self._total, predicted=None if predicted is None else self._target.own(predicted)
        )


def _joined(total: Result, part: Result) -> Result:
    status = Status.worst([total.status, part.status])
    worst, seconds = total if total.status is status else part, total.seconds + part.seconds
    if total.predicted is None or part.predicted is None:
        return replace(worst, trace=total.trace)
    return replace(
        total,
        status=status,
        message=worst.message,
        metrics=joint_metrics([total.metrics, part.metrics]),
        seconds=seconds,
        predicted=total.predicted + part.predicted,
    )
