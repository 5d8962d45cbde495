"""One fit, as a lane receives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """Fit `plugins`, which are given by kind, to a gap of `tol`; if `warm`, from a like answer."""

    plugins: Mapping[str, Any]
    tol: float
    warm: bool
    recount: bool
