"""The files that a run holds as artifacts. This file defines their format."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.run import Run
from svrbench.writing import csv_text

PREDICTIONS, WIDTHS = "predictions.parquet", "widths.csv"


def run_files(
    run: Run, schema: str, features: Sequence[str], predictions: Sequence[Predictions | None]
) -> dict[str, bytes]:
    """The content of each: the table's `schema`, the test predictions, any search's trials, any
    traces and repeated timings, and any widths that were learnt for the table's `features`.
    """
    from pyarrow import parquet

    files = {"schema.toml": schema.encode()}
    if columns := prediction_columns(predictions, is_stored=True):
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
    tables = {"trials.csv": trials, WIDTHS: widths}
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
    predictions: Sequence[Predictions | None], *, is_stored: bool = False
) -> dict[str, np.ndarray]:
    """The columns of a table with one row for each test row of each split."""
    parts = [
        {
            "split": np.full(len(own.rows), split),
            "row": own.rows,
            "actual": own.actual,
            "prediction": own.predicted,
            **({} if own.weights is None else {"sample_weight": own.weights}),
            **(_stored_columns(own) if is_stored else {}),
        }
        for split, own in enumerate(predictions)
        if own
    ]
    return (
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    )


def _stored_columns(split: Predictions) -> dict[str, np.ndarray]:
    """What a report needs besides, to score and test the predictions without the table."""
    name = "time_step" if split.is_in_time else "unit"
    units = {} if split.units is None else {name: split.units}
    return {"training_mean": np.full(len(split.rows), split.mean), **units}


def read_predictions(content: bytes, run: Run) -> list[Predictions | None]:
    """Each split's predictions from a run's file. Their `constant` is the training mean.

    Files of format 2 have no units. They are known all the same if each row is one.
    """
    from pyarrow import parquet

    table = parquet.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    columns = {name: table[name].to_numpy() for name in table.column_names}
    if run.splitter.kind == "random" and run.data.n_units == run.data.n_rows:
        columns.setdefault("unit", columns["row"])
    found: list[Predictions | None] = []
    for split in range(len(run.results)):
        rows = slice(*columns["split"].searchsorted([split, split + 1]))
        own = {name: values[rows] for name, values in columns.items()}
        if len(own["row"]):
            arrays, mean = (own["row"], own["actual"], own["prediction"]), own["training_mean"][0]
            units = own.get("time_step", own.get("unit")), "time_step" in own
            found.append(Predictions(*arrays, own.get("sample_weight"), mean, mean, *units))
        else:
            found.append(None)
    return found


def read_widths(content: bytes) -> pd.DataFrame:
    """A run's learned widths. Columns' names stay text, whatever they look like."""
    return pd.read_csv(io.BytesIO(content), dtype={"column": str}, keep_default_na=False)
