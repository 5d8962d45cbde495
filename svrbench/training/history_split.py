"""One split as a baseline that `takes_history` sees it."""

import numpy as np

from svrbench.data.series.naive import past_values
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.training.preparation import TrainingRows
from svrbench.training.prepared import Split, TargetScale
from svrbench.training.transforms import TargetTransform


def prepare_history(table: Table, splitter: Splitter, index: int) -> Split:
    """One split by time, whose features are the target's past values in its own units."""
    assert table.timeline
    train, test = splitter.rows(table, index)
    rows = TrainingRows(train, table.weights_of(train))
    x_train, x_test = past_values(table.timeline, rows.index, test)
    scale, columns = TargetScale(TargetTransform()), np.arange(x_train.shape[1])
    return Split(x_train, table.y[rows.index], x_test, table.y[test], scale, columns, rows.weights)
