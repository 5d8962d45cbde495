import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from svrbench import Array, InputError, ProfileKernel, Rows, param


@dataclass(frozen=True)
class Matern(ProfileKernel):
    """The Matérn kernel of smoothness `nu`, which is 0.5, 1.5 or 2.5.

    With s = √(2 nu) d / length, it is exp(−s) times 1, 1 + s or 1 + s + s²/3. A `length` of
    "scale" is the typical distance of a training row from their mean.
    """

    name = "matern"
    definite = True

    length: float | Literal["scale"] = param("scale", above=0, search=(0.2, 20))
    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in (0.5, 1.5, 2.5):
            raise InputError(f"nu of matern must be 0.5, 1.5 or 2.5, not {self.nu:g}.")

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        if self.length != "scale":
            return self
        rows = x if isinstance(x, np.ndarray) else x.toarray()
        squares = (rows - np.average(rows, axis=0, weights=weights)) ** 2
        return replace(
            self, length=math.sqrt(np.average(squares.sum(axis=1), weights=weights)) or 1
        )

    def profile(self, value: Any) -> Any:
        s = value * math.sqrt(2 * self.nu) / self.length
        if self.nu == 0.5:
            return np.exp(-s)
        return (1 + s if self.nu == 1.5 else 1 + s + s * s / 3) * np.exp(-s)
