"""Imputing, scaling and one-hot encoding: learnt from training rows, and applied to any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from svrbench.api.scores import weighted_median
from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.schema import Kind
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import FitError
from svrbench.threads import in_threads
from svrbench.training.prepared import Split

_STRIP_CELLS = 2**19  # rows are encoded a strip at a time, which stays in cache


class TrainingRows:
    """The `index` of the rows to learn from, and their `weights`. None has a weight of 0."""

    def __init__(self, index: Index, weights: Array | None) -> None:
        if weights is not None and not weights.any():
            raise FitError("Every training row has a weight of 0. Use fewer folds, or more rows.")
        self.index = index if weights is None else index[weights > 0]
        self.weights = None if weights is None else weights[weights > 0]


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
        cls, column: Column, rows: TrainingRows, standardise: bool, for_any_rows: bool
    ) -> Self | None:
        """The encoding that the training rows give, or None if they say nothing of the column."""
        seen, weights = column.values.take(rows.index), rows.weights
        if column.kind == "category":
            counts = np.bincount(np.fmax(seen, -1).astype(np.intp) + 1)
            levels = tuple((None, *column.labels)[code] for code in np.flatnonzero(counts))
            return cls(column.name, column.kind, levels=levels) if len(levels) > 1 else None
        fill = None
        if for_any_rows or np.isnan(column.values).any():  # a median costs more than all the rest
            if not (known := ~np.isnan(seen)).any():
                return None
            fill = weighted_median(seen[known], None if weights is None else weights[known])
            seen[~known] = fill
        offset, unit = standardiser(seen, weights) if standardise else (0.0, 1.0)
        span = (float(seen.min()), float(seen.max())) if for_any_rows else ()
        return cls(column.name, column.kind, fill, offset, unit, (), span)

    @property
    def width(self) -> int:
        """How many features it gives."""
        return len(self.levels) or 1


def prepare(table: Table, splitter: Splitter, index: int, *, as_table: bool = False) -> Split:
    """One split of a table, ready to fit. With `as_table`, nothing is encoded or scaled."""
    train, test = splitter.rows(table, index)
    rows = TrainingRows(train, table.weights_of(train))
    y, sides = table.y[rows.index], (rows.index, test)
    if as_table:
        x_train, x_test = map(table.frame_of, sides)
    else:
        encodings = learn(table.columns, rows, splitter.scales_features)
        x_train, x_test = (encode(encodings, table.columns, side) for side in sides)
    offset, unit = target_scale(y, rows.weights, "none" if as_table else splitter.scale)
    return Split(x_train, (y - offset) / unit, x_test, table.y[test], offset, unit, rows.weights)


def target_scale(y: Array, weights: Array | None, scale: str) -> tuple[float, float]:
    """The offset and the unit in which the training targets `y` are fitted."""
    return standardiser(y, weights) if scale == "both" else (0.0, 1.0)


def learn(
    columns: Sequence[Column], rows: TrainingRows, standardise: bool, *, for_any_rows: bool = False
) -> list[Encoding | None]:
    """The encoding of each column: for this table's rows, or `for_any_rows`."""
    return in_threads(
        lambda c: Encoding.learn(c, rows, standardise, for_any_rows), columns, len(rows.index)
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


def standardiser(values: Array, weights: Array | None) -> tuple[float, float]:
    """The mean and the standard deviation. A constant is only centred."""
    shifted = values - values[0]  # exactly zero for a constant, as it would not be about the mean
    mean = np.average(shifted, weights=weights)
    shifted -= mean
    weighted, total = (
        (shifted, len(values)) if weights is None else (weights * shifted, weights.sum())
    )
    spread = np.sqrt(np.einsum("i,i->", weighted, shifted) / total)
    return float(values[0] + mean), float(spread) or 1.0


def _codes(encoding: Encoding, column: Column) -> Array:
    """Each level's code in this column: -1 for missing, and NaN for one that it lacks."""
    codes = {label: code for code, label in enumerate((None, *column.labels), start=-1)}
    return np.array([codes.get(level, np.nan) for level in encoding.levels])
