"""The kernel whose values come from a file, with a row and a column for each row of the table."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.parameters import Parameter
from svrbench.arrays import Array
from svrbench.errors import InputError

if TYPE_CHECKING:
    from svrbench.gram.pairwise import Pairwise


@dataclass(frozen=True)
class Precomputed(Kernel):
    """The kernel matrix in the file `matrix`. A worker fits with a `StoredKernel` in its place."""

    name = "precomputed"

    matrix: str | Path | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.matrix, str | Path | None):
            raise InputError(
                "matrix of precomputed must be the path of a file. Save an array with numpy.save."
            )
        object.__setattr__(self, "matrix", str(self.matrix) if self.matrix else None)

    @classmethod
    def path_in(cls, kernel: Any) -> str | None:
        """The FILE of "precomputed:FILE", "" for "precomputed", and None for any other kernel."""
        name, _, path = kernel.partition(":") if isinstance(kernel, str) else ("", "", "")
        return path.strip() if name.strip().casefold() == cls.name else None

    def __call__(self, a: Array, b: Array) -> Array:
        raise InputError(
            "Only sweep and tune read a kernel matrix from a file. Give SVR kernel='precomputed', "
            "and the matrix as X."
        )

    def warm_up(self) -> None:
        kernel, rows = StoredKernel(np.eye(2)).pairwise(), np.zeros((1, 1))
        kernel.matrix(rows, rows, np.float32)


@dataclass(frozen=True, eq=False)
class StoredKernel(Kernel):
    """k(a, b) = `entries`[a, b], for rows whose one feature is their number in that matrix."""

    name = Precomputed.name
    __eq__, __hash__ = object.__eq__, object.__hash__

    entries: Array
    _is_definite: bool = field(init=False)

    def __post_init__(self) -> None:
        from svrbench.gram.definiteness import is_shown_definite

        # One test of the whole spares each fit its own, which take longer than the solve.
        object.__setattr__(self, "_is_definite", is_shown_definite(self.entries))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return {}

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    def pairwise(self) -> "Pairwise":
        from svrbench.gram.pairwise import NumberedLookup

        lookup = NumberedLookup(self.entries, self.name)
        lookup.is_proved_definite = self._is_definite
        return lookup
