"""One fit, as a worker receives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Index


@dataclass(frozen=True)
class Job:
    """Fit `plugins`, which are given by kind, to a gap of `tol`; if `warm`, from a like answer.

    With a `part` of a plan of cells, fit only those cells. With `trace`, record the gap against
    time. `repeat` counts the earlier timings of the same fit.

    For a precomputed kernel, `matrix` is the digest of the matrix, which is sent only once, and
    `matrix_rows` are the places in it of the table's rows.
    """

    plugins: Mapping[str, Any]
    tol: float
    warm: bool
    is_trial: bool
    options: TrainingOptions
    part: Any = None
    trace: bool = False
    repeat: int = 0
    matrix: str | None = None
    matrix_rows: Index | None = None

    @property
    def takes_table(self) -> bool:
        """Whether its model wants the table's own columns."""
        return bool(getattr(self.plugins["model"], "takes_table", False))

    @property
    def takes_history(self) -> bool:
        """Whether its model wants the target's past values."""
        return bool(getattr(self.plugins["model"], "takes_history", False))
