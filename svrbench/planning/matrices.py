"""The matrices of a spec's precomputed kernels."""

from functools import cache
from pathlib import Path

from svrbench.api.precomputed import Precomputed
from svrbench.data.kernel_matrix import KernelMatrix, matched, read_matrix
from svrbench.errors import InputError
from svrbench.planning.choices import Choice
from svrbench.planning.sources import Source


class Matrices:
    """Reads each file once, and matches it once to each table."""

    def __init__(self) -> None:
        self._read = cache(read_matrix)
        self._matched: dict[tuple[Path, Source], KernelMatrix] = {}

    def of(self, kernel: Choice | None, source: Source) -> KernelMatrix | None:
        """The matrix of the rows of `source`, if `kernel` is precomputed."""
        if kernel is None or not isinstance(kernel.instance, Precomputed):
            return None
        if kernel.instance.matrix is None:
            raise InputError(
                "The kernel precomputed needs the file of its matrix. Write its name as "
                "precomputed:FILE.npy."
            )
        if (
            key := (path := Path(kernel.instance.matrix).expanduser(), source)
        ) not in self._matched:
            title = f"The kernel matrix {path.name}"
            self._matched[key] = matched(self._read(path), title, source.files)
        return self._matched[key]
