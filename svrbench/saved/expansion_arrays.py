"""The support vectors and their coefficients, as members of a saved model's file."""

from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from svrbench.arrays import Array, Rows

_MISMATCH = "its arrays do not match its columns"


def write_expansion(archive: ZipFile, rows: Rows, coefficients: Array) -> None:
    """Add the arrays. Sparse rows are kept as the three arrays of a CSR matrix."""
    arrays = {"rows": rows}
    if not isinstance(rows, np.ndarray):
        arrays = {f"rows-{part}": getattr(rows, part) for part in ("data", "indices", "indptr")}
    for name, array in (arrays | {"coefficients": coefficients}).items():
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)


def read_expansion(archive: ZipFile, width: int, most_rows: int) -> tuple[Rows, Array]:
    """Return the rows, of `width` features, and their coefficients."""
    coefficients = _read(archive, "coefficients", "f", (most_rows,))
    shape = len(coefficients), width
    if "rows.npy" in archive.namelist():
        if (rows := _read(archive, "rows", "f", shape)).shape != shape:
            raise ValueError(_MISMATCH)
        return rows, coefficients
    from scipy.sparse import csr_matrix

    data = _read(archive, "rows-data", "f", (shape[0] * width,))
    indices = _read(archive, "rows-indices", "i", data.shape)
    matrix = csr_matrix((data, indices, _read(archive, "rows-indptr", "i", (shape[0] + 1,))), shape)
    matrix.check_format(full_check=True)  # compiled code trusts the indices
    if (np.diff(matrix.indptr) < 0).any():  # SciPy does not look, if the last one is 0
        raise ValueError(_MISMATCH)
    return matrix, coefficients


def _read(archive: ZipFile, name: str, kind: str, largest: tuple[int, ...]) -> NDArray[Any]:
    """Return one array, whose kind and shape are checked before any memory is taken for it."""
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if dtype.kind != kind or len(shape) != len(largest) or np.greater(shape, largest).any():
        raise ValueError(_MISMATCH)
    array: NDArray[Any] = np.load(archive.open(f"{name}.npy"), allow_pickle=False)
    return array.astype(float, copy=False) if kind == "f" else array
