"""Fit a model again without each fold's test rows, and keep its errors on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Array, Index
from svrbench.compiling.compiled import in_parallel
from svrbench.dual.warm_start import WarmStart
from svrbench.errors import SvrbenchError
from svrbench.threads import one_blas_thread
from svrbench.training.cells.fit import Trainer, predict_from_some_cells
from svrbench.training.intervals.calibration import Calibration
from svrbench.training.intervals.folds import Fold
from svrbench.training.train import TrainingSet
from svrbench.training.widths.kernel import WithWidths
from svrbench.training.widths.source import WidthSource

_MOST_CELLS = 12
# With fewer rows than this for each, widths that were learnt with a row would hide its error.
_ROWS_PER_WIDTH = 30
_WORTH_A_START = 5_000  # rows


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """The `calibration`, the table's row for each of its `rows`, and a `start` for the full fit."""

    calibration: Calibration
    rows: Index
    start: WarmStart | None


def out_of_fold(
    data: TrainingSet,
    folds: Sequence[Fold],
    options: TrainingOptions,
    columns: Index,
    trainer: Trainer,
) -> OutOfFold:
    """The errors on the folds' test rows. A fold that cannot be fitted gives none.

    `columns` has, for each feature, the number of its column.
    """
    count, size = len(data.y), options.cell_size
    widths = len(data.widths.values) * len(set(columns)) if data.widths else 0
    relearns = options.widths == "learned" and count < _ROWS_PER_WIDTH * widths
    found: dict[int, tuple[Index, Array, Index]] = {}
    starts: dict[int, WarmStart] = {}

    def predict(index: int) -> None:
        fold = folds[index]
        counts = np.isin(fold.test, data.rows)  # a row of weight 0 does not
        train = np.flatnonzero(np.isin(data.rows, fold.train))
        test, done = data.rows.searchsorted(fold.test[counts]), np.arange(counts.sum())
        if not (len(train) and len(test)):
            return
        with suppress(SvrbenchError):
            part = data.take(train, data.y[train])
            if relearns:
                part.use_widths(WidthSource("learned", columns, rough=True))
            if size and len(train) > size:
                x = data.x[test]
                done, predicted = predict_from_some_cells(part, x, size, trainer, _MOST_CELLS)
            else:
                trained = trainer(part)
                predicted = part.predict(trained, data.x[test])
                if answer := trained.warm_start:
                    starts[index] = answer.spread_over(train, count)
            found[index] = test[done], predicted, fold.blocks[counts][done]

    with one_blas_thread():
        in_parallel(predict, range(len(folds)))
    nothing = np.empty(0, np.intp), np.empty(0), np.empty(0, np.intp)
    parts = [nothing, *(found[index] for index in sorted(found))]
    rows, predicted, blocks = (np.concatenate(own) for own in zip(*parts, strict=True))
    kernel = data.kernel
    scales = kernel.feature_scales() if isinstance(kernel, WithWidths) else np.ones(data.x.shape[1])
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    calibration = Calibration(data.x[rows], data.y[rows], predicted, weights, blocks, scales)
    is_exact = not (size and count > size)
    start = starts.get(0) if is_exact and count >= _WORTH_A_START else None
    return OutOfFold(calibration, data.rows[rows], start)
