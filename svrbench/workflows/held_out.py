"""Score a fitted model on the rows of `--test-data`, which it was not fitted on."""

import math

import numpy as np

from svrbench.api.scores import MAE, R2, RMSE
from svrbench.planning.cases import Case
from svrbench.saved.model import KernelModel
from svrbench.training.preparation import encode
from svrbench.wording import counted


def held_out_summary(case: Case, model: KernelModel) -> str | None:
    """Return a sentence with the scores on the table's test rows, or None if it has none."""
    table, encodings = case.source.table, model.preprocessor.encodings
    if not table.test_rows:
        return None
    rows = np.arange(len(table.y) - table.test_rows, len(table.y))
    columns = {column.name: column for column in table.columns}
    predicted = model.evaluate(encode(encodings, [columns[e.name] for e in encodings], rows))
    scores = {score.title: score for score in (case.score, R2, RMSE, MAE)}
    test = table.y[rows], predicted, table.weights_of(rows)
    values = {title: score(*test) for title, score in scores.items()}
    shown = (f"{title} {value:.4g}" for title, value in values.items() if not math.isnan(value))
    return f"On the {counted(table.test_rows, 'test row')}: {', '.join(shown)}."
