"""Choose the rows of a table on which a saved model can fairly be judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.data.cells import Mask
from svrbench.data.keys import read_weights
from svrbench.errors import InputError, itemised
from svrbench.saved.model import KernelModel
from svrbench.training.preprocessor import NewRows
from svrbench.wording import counted

_MOSTLY_SEEN = 0.5


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The `index` of some new rows, their features, targets and weights, and `caveats` on them."""

    index: Index
    x: Rows
    y: Array
    weights: Array | None
    caveats: list[str]

    @classmethod
    def of(cls, model: KernelModel, rows: NewRows, weights_column: str | None) -> Self:
        """The rows that have a target and a weight. Of a series, those that are not its history."""
        title, y = rows.parsed.title, rows.parsed.column(model.target).values
        weights = read_weights(rows.parsed, weights_column) if weights_column else None
        is_labelled = ~np.isnan(y) if weights is None else weights > 0
        index = np.flatnonzero(is_labelled & ~_is_history(model, rows, is_labelled))
        history = int(is_labelled.sum()) - len(index)
        if len(index) < 2:
            series = model.preprocessor.series
            advice = "Give it more"
            if history and series and series.lags:
                advice = f"Put their history in the same table, reaching back {series.lags[-1]}"
            raise InputError(
                f"{title} has {counted(len(index), 'row')} with a value of {model.target!r} to "
                f"explain the model on. {advice}."
            )
        x, y = rows.features()[index], y[index]
        caveats = [f"{counted(history, 'earlier row')} served only as history."] * bool(history)
        gaps = itemised({"Missing values were set to the training median": rows.gaps()})
        caveats += [f"{gap}." for gap in gaps]
        if _share_seen(model, x, y) > _MOSTLY_SEEN:
            caveats.append(
                "The model was fitted on these rows, so its errors on new ones will be larger, and "
                "it may depend on columns that only helped it to memorise. Give it other rows."
            )
        return cls(index, x, y, None if weights is None else weights[index], caveats)


def _is_history(model: KernelModel, rows: NewRows, is_labelled: Mask) -> Mask:
    """In a forecast: the rows that lack a lag, and those of the training time if any are later."""
    lags = [column.values for column in rows.columns if column.source == model.target]
    if not lags:
        return np.zeros(len(is_labelled), bool)
    is_history = np.isnan(lags).any(axis=0)
    times, last = model.preprocessor.times(rows), model.about.get("last_time")
    if times is not None and last is not None and (times[is_labelled] > last).any():
        is_history |= times <= last
    return np.asarray(is_history)


def _share_seen(model: KernelModel, x: Rows, y: Array) -> float:
    """Roughly the share of these rows that were in training. The calibration samples those."""
    if (known := model.calibration) is None or not len(known.actual):
        return 0.0
    direction, unit = np.random.default_rng(0).normal(size=x.shape[1]), known.actual.std() or 1.0
    pairs = (known.rows, known.actual), (x, model.target_transform(y))
    theirs, ours = ((rows @ direction + values / unit).round(7) for rows, values in pairs)
    return float(np.isin(theirs, ours).mean() * model.about["n_train"] / len(y))
