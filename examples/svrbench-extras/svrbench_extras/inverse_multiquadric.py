import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from svrbench import Array, ProfileKernel, Rows, param


@dataclass(frozen=True)
class InverseMultiquadric(ProfileKernel):
    """1 / √(1 + d² / length²), where d is the distance between two rows.

    A `length` of "scale" is the typical distance of a training row from their mean.
    """

    name = "inverse-multiquadric"
    aliases = ("imq",)
    metric = "sqeuclidean"
    definite = True

    length: float | Literal["scale"] = param("scale", above=0, search=(0.1, 10))

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        if self.length != "scale":
            return self
        rows = x if isinstance(x, np.ndarray) else x.toarray()
        squares = (rows - np.average(rows, axis=0, weights=weights)) ** 2
        return replace(
            self, length=math.sqrt(np.average(squares.sum(axis=1), weights=weights)) or 1
        )

    def profile(self, value: Any) -> Any:
        return 1 / np.sqrt(1 + value / self.length**2)
