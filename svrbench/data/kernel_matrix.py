"""Read a precomputed kernel matrix from a file, and match its rows to those of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Literal, Self

import numpy as np

from svrbench.arrays import Array, Index, check_values
from svrbench.data.cells import Mask
from svrbench.data.options import ReadOptions
from svrbench.data.read import read
from svrbench.data.schema import ColumnSchema, Layout
from svrbench.data.sniff import sniff
from svrbench.data.source import TableSource
from svrbench.data.table import hash_of
from svrbench.errors import InputError, describe
from svrbench.unpacking import MOST_BYTES
from svrbench.wording import counted

_MOST_ROWS = int((MOST_BYTES // 8) ** 0.5)
_ASYMMETRY = 1e-6  # of the largest entry: lets through a matrix that was computed in float32
_TILE = 128
_OTHER_FORMATS = ".npz", ".pkl", ".pickle", ".joblib", ".pt", ".mat", ".h5"


@dataclass(frozen=True, eq=False)
class KernelMatrix:
    """An exactly symmetric matrix of finite `entries`, with one row for each row of data."""

    entries: Array

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever file it came from."""
        return hash_of(self.entries)


@dataclass(frozen=True, eq=False)
class FileRows:
    """The numbers of a file's rows of `data`, and of the `skipped` and `blank` rows among them."""

    title: str
    data: Index
    skipped: Sequence[int]
    blank: Sequence[int]

    @classmethod
    def of(cls, source: TableSource, layout: Layout) -> Self:
        """The rows of the table that `layout` marks out."""
        raw, whole = source.cells(layout), source.cells(replace(layout, skip_rows=None))
        skipped = np.setdiff1d([*whole.rows, *whole.uneven] if layout.skip_rows else [], raw.rows)
        return cls(source.title, raw.rows, skipped.tolist(), raw.blank)

    def readings(self) -> list[Mask]:
        """For each way to count the rows, the narrowest first, a mask of those that are data."""
        extras = list[int](), self.skipped, [*self.skipped, *self.blank]
        return [np.isin(np.union1d(self.data, extra), self.data) for extra in extras]


def matched(entries: Array, title: str, files: Sequence[FileRows]) -> KernelMatrix:
    """The matrix of the rows of data in `files`, one file after the other.

    `entries` may also cover the rows that were skipped, such as a total. Its size tells.
    """
    readings = [np.concatenate(masks) for masks in zip(*(f.readings() for f in files), strict=True)]
    for is_data in readings:
        if len(is_data) == len(entries):
            return KernelMatrix(entries if is_data.all() else entries[np.ix_(is_data, is_data)])
    tables = " and ".join(f"{file.title} has {counted(len(file.data), 'row')}" for file in files)
    raise InputError(
        f"{title} is {len(entries):,} by {len(entries):,}, but {tables}. The matrix needs a row "
        f"and a column for each of those {len(readings[0]):,}, in their order, even for one that "
        "has no target or that --max-rows leaves out."
    )


def read_matrix(path: Path) -> Array:
    """The square, symmetric matrix of finite numbers in a .npy file or in any file of a table."""
    title = f"The kernel matrix {path.name}"
    if not path.exists():
        raise InputError(f"The kernel matrix {path} does not exist. Check its path.")
    if (suffix := path.suffix.lower()) in _OTHER_FORMATS:
        raise InputError(f"A {suffix} file is not read. Write the kernel matrix with numpy.save.")
    stored = _mapped(path, title) if suffix == ".npy" else _from_table(path)
    if stored.ndim != 2 or stored.shape[0] != stored.shape[1] or not stored.size:
        raise InputError(
            f"{title} has shape {stored.shape}. It must be square, with a row and a column for "
            "each row of the table."
        )
    if len(stored) > _MOST_ROWS:
        raise InputError(
            f"{title} has {len(stored):,} rows, and the limit is {_MOST_ROWS:,}, since each worker "
            "holds all of it. Use a part of the table, or write the kernel as a plugin."
        )
    entries = np.array(stored, np.float64, order="C")
    check_values(entries, title)
    _symmetrise(entries, title)
    return entries


def _mapped(path: Path, title: str) -> Array:
    """The array in a .npy file, of which only the header has been read. No pickle is loaded."""
    try:
        stored: Array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # NumPy has several, for a header that it cannot parse
        raise InputError(
            f"{title} is no whole .npy file of numbers ({describe(error)[:200]}). Write it again "
            "with numpy.save, as an array of floats."
        ) from error
    if stored.dtype.kind not in "biuf":
        raise InputError(f"{title} holds {stored.dtype.name}. Save it as an array of floats.")
    return stored


def _from_table(path: Path) -> Array:
    """The numbers of a table, less any labels of its rows and of its columns."""
    source = TableSource.of("", path)
    schema = sniff(source, ReadOptions.of({"schema": {"skip_rows": []}}))
    named = [at for at, column in enumerate(schema.columns) if column.name]
    has_labels = bool(named) and (
        schema.columns[named[0]].role == "index" or schema.columns[named[0]].kind != "number"
    )
    mark: Literal[".", ","] = (
        "," if any(column.decimal == "," for column in schema.columns) else "."
    )
    columns = tuple(
        ColumnSchema(column.name, "ignore", "number", decimal=mark, invalid="missing")
        for column in schema.columns
    )
    parsed = read(source, replace(schema, columns=columns, doubts=()), named[has_labels:]).checked()
    values = np.array([column.values for column in parsed.columns.values()], ndmin=2).T
    # Labels that only count cannot be told from numbers, except by the shape that they give.
    rows, width = values.shape
    has_corner = rows == width > 1 and np.isnan(values[0, 0])
    for row, column in np.argwhere(np.isnan(values))[int(has_corner) :][:1]:
        cell = parsed.cell(named[has_labels + column], row)
        raise InputError(f"{cell} is not a number. A kernel matrix needs one in every cell.")
    if (rows == width + 1 or has_corner) and _counts_up(values[0, int(has_corner) :]):
        values = values[1:]
    return values[:, 1:] if width == len(values) + 1 and _counts_up(values[:, 0]) else values


def _counts_up(values: Array) -> bool:
    return bool((values == values.round()).all() and (np.diff(values) > 0).all())


def _symmetrise(entries: Array, title: str) -> None:
    """Replace both triangles by their mean, or refuse them if rounding cannot explain the gap."""
    slack = _ASYMMETRY * max(entries.max(), -entries.min())
    for top, left in combinations_with_replacement(range(0, len(entries), _TILE), 2):
        upper = entries[top : top + _TILE, left : left + _TILE]
        lower = entries[left : left + _TILE, top : top + _TILE].T
        if (upper == lower).all():
            continue
        if (gaps := np.abs(upper - lower)).max() > slack:
            i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
            raise InputError(
                f"{title} is not symmetric: it has {entries[i, j]:.9g} in row {i + 1} of column "
                f"{j + 1}, and {entries[j, i]:.9g} in row {j + 1} of column {i + 1}. If that is "
                "meant, save (K + K.T) / 2."
            )
        upper[:] = lower[:] = (upper + lower) / 2
