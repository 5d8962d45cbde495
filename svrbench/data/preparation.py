"""Imputing, scaling and one-hot encoding, learnt from training rows alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svrbench.data.cells.columns import Column, Kind
from svrbench.dual.arrays import Array, Index

_STRIP = 4_096


def prepare(
    columns: Sequence[Column], train: Index, test: Index, standardise: bool
) -> tuple[Array, Array]:
    """The training and the test features, each of shape (rows, features)."""
    features: list[tuple[Array, Array]] = []
    for column in columns:
        seen, unseen = column.values[train], column.values[test]
        if column.kind is Kind.CATEGORY:
            # Missing is a category too. One that training did not see gets no feature.
            seen, unseen = np.nan_to_num(seen, nan=-1), np.nan_to_num(unseen, nan=-1)
            if len(levels := np.sort(pd.unique(seen))) > 1:
                features += [(seen == level, unseen == level) for level in levels]
        elif not np.isnan(seen).all():
            seen, unseen = _imputed(seen, unseen)
            offset, unit = standardiser(seen) if standardise else (0.0, 1.0)
            features.append(((seen - offset) / unit, (unseen - offset) / unit))
    features = features or [(np.zeros(len(train)), np.zeros(len(test)))]
    return _side_by_side([pair[0] for pair in features]), _side_by_side(
        [pair[1] for pair in features]
    )


def standardiser(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation. A constant is only centred."""
    spread = float(values.std()) if np.ptp(values) else 0.0
    return (float(values.mean()), spread) if spread else (float(values[0]), 1.0)


def _imputed(seen: Array, unseen: Array) -> tuple[Array, Array]:
    if not (np.isnan(seen).any() or np.isnan(unseen).any()):
        return seen, unseen
    median = float(np.nanmedian(seen))
    return np.nan_to_num(seen, nan=median), np.nan_to_num(unseen, nan=median)


def _side_by_side(features: Sequence[Array]) -> Array:
    """`np.column_stack`, a few rows at a time so that the writes stay in cache."""
    out = np.empty((len(features[0]), len(features)))
    for start in range(0, len(out), _STRIP):
        for j, feature in enumerate(features):
            out[start : start + _STRIP, j] = feature[start : start + _STRIP]
    return out
