"""The arrays of a saved model, as members of its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from svrbench.arrays import Rows

_MISMATCH = "its arrays do not match its columns"
_CSR_PARTS = "data", "indices", "indptr"


@dataclass(frozen=True)
class Members:
    """The arrays in `archive` whose names start with `folder`."""

    archive: ZipFile
    folder: str

    def write(self, arrays: Mapping[str, Rows]) -> None:
        """Add arrays by name. A sparse one is kept as the three arrays of a CSR matrix."""
        for name, array in arrays.items():
            if not isinstance(array, np.ndarray):
                self.write({f"{name}-{part}": getattr(array, part) for part in _CSR_PARTS})
                continue
            with self.archive.open(self._path(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)

    def read(self, name: str, kind: str, largest: tuple[int, ...]) -> NDArray[Any]:
        """Return one array, whose kind and shape are checked before any memory is taken for it."""
        with self.archive.open(self._path(name)) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind != kind or len(shape) != len(largest) or np.greater(shape, largest).any():
            raise ValueError(_MISMATCH)
        array: NDArray[Any] = np.load(self.archive.open(self._path(name)), allow_pickle=False)
        return array.astype(float, copy=False) if kind == "f" else array

    def read_shape(self, name: str, kind: str, shape: tuple[int, ...]) -> NDArray[Any]:
        """Return one array of exactly this shape."""
        if (array := self.read(name, kind, shape)).shape != shape:
            raise ValueError(_MISMATCH)
        return array

    def read_rows(self, name: str, shape: tuple[int, int]) -> Rows:
        """Return dense or sparse rows of this shape."""
        if self._path(name) in self.archive.NameToInfo:
            return self.read_shape(name, "f", shape)
        from scipy.sparse import csr_matrix

        data = self.read(f"{name}-data", "f", (shape[0] * shape[1],))
        indices = self.read(f"{name}-indices", "i", data.shape)
        starts = self.read(f"{name}-indptr", "i", (shape[0] + 1,))
        matrix = csr_matrix((data, indices, starts), shape)
        matrix.check_format(full_check=True)  # compiled code trusts the indices
        if (np.diff(matrix.indptr) < 0).any():  # SciPy does not look, if the last one is 0
            raise ValueError(_MISMATCH)
        return matrix

    def _path(self, name: str) -> str:
        return f"{self.folder}{name}.npy"
