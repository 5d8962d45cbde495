"""Imputing, scaling and one-hot encoding: learnt from training rows, and applied to any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.schema import Kind
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.threads import in_threads
from svrbench.training.prepared import Split

_STRIP_CELLS = 2**19  # rows are encoded a strip at a time, which stays in cache


@dataclass(frozen=True)
class Encoding:
    """How one column becomes features.

    A number or a date is (value − `offset`) / `unit`, with `fill` for a missing value. A category
    gives one feature for each of `levels`, in which None stands for missing. `span` holds the
    lowest and the highest value in training.
    """

    name: str
    kind: Kind
    fill: float | None = None
    offset: float = 0.0
    unit: float = 1.0
    levels: tuple[str | None, ...] = ()
    span: tuple[float, ...] = ()

    @classmethod
    def learn(
        cls, column: Column, train: Index, standardise: bool, for_any_rows: bool
    ) -> Self | None:
        """The encoding that the rows `train` give, or None if they say nothing of the column."""
        seen = column.values.take(train)
        if column.kind == "category":
            counts = np.bincount(np.fmax(seen, -1).astype(np.intp) + 1)
            levels = tuple((None, *column.labels)[code] for code in np.flatnonzero(counts))
            return cls(column.name, column.kind, levels=levels) if len(levels) > 1 else None
        fill = None
        if for_any_rows or np.isnan(column.values).any():  # a median costs more than all the rest
            if (missing := np.isnan(seen)).all():
                return None
            seen[missing] = fill = float(np.median(seen[~missing]))
        offset, unit = standardiser(seen) if standardise else (0.0, 1.0)
        span = (float(seen.min()), float(seen.max())) if for_any_rows else ()
        return cls(column.name, column.kind, fill, offset, unit, (), span)

    @property
    def width(self) -> int:
        """How many features it gives."""
        return len(self.levels) or 1


def prepare(table: Table, splitter: Splitter, index: int) -> Split:
    """One split of a table, ready to fit."""
    train, test = splitter.rows(table, index)
    encodings, y = learn(table.columns, train, splitter.scales_features), table.y[train]
    x_train, x_test = (encode(encodings, table.columns, rows) for rows in (train, test))
    offset, unit = target_scale(y, splitter)
    return Split(x_train, (y - offset) / unit, x_test, table.y[test], offset, unit)


def target_scale(y: Array, splitter: Splitter) -> tuple[float, float]:
    """The offset and the unit in which the training targets `y` are fitted."""
    return standardiser(y) if splitter.scale == "both" else (0.0, 1.0)


def learn(
    columns: Sequence[Column], train: Index, standardise: bool, *, for_any_rows: bool = False
) -> list[Encoding | None]:
    """The encoding of each column: for this table's rows, or `for_any_rows`."""
    return in_threads(
        lambda column: Encoding.learn(column, train, standardise, for_any_rows), columns, len(train)
    )


def encode(encodings: Sequence[Encoding | None], columns: Sequence[Column], rows: Index) -> Array:
    """The features of `rows`, of shape (rows, features). A level that is new gets no feature."""
    used = [(e, c, _codes(e, c)) for e, c in zip(encodings, columns, strict=True) if e]
    if not used:
        return np.zeros((len(rows), 1))
    width = sum(encoding.width for encoding, _, _ in used)
    # From Arrow's pool, which has the parser's pages to spare. Fresh ones cost as much as the work.
    out = np.frombuffer(pa.allocate_buffer(8 * len(rows) * width)).reshape(len(rows), width)
    size = max(_STRIP_CELLS // out.shape[1], 256)

    def fill(start: int) -> None:
        strip, at = rows[start : start + size], 0
        block = np.empty((out.shape[1], len(strip)))
        for encoding, column, codes in used:
            values = column.values.take(strip)
            if encoding.levels:
                np.equal(np.fmax(values, -1), codes[:, None], out=block[at : at + encoding.width])
            else:
                if encoding.fill is not None:
                    values[np.isnan(values)] = encoding.fill
                values -= encoding.offset
                np.divide(values, encoding.unit, out=block[at])
            at += encoding.width
        out[start : start + size] = block.T

    in_threads(fill, range(0, len(rows), size), size * out.shape[1])
    return out


def standardiser(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation. A constant is only centred."""
    shifted = values - values[0]  # exactly zero for a constant, as it would not be about the mean
    mean = shifted.mean()
    shifted -= mean
    spread = np.sqrt(np.einsum("i,i->", shifted, shifted) / len(values))
    return float(values[0] + mean), float(spread) or 1.0


def _codes(encoding: Encoding, column: Column) -> Array:
    """Each level's code in this column: -1 for missing, and NaN for one that it lacks."""
    codes = {label: code for code, label in enumerate((None, *column.labels), start=-1)}
    return np.array([codes.get(level, np.nan) for level in encoding.levels])
