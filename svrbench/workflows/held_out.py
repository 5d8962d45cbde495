"""Judge a fitted model on rows that it was not fitted on."""

import math
from dataclasses import replace

import numpy as np

from svrbench.api.scores import MAE, R2, RMSE, Score
from svrbench.arrays import Array, Index, Rows
from svrbench.data.table import Table
from svrbench.planning.combination import Combination
from svrbench.saved.model import KernelModel
from svrbench.training.preparation import encode
from svrbench.wording import amount, counted

_LEVEL = 0.9
_FEWEST_TESTED = 10  # with fewer rows, as when one sample is left out, not even one miss is due


def held_out_summary(combination: Combination, model: KernelModel) -> str | None:
    """Return the scores on the rows of `--test-data`, or None if the table has none."""
    table = combination.source.table
    if not table.test_rows:
        return None
    rows = np.arange(len(table.y) - table.test_rows, len(table.y))
    x, y, weights = _features(model, table, rows), table.y[rows], table.weights_of(rows)
    summary = error_summary(model, x, y, model.evaluate(x), weights, combination.score)
    of = f" of {model.target}" * bool(combination.source.one_target_of)
    return f"On the {counted(table.test_rows, 'test row')}{of}: {summary}"


def error_summary(
    model: KernelModel, x: Rows, y: Array, predicted: Array, weights: Array | None, first: Score
) -> str:
    """Return the scores of the predictions for the prepared rows `x`, and their coverage."""
    scores = {score.title: score for score in (first, R2, RMSE, MAE)}
    values = {title: score(y, predicted, weights) for title, score in scores.items()}
    shown = (f"{title} {amount(value)}" for title, value in values.items() if not math.isnan(value))
    return f"{', '.join(shown)}. {_coverage(model, x, y, predicted, weights, 'them')}".strip()


def tested_coverage(
    combination: Combination, model: KernelModel, calibrated: Index, predicted: Array
) -> str:
    """Return how often intervals held the test rows of the first split, or "" if that is unknown.

    `predicted` is from the fit on that split's training rows. The intervals around it are
    calibrated without the errors on its test rows. `calibrated` is as in `Fitted`.
    """
    rows = combination.splitter.rows(table := combination.source.table, 0)[1]
    if len(rows) < _FEWEST_TESTED:
        return ""
    assert model.calibration
    model = replace(model, calibration=model.calibration.take(~np.isin(calibrated, rows)))
    test = _features(model, table, rows), table.y[rows], predicted, table.weights_of(rows)
    return _coverage(model, *test, f"the {counted(len(rows), 'test row')}")


def _coverage(
    model: KernelModel, x: Rows, y: Array, predicted: Array, weights: Array | None, rows: str
) -> str:
    if not (model.calibration and model.calibration.has_level(_LEVEL)):
        return ""
    lower, upper = model.bounds(x, predicted, _LEVEL)
    share = np.average((lower <= y) & (y <= upper), weights=weights)
    width = np.average(upper - lower, weights=weights)
    covered = f"Its {_LEVEL:.0%} intervals covered {share:.1%} of {rows}"
    return f"{covered}, at a mean width of {amount(width)}."


def _features(model: KernelModel, table: Table, rows: Index) -> Rows:
    encodings, columns = model.preprocessor.encodings, {c.name: c for c in table.columns}
    return encode(encodings, [columns[encoding.name] for encoding in encodings], rows)
