"""Imputing, scaling and one-hot encoding: learnt from training rows, and applied to any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from svrbench.api.kernel import Kernel, is_of_distance
from svrbench.api.precomputed import Precomputed
from svrbench.api.scores import weighted_median
from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Array, Index, Rows
from svrbench.data.columns import Column
from svrbench.data.schema import Kind
from svrbench.data.series.settings import Series
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import FitError
from svrbench.threads import in_threads
from svrbench.training.prepared import Split, TargetScale
from svrbench.training.transforms import TargetTransform, log_scale, on_log_scale
from svrbench.training.trend import Trend

_STRIP_CELLS = 2**19  # rows are encoded a strip at a time, which stays in cache
# A table is sparse if its columns give this many features on average, and this many entries in all.
_SPARSE_FEATURES_PER_COLUMN, _SPARSE_ENTRIES = 6, 2**24
_OFF_LABELS = {"true": "false", "1": "0", "yes": "no", "y": "n", "t": "f"}  # by the label for on


class TrainingRows:
    """The `index` of the rows to learn from, and their `weights`. None has a weight of 0."""

    def __init__(self, index: Index, weights: Array | None) -> None:
        if weights is not None and not weights.any():
            raise FitError("Every training row has a weight of 0. Use fewer folds, or more rows.")
        self.index = index if weights is None else index[weights > 0]
        self.weights = None if weights is None else weights[weights > 0]


@dataclass(frozen=True)
class Scaling:
    """What is standardised ("both", "x" or "none"), and the transforms that come before that.

    Without `fit_intercept` the target is not centred, since that would bring an intercept back.
    Nor are the features, but for a kernel of a distance: a shift leaves its values as they are, and
    would only upset its default width. With `unscaled_features`, which a kernel may ask for,
    `scale` applies to the target alone.
    """

    scale: str
    target_transform: str = "none"
    feature_transform: str = "none"
    fit_intercept: bool = True
    unscaled_features: bool = False
    centres_features: bool = True

    @classmethod
    def of(cls, scale: str, options: TrainingOptions, kernel: Kernel | None) -> Self:
        """With the transforms of `options`, and with the features as `kernel` needs them."""
        transforms = options.target_transform, options.feature_transform
        is_unscaled = bool(kernel and kernel.unscaled_features)
        centres = options.fit_intercept or bool(kernel and is_of_distance(kernel))
        return cls(scale, *transforms, options.fit_intercept, is_unscaled, centres)


@dataclass(frozen=True)
class Encoding:
    """How one column becomes features.

    A number or a date is (value − `offset`) / `unit`, with `fill` for a missing value. A skewed
    value may first be put on the `log_scale`. A category gives one feature for each of `levels`, in
    which None stands for missing. `span` holds the lowest and the highest value in training.

    Among unscaled features, a category such as true and false is a bit: `levels` has only the
    label for on, and `off` is the other. A feature for off would count what two rows both lack.
    """

    name: str
    kind: Kind
    fill: float | None = None
    offset: float = 0.0
    unit: float = 1.0
    levels: tuple[str | None, ...] = ()
    span: tuple[float, ...] = ()
    log_scale: tuple[float, ...] = ()
    off: str | None = None

    @classmethod
    def learn(
        cls, column: Column, rows: TrainingRows, scaling: Scaling, for_any_rows: bool
    ) -> Self | None:
        """The encoding that the training rows give, or None if they say nothing of the column."""
        seen, weights = column.values.take(rows.index), rows.weights
        if column.kind == "category":
            if scaling.unscaled_features and (bit := _as_bit(column.labels)):
                return cls(column.name, column.kind, levels=bit[:1], off=bit[1])
            counts = np.bincount(np.fmax(seen, -1).astype(np.intp) + 1)
            levels = tuple((None, *column.labels)[code] for code in np.flatnonzero(counts))
            return cls(column.name, column.kind, levels=levels) if len(levels) > 1 else None
        fill = None
        if for_any_rows or np.isnan(column.values).any():  # a median costs more than all the rest
            if not (known := ~np.isnan(seen)).any():
                return None
            fill = weighted_median(seen[known], None if weights is None else weights[known])
            seen[~known] = fill
        span = (float(seen.min()), float(seen.max())) if for_any_rows else ()
        scale = log_scale(seen) if scaling.feature_transform == "log" else ()
        offset, unit = 0.0, 1.0
        if scaling.scale != "none" and not scaling.unscaled_features:
            offset, unit = standardiser(on_log_scale(seen, scale), weights)
            offset = offset if scaling.centres_features else 0.0
        return cls(column.name, column.kind, fill, offset, unit, (), span, scale)

    @property
    def labels(self) -> set[str]:
        """The labels that training has made known."""
        return {label for label in (*self.levels, self.off) if label is not None}

    @property
    def width(self) -> int:
        """How many features it gives."""
        return len(self.levels) or 1

    def scaled(self, values: Array) -> Array:
        """The feature of these numbers or dates, which are overwritten."""
        if self.fill is not None:
            values[np.isnan(values)] = self.fill
        values = on_log_scale(values, self.log_scale)
        values -= self.offset
        values /= self.unit
        return values


def _as_bit(labels: Sequence[str]) -> tuple[str, str] | None:
    """The labels for on and for off, if a category has no others."""
    for pair in _OFF_LABELS.items():
        for on, off in pair, tuple(map(str.upper, pair)):
            if labels and set(labels) <= {on, off}:
                return on, off
    return None


def prepare(
    table: Table,
    splitter: Splitter,
    index: int,
    options: TrainingOptions | None = None,
    kernel: Kernel | None = None,
    *,
    as_table: bool = False,
) -> Split:
    """One split of a table, ready to fit. With `as_table`, nothing is encoded or scaled.

    For a precomputed `kernel`, the one feature of a row is its place in the matrix.
    """
    train, test = splitter.rows(table, index)
    rows = TrainingRows(train, table.weights_of(train))
    y, sides = table.y[rows.index], (rows.index, test)
    scale = "none" if as_table else splitter.scale
    scaling, encodings = Scaling.of(scale, options or TrainingOptions(), kernel), []
    if as_table:
        x_train, x_test = map(table.frame_of, sides)
    elif isinstance(kernel, Precomputed):
        assert table.matrix_rows is not None
        x_train, x_test = (table.matrix_rows[side, None].astype(float) for side in sides)
    else:
        encodings = learn(table.columns, rows, scaling)
        x_train, x_test = (encode(encodings, table.columns, side) for side in sides)
    scaled, target, trend = fitted_target(
        y, rows.weights, scaling, table.series, encodings, x_train
    )
    if trend:
        target = replace(target, line=trend.line(x_test, target.transform))
        x_test = trend.clipped(x_test)
    columns = feature_columns(encodings)
    return Split(
        x_train,
        scaled,
        x_test,
        table.y[test],
        target,
        columns,
        rows.weights,
        target_train=y,
        fit_intercept=scaling.fit_intercept,
    )


def fitted_target(
    y: Array,
    weights: Array | None,
    scaling: Scaling,
    series: Series | None,
    encodings: Sequence[Encoding | None],
    x: Rows,
) -> tuple[Array, TargetScale, Trend | None]:
    """The training targets `y` as a model is fitted to them, their scale, and any trend."""
    counted = y if weights is None else y[weights > 0]
    transform = TargetTransform.learn(scaling.target_transform, counted)
    # A trend's line would bring an intercept back.
    trend = Trend.learn(
        series if scaling.fit_intercept else None, encodings, x, y, weights, transform
    )
    rest = transform(y) - trend.line(x, transform) if trend else transform(y)
    offset, unit = standardiser(rest, weights) if scaling.scale == "both" else (0.0, 1.0)
    offset = offset if scaling.fit_intercept else 0.0
    return (rest - offset) / unit, TargetScale(transform, offset, unit), trend


def learn(
    columns: Sequence[Column], rows: TrainingRows, scaling: Scaling, *, for_any_rows: bool = False
) -> list[Encoding | None]:
    """The encoding of each column: for this table's rows, or `for_any_rows`."""
    return in_threads(
        lambda c: Encoding.learn(c, rows, scaling, for_any_rows), columns, len(rows.index)
    )


def feature_columns(encodings: Sequence[Encoding | None]) -> Index:
    """For each feature that `encode` gives, the position of its column."""
    counts = [encoding.width if encoding else 0 for encoding in encodings]
    return np.repeat(np.arange(len(counts)), counts) if any(counts) else np.zeros(1, np.intp)


def is_sparse(rows: int, columns: int, features: int) -> bool:
    """Whether a table of this size is encoded as a sparse matrix."""
    return features >= _SPARSE_FEATURES_PER_COLUMN * columns and rows * features >= _SPARSE_ENTRIES


def encode(encodings: Sequence[Encoding | None], columns: Sequence[Column], rows: Index) -> Rows:
    """The features of `rows`, of shape (rows, features). A level that is new gets no feature.

    They are a CSR matrix if the whole table `is_sparse`, so both sides of a split are alike.
    """
    used = [(e, c, _codes(e, c)) for e, c in zip(encodings, columns, strict=True) if e]
    if not used:
        return np.zeros((len(rows), 1))
    width = sum(encoding.width for encoding, _, _ in used)
    if is_sparse(len(columns[0].values), len(used), width):
        return _sparse_features(used, rows, width)
    return _dense_features(used, rows, width)


def _sparse_features(used: list[tuple[Encoding, Column, Array]], rows: Index, width: int) -> Rows:
    from scipy.sparse import csr_matrix

    # Each column gives a row one entry, and the zeros among those are removed at the end.
    entries = np.empty((len(rows), len(used)))
    features, at = np.empty(entries.shape, np.int32), 0
    for position, (encoding, column, codes) in enumerate(used):
        values = column.values.take(rows)
        if encoding.levels:
            level_of_code, known = np.full(len(column.labels) + 1, -1), ~np.isnan(codes)
            level_of_code[codes[known].astype(np.intp) + 1] = np.flatnonzero(known)
            levels = level_of_code[np.fmax(values, -1).astype(np.intp) + 1]
            entries[:, position], features[:, position] = levels >= 0, at + np.maximum(levels, 0)
        else:
            entries[:, position], features[:, position] = encoding.scaled(values), at
        at += encoding.width
    starts = np.arange(len(rows) + 1) * len(used)
    matrix = csr_matrix((entries.ravel(), features.ravel(), starts), (len(rows), width))
    matrix.eliminate_zeros()
    return matrix


def _dense_features(used: list[tuple[Encoding, Column, Array]], rows: Index, width: int) -> Array:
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
                block[at] = encoding.scaled(values)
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
