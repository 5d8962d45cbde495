"""Imputing, scaling and one-hot encoding, learnt from training rows alone."""

from collections.abc import Sequence

import numpy as np

from svrbench.data.cells.columns import Column, Kind
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array, Index

_STRIP = 16_384


def prepare(
    columns: Sequence[Column], train: Index, test: Index, standardise: bool
) -> tuple[Array, Array]:
    """The training and the test features, each of shape (rows, features)."""

    def features_of(column: Column) -> list[tuple[Array, Array]]:
        seen, unseen = column.values[train], column.values[test]
        if column.kind is Kind.CATEGORY:
            # Missing is a category too. One that training did not see gets no feature.
            seen, unseen = np.fmax(seen, -1), np.fmax(unseen, -1)
            levels = np.flatnonzero(np.bincount(seen.astype(np.intp) + 1)) - 1
            return [(seen == level, unseen == level) for level in levels if len(levels) > 1]
        if np.isnan(seen).all():
            return []
        pair = _imputed(seen, unseen)
        if standardise:
            offset, unit = standardiser(pair[0])
            for values in pair:
                values -= offset
                values /= unit
        return [pair]

    features = [pair for pairs in in_threads(features_of, columns) for pair in pairs]
    seen, unseen = zip(*features or [(np.zeros(len(train)), np.zeros(len(test)))], strict=True)
    return _side_by_side(seen), _side_by_side(unseen)


def standardiser(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation. A constant is only centred."""
    spread = float(values.std()) if np.ptp(values) else 0.0
    return (float(values.mean()), spread) if spread else (float(values[0]), 1.0)


def _imputed(seen: Array, unseen: Array) -> tuple[Array, Array]:
    if not (np.isnan(seen).any() or np.isnan(unseen).any()):
        return seen, unseen
    median = float(np.median(seen[~np.isnan(seen)]))
    return np.where(np.isnan(seen), median, seen), np.where(np.isnan(unseen), median, unseen)


def _side_by_side(features: Sequence[Array]) -> Array:
    """`np.column_stack`, a few rows at a time so that the writes stay in cache."""
    out = np.empty((len(features[0]), len(features)))

    def fill(start: int) -> None:
        for j, feature in enumerate(features):
            out[start : start + _STRIP, j] = feature[start : start + _STRIP]

    in_threads(fill, range(0, len(out), _STRIP))
    return out
