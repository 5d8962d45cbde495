"""What a fit leaves behind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    """How a fit ended, from best to worst."""

    OPTIMAL = "optimal"
    """The backend's own answer was feasible, with a gap of at most `tol`."""
    UNCERTIFIED = "uncertified"
    """A baseline, at its library's default settings."""
    INACCURATE = "inaccurate"
    """An answer came back, but missed `tol`."""
    SKIPPED = "skipped"
    TIMEOUT = "timeout"
    FAILED = "failed"

    @property
    def has_answer(self) -> bool:
        """Whether there is a model to score."""
        return self in (Status.OPTIMAL, Status.UNCERTIFIED, Status.INACCURATE)

    @classmethod
    def worst(cls, statuses: Iterable["Status"]) -> "Status":
        """The status of a combination whose fits ended in these ways."""
        return max(statuses, key=list(cls).index)


FIGURES = (
    *("r2", "mse", "rmse", "mae", "n_support", "solve_time", "fit_time", "predict_time"),
    *("gap", "objective", "tube", "ridge", "box", "n_train", "n_test", "n_features"),
    *("negative_share", "mse_of_mean"),
)
"""The numeric columns of the results table."""

COLUMNS_BEFORE_PARAMETERS = ("dataset", "model", "kernel", "backend", "split")
COLUMNS_AFTER_PARAMETERS = ("status", "message", *FIGURES, "hardware", "run_id")


@dataclass(frozen=True)
class Result:
    """One combination on one split.

    Attributes
    ----------
    figures
        Values for `FIGURES` and for the model's own score. An undefined one is left out.
    sample
        (actual, predicted) for some of the test rows.
    started, seconds
        When it began, in seconds since the epoch, and how long it took.
    machine
        The `cpu`, `threads`, `jobs` and library `versions` that it ran with.
    """

    status: Status
    message: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    sample: tuple[tuple[float, float], ...] = ()
    started: float = 0.0
    seconds: float = 0.0
    machine: Mapping[str, Any] = field(default_factory=dict)

    @property
    def hardware(self) -> str:
        """Times are comparable only between fits that agree on this."""
        return f"{self.machine['cpu']}, threads={self.machine['threads']}" if self.machine else ""


def common_figures(results: Sequence[Result]) -> dict[str, list[float]]:
    """Each split's value of the figures that every split has."""
    return {
        name: [result.figures[name] for result in results]
        for name in results[0].figures
        if all(name in result.figures for result in results)
    }
