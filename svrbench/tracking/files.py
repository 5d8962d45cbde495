"""The files that a run holds as artifacts. This file defines their format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.run import Run
from svrbench.writing import csv_text

PREDICTIONS = "predictions.parquet"


def run_files(
    run: Run, schema: str, features: Sequence[str], predictions: Sequence[Predictions | None]
) -> dict[str, bytes]:
    """The content of each: the table's `schema`, the test predictions, any search's trials, any
    traces and repeated timings, and any widths that were learnt for the table's `features`.
    """
    from pyarrow import parquet

    files = {"schema.toml": schema.encode()}
    if columns := prediction_columns(predictions, with_mean=True):
        parquet.write_table(pa.table(columns), sink := pa.BufferOutputStream(), store_schema=False)
        files[PREDICTIONS] = sink.getvalue().to_pybytes()
    trials = [
        {"split": split, "trial": number, **trial}
        for split, result in enumerate(run.results)
        for number, trial in enumerate(result.trials, start=1)
    ]
    widths = [
        {"split": split, "column": features[column], "term": term, "width": width}
        for split, result in enumerate(run.results)
        for column, own in result.widths
        for term, width in enumerate(own, start=1)
    ]
    tables = {"trials.csv": trials, "widths.csv": widths}
    tables |= {"trace.csv": trace_rows(run), "timings.csv": timing_rows(run)}
    return files | {n: csv_text(pd.DataFrame(rows)).encode() for n, rows in tables.items() if rows}


def trace_rows(run: Run) -> list[dict[str, object]]:
    """One row for each point of each split's trace."""
    return [
        {"split": split, "time": time, "gap": gap}
        for split, result in enumerate(run.results)
        for time, gap in result.trace or ()
    ]


def timing_rows(run: Run) -> list[dict[str, object]]:
    """One row for each timing of each split that was timed more than once."""
    return [
        {"split": split, "repeat": repeat, "solve_time": time}
        for split, result in enumerate(run.results)
        for repeat, time in enumerate(result.timings)
    ]


def prediction_columns(
    predictions: Sequence[Predictions | None], *, with_mean: bool = False
) -> dict[str, np.ndarray]:
    """The columns of a table with one row for each test row of each split."""
    parts = [
        {
            "split": np.full(len(own.rows), split),
            "row": own.rows,
            "actual": own.actual,
            "prediction": own.predicted,
            **({} if own.weights is None else {"sample_weight": own.weights}),
            **({"training_mean": np.full(len(own.rows), own.mean)} if with_mean else {}),
        }
        for split, own in enumerate(predictions)
        if own
    ]
    return (
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    )


def read_predictions(path: Path, splits: int) -> list[Predictions | None]:
    """Each split's predictions from a run's file. Their `constant` is the training mean."""
    from pyarrow import parquet

    table = parquet.ParquetFile(path).read()
    columns = {name: table[name].to_numpy() for name in table.column_names}
    found: list[Predictions | None] = []
    for split in range(splits):
        rows = slice(*columns["split"].searchsorted([split, split + 1]))
        own = {name: values[rows] for name, values in columns.items()}
        if len(own["row"]):
            arrays, mean = (own["row"], own["actual"], own["prediction"]), own["training_mean"][0]
            found.append(Predictions(*arrays, own.get("sample_weight"), mean, mean))
        else:
            found.append(None)
    return found
