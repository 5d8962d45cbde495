"""The results table, and the tables of predictions, traces and timings."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.results import (
    COLUMNS_AFTER_PARAMETERS,
    COLUMNS_BEFORE_PARAMETERS,
    JACKKNIFE,
    METRICS,
)
from svrbench.evaluation.run import Run
from svrbench.tracking.files import prediction_columns


def results_table(runs: Collection[Run]) -> pd.DataFrame:
    """One row for each combination and split."""
    rows = [
        {
            "split": split,
            **run.params,
            **result.chosen,
            "tol": run.tol,
            "status": str(result.status),
            "message": result.message,
            **{name: v for name, v in result.metrics.items() if not name.startswith(JACKKNIFE)},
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
    counts = {"iterations", *(name for name in METRICS if name.startswith("n_"))}
    return table.astype({name: "Int64" if name in counts else float for name in METRICS})


def detail_table(
    runs: Iterable[Run], rows_of: Callable[[Run], list[dict[str, object]]]
) -> pd.DataFrame:
    """The rows that `rows_of` gives for each run, each with its combination and `run_id`."""
    rows = []
    for run in runs:
        for row in rows_of(run):
            params = {f"parameter.{n}" if n in row else n: v for n, v in run.params.items()}
            rows.append({**params, "tol": run.tol, **row, "run_id": run.run_id})
    return pd.DataFrame(rows)


def predictions_table(
    runs: Iterable[tuple[Run, Sequence[Predictions | None], Mapping[str, Any]]],
) -> pd.DataFrame:
    """One row for each test row of each combination and split.

    Each run comes with its predictions, and with Arrow columns that identify its table's rows.
    """
    own = ["split", "row", "actual", "prediction", "sample_weight"]
    frames, labels = [], []
    for run, predictions, keys in runs:
        if not (columns := prediction_columns(predictions)):
            continue
        tol = {"tol": run.tol} if run.is_tol_swept else {}
        settings = pd.DataFrame([{**run.params, **r.chosen, **tol} for r in run.results])
        settings.columns = pd.Index([f"parameter.{n}" if n in own else n for n in settings])
        frame = settings.iloc[columns["split"]].reset_index(drop=True).assign(**columns)
        for name, cells in keys.items():
            labels.append(f"column.{name}" if name in frame or name in own else name)
            frame[labels[-1]] = cells.take(columns["row"]).to_pandas()
        frames.append(frame)
    table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=own[:-1])
    last = [n for n in dict.fromkeys([*labels, *own]) if n in table]
    return table[[*(n for n in table if n not in last), *last]]
