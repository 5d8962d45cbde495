"""Choose the rows of a table on which a saved model can fairly be judged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.data.cells import Mask
from svrbench.data.keys import read_groups, read_weights
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError, itemised
from svrbench.saved.fitting import Fitter, table_like
from svrbench.saved.model import KernelModel
from svrbench.tracking.autologging import no_autologging
from svrbench.training.fit_progress import fit_progress
from svrbench.training.preprocessor import NewRows
from svrbench.wording import counted

_HARDLY_SEEN, _MOSTLY_SEEN = 0.1, 0.5
_TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The `index` of some new `rows`, their features, targets and weights, and `caveats` on them.

    They are prepared for the `model` that is to be judged on them.
    """

    model: KernelModel
    rows: NewRows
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
        return cls(model, rows, index, x, y, None if weights is None else weights[index], caveats)

    def made_fair(self, seed: int, *, progress: bool) -> Self:
        """Return rows that their model has not seen, or else these with a caveat.

        On its training rows a model shows errors that are too small, and values the columns that
        helped it to memorise. So its training table is split as `tune` would, and the model is
        fitted again on the larger part.
        """
        if (seen := _share_seen(self.model, self.x, self.y)) <= _HARDLY_SEEN:
            return self
        if seen <= _MOSTLY_SEEN:
            caveat = (
                f"The model was fitted on about {seen:.0%} of these rows, so its errors on new "
                "ones will be larger."
            )
            return replace(self, caveats=[*self.caveats, caveat])
        if (table := self._training_table()) is None:
            caveat = (
                "The model was fitted on these rows, so its errors on new ones will be larger. "
                "Give it other rows, or its whole training table."
            )
            return replace(self, caveats=[*self.caveats, caveat])
        splitter = Splitter(_TEST_SHARE, None, seed, "none", table.split_kind)
        train, test = splitter.rows(table, 0)
        with no_autologging(), fit_progress(table.target, shown=progress):
            model = Fitter().refit(self.model, table.take(train))
        rows = self.rows.encoded_by(model.preprocessor.encodings)
        kept = np.isin(self.index, table.positions[test])
        index, weights = self.index[kept], None if self.weights is None else self.weights[kept]
        caveat = (
            "This is the model's training table, so these figures are of a copy that was fitted on "
            f"{len(train):,} other rows of it."
        )
        own = index, rows.features()[index], self.y[kept], weights, [caveat, *self.caveats]
        return type(self)(model, rows, *own)

    def _training_table(self) -> Table | None:
        """The rows as the model was fitted on them, unless some rows or columns are absent."""
        about, parsed = self.model.about, self.rows.parsed
        group, weights = about.get("group_column"), about.get("weights_column")
        if not all(parsed.schema.names.find(name) for name in (group, weights) if name):
            return None
        y = parsed.column(self.model.target).values
        table = table_like(
            self.model, self.rows, y, read_weights(parsed, weights) if weights else None
        )
        if group:
            groups = read_groups(parsed, group).values[table.positions]
            table = replace(table, keys=groups, split_kind="group")
        return table if len(table.y) >= about["n_train"] else None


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
