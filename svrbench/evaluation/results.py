"""What a fit leaves behind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import Any

from svrbench.arrays import Array


class Status(StrEnum):
    """How a fit ended, from best to worst."""

    OPTIMAL = "optimal"
    """The backend's own answer was feasible, with a gap of at most `tol`."""
    UNCERTIFIED = "uncertified"
    """A baseline, at its library's default settings, or a model's own program."""
    INACCURATE = "inaccurate"
    """An answer came back, but missed `tol`."""
    SKIPPED = "skipped"
    TIMEOUT = "timeout"
    FAILED = "failed"

    @property
    def has_answer(self) -> bool:
        """Whether there is a model to score."""
        return self in (Status.OPTIMAL, Status.UNCERTIFIED, Status.INACCURATE)

    @property
    def is_sound(self) -> bool:
        """Whether the answer is as good as was asked for."""
        return self in (Status.OPTIMAL, Status.UNCERTIFIED)

    @classmethod
    def worst(cls, statuses: Iterable["Status"]) -> "Status":
        """The status of a combination whose fits ended in these ways."""
        return max(statuses, key=list(cls).index)


METRICS = (
    *("r2", "mse", "rmse", "mae", "n_support", "solve_time", "fit_time", "predict_time"),
    *("iterations", "peak_memory", "gap", "objective", "tube", "ridge", "box"),
    *("n_train", "n_test", "n_features", "negative_share", "mse_of_mean", "constant_score"),
)
"""The numeric columns of the results table."""

TIMES = ("solve_time", "fit_time", "predict_time")
_ADDED_UP = ("n_support", *TIMES, "iterations", "objective")

POOLED, JACKKNIFE = "pooled_", "jackknife_"
"""Before a score's name: its value over a whole round of folds, and one fold's share in that."""

COLUMNS_BEFORE_PARAMETERS = ("dataset", "model", "kernel", "backend", "split")
COLUMNS_AFTER_PARAMETERS = ("tol", "status", "message", *METRICS, "hardware", "run_id")


def joint_metrics(parts: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The metrics of a fit in parts: the sums of counts and times, and the worst of the others."""
    names = dict.fromkeys(name for part in parts for name in part)
    values = {name: [part[name] for part in parts if name in part] for name in names}
    return {name: sum(own) if name in _ADDED_UP else max(own) for name, own in values.items()}


@dataclass(frozen=True)
class Result:
    """One combination on one split.

    Attributes
    ----------
    metrics
        Values for `METRICS` and for the model's own score. An undefined one is left out.
    sample
        (actual, predicted) for some of the test rows.
    started, seconds
        When it began, in seconds since the epoch, and how long it took.
    machine
        The `cpu`, `threads`, `jobs` and library `versions` that it ran with, and a hash of its
        model's and kernel's `code`.
    chosen, trials
        For the winner of a search: its values of the searched parameters, and every trial's row.
    predicted
        For each test row, in the target's own units.
    widths
        If they were learnt: the position of each column, and its width in each term of the kernel.
    timings
        If it was timed several times: each `solve_time`, in order.
    trace
        If one was asked for: (seconds, gap) at each certificate, and last for the answer.
    remainder
        Between a worker and the schedule only: what is left to do of a fit in cells.
    """

    status: Status
    message: str = ""
    metrics: Mapping[str, float] = field(default_factory=dict)
    sample: tuple[tuple[float, float], ...] = ()
    started: float = 0.0
    seconds: float = 0.0
    machine: Mapping[str, Any] = field(default_factory=dict)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    trials: Sequence[Mapping[str, Any]] = ()
    predicted: Array | None = field(default=None, compare=False)
    widths: Sequence[tuple[int, Sequence[float]]] = field(default=(), compare=False)
    timings: tuple[float, ...] = ()
    trace: tuple[tuple[float, float], ...] | None = None
    remainder: Any = field(default=None, compare=False)

    @property
    def hardware(self) -> str:
        """Times are comparable only between fits that agree on this."""
        return f"{self.machine['cpu']}, threads={self.machine['threads']}" if self.machine else ""


@dataclass(frozen=True, eq=False)
class CombinationResults:
    """One combination's result on each split."""

    results: Sequence[Result]

    @cached_property
    def status(self) -> Status:
        """The worst status of the fits."""
        return Status.worst(result.status for result in self.results)

    @cached_property
    def metrics(self) -> dict[str, list[float]]:
        """Each split's value of the metrics that every split has."""
        return {
            name: [result.metrics[name] for result in self.results]
            for name in self.results[0].metrics
            if all(name in result.metrics for result in self.results)
        }

    def mean(self, name: str) -> float | None:
        """A metric's mean over the splits, if all have it. Over folds, a score is pooled first."""
        values = self.metrics.get(POOLED + name) or self.metrics.get(name)
        return fmean(values) if values else None

    def by_split(self, name: str) -> list[float] | None:
        """A value of the metric for each split, for its spread. Their mean is `mean(name)`."""
        return self.metrics.get(JACKKNIFE + name) or self.metrics.get(name)
