"""Write a table in the format that its file's name gives."""

import io
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.files import writing

# A spreadsheet runs a cell that starts like a formula, unless a quote comes first.
_FORMULA = r"[=+\-@\t\r]"
FORMULA_GUARD = r"^'([=+\-@])"  # that quote, for a reader to take off again
_HARMLESS = r"[-+]+|[-+][$€£¥₹]?[\d., ]+(?:[eE][-+]?\d+)?[%$€£¥₹]?"


def write_table(table: pd.DataFrame, out: str | Path, **csv_style: Any) -> None:
    """Write the whole file, or leave what was there. `sep` and `decimal` are only for CSV."""
    writer = WRITERS[Path(out).suffix.lower()]
    with writing(out) as draft:
        writer(table, draft, **(csv_style if writer is write_csv else {}))


def csv_text(table: pd.DataFrame) -> str:
    """The table as it would stand in a CSV file."""
    write_csv(table, text := io.StringIO())
    return text.getvalue()


def write_csv(table: pd.DataFrame, path: Any, sep: str = ",", decimal: str = ".") -> None:
    """Write a CSV file in which no text can be taken for a formula."""
    safe = table.copy()
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind in "OU":
            safe.isetitem(position, _as_text(column).array)
    safe.to_csv(
        path,
        sep=sep,
        decimal=decimal,
        index=False,
        header=list(_as_text(table.columns.to_series())),
    )


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    text = cells.astype("string")
    risky = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_HARMLESS, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text


def _write_json(table: pd.DataFrame, path: Path) -> None:
    def cell(value: Any) -> Any:
        undefined = isinstance(value, float) and not math.isfinite(value)
        return None if undefined or value is pd.NaT else value

    # pandas' own writer keeps 15 decimal places, which would turn a small gap into 0.
    rows = [{name: cell(value) for name, value in row.items()} for row in table.to_dict("records")]
    path.write_text(json.dumps(rows, indent=1, default=str), encoding="utf-8")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    # A column has one type, and `gamma` may hold both "scale" and numbers.
    mixed = [name for name, dtype in table.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


WRITERS: dict[str, Callable[..., None]] = {
    ".csv": write_csv,
    ".json": _write_json,
    ".parquet": _write_parquet,
}
