"""The results table, and writing it to a file."""

import json
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.errors import InputError
from svrbench.files import atomic
from svrbench.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS, FIGURES
from svrbench.runner.cases import Case
from svrbench.runner.execute import Outcome

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def results_table(outcome: Outcome) -> pd.DataFrame:
    """One row for each combination and split."""
    rows = [
        {
            **case.names,
            "split": split,
            **case.params,
            "status": str(result.status),
            "message": result.message,
            **result.figures,
            "hardware": result.hardware,
            "run_id": outcome.run_ids.get(case),
        }
        for case, results in outcome.results.items()
        for split, result in enumerate(results)
    ]
    params = [name for case in outcome.results for name in case.params]
    columns = [*COLUMNS_BEFORE_PARAMETERS, *params, *COLUMNS_AFTER_PARAMETERS]
    columns += [name for row in rows for name in row]  # the models' own scores
    table = pd.DataFrame(rows, columns=list(dict.fromkeys(columns)))
    return table.astype({name: "Int64" if name.startswith("n_") else float for name in FIGURES})


def plan_table(cases: Sequence[Case]) -> pd.DataFrame:
    """One row for each combination, with the reason in `skip` if it would be skipped."""
    table = pd.DataFrame([case.names | case.params for case in cases])
    return table.assign(skip=[case.skip for case in cases])


def check_destination(out: str, sources: Sequence[Any]) -> None:
    """Refuse now a file that could not, or must not, be written at the end."""
    path = Path(out).expanduser()
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(_WRITERS)}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}. Name a file in a folder that you can write to.")
    inputs = [Path(source).expanduser() for source in sources if isinstance(source, str | Path)]
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"--out would overwrite the data in {path}. Name another file.")


def write_table(table: pd.DataFrame, out: str) -> None:
    """Write the table in the format that the file's name gives."""
    path = Path(out).expanduser()
    try:
        with atomic(path.resolve()) as draft:
            _WRITERS[path.suffix.lower()](table, draft)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. The fits are safe in the journal: "
            "run the same sweep with another --out."
        ) from error


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(cell: Any) -> Any:
        """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS) else cell

    safe = table.copy()
    for name in table.select_dtypes(exclude="number"):
        safe[name] = table[name].map(as_text)
    safe.to_csv(path, index=False)


def _write_json(table: pd.DataFrame, path: Path) -> None:
    # pandas' own writer keeps 15 decimal places, which would turn a small gap into 0.
    rows = [
        {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in row.items()}
        for row in table.to_dict("records")
    ]
    path.write_text(json.dumps(rows, indent=1, default=repr), encoding="utf-8")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    # A column has one type, and `gamma` may hold both "scale" and numbers.
    mixed = [name for name, dtype in table.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _write_csv,
    ".json": _write_json,
    ".parquet": _write_parquet,
}
