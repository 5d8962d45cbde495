"""The results table."""

from collections.abc import Collection

import pandas as pd

from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS, METRICS
from svrbench.tracking.runs import Run


def results_table(runs: Collection[Run]) -> pd.DataFrame:
    """One row for each combination and split."""
    rows = [
        {
            "split": split,
            **run.params,
            **result.chosen,
            "status": str(result.status),
            "message": result.message,
            **result.metrics,
            "hardware": result.hardware,
            "run_id": run.run_id,
        }
        for run in runs
        for split, result in enumerate(run.results)
    ]
    params = [name for run in runs for name in run.params]
    columns = [*COLUMNS_BEFORE_PARAMETERS, *params, *COLUMNS_AFTER_PARAMETERS]
    columns += [name for row in rows for name in row]  # the models' own scores, and a search's
    table = pd.DataFrame(rows, columns=list(dict.fromkeys(columns)))
    return table.astype({name: "Int64" if name.startswith("n_") else float for name in METRICS})
