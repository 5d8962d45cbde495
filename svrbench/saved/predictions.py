"""A file's table with a model's predictions beside it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from svrbench.data.cells.columns import Kind
from svrbench.data.formats.rows import SPACES
from svrbench.data.writing import WRITERS, write_table
from svrbench.files import check_destination
from svrbench.saved.archive import load
from svrbench.wording import counted


def write_predictions(model: str, data: str, out: str, **options: Any) -> list[str]:
    """Write the table with a last column of predictions, and say what was done.

    A CSV file keeps the text, the separator and the decimal mark of the one that was read.
    """
    check_destination(out, [model, data], WRITERS)
    fitted = load(model)
    rows = fitted.recipe.read(data, options)
    raw, columns = rows.raw, list(rows.raw.columns)
    if Path(out).suffix.lower() != ".csv":
        columns = list(map(_typed, columns))
        for column in rows.columns:
            if column.kind is Kind.NUMBER and raw.separator:
                columns[raw.position(column.name)] = pa.array(column.values, from_pandas=True)
    names: dict[str, None] = {}
    for name in *raw.names, "prediction":
        while name in names:
            name += "_new"
        names[name] = None
    cells = pa.table([*map(_whole, columns), fitted.evaluate(rows.features())], list(names))
    table = cells.to_pandas(
        types_mapper=lambda kind: None if _is_real(kind) else pd.ArrowDtype(kind)
    )
    separator = "," if raw.separator in (None, SPACES) else str(raw.separator)
    marks = {column.notation.mark for column in rows.columns}
    write_table(
        table, out, sep=separator, decimal="," if "," in marks and separator != "," else "."
    )
    wrote = f"Wrote {counted(len(table), 'row')} to {out}, with the column {table.columns[-1]!r}."
    return [*(f"- {note}" for note in [*rows.surprises(), *rows.gaps()]), wrote]


def _is_real(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind))


def _typed(cells: Any) -> Any:
    """Text as numbers, if they give the same text back, as 007 and 1.10 do not."""
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        for kind in pa.int64(), pa.float64():
            with suppress(pa.ArrowInvalid):
                if (
                    cells[:20].cast(kind)
                    and (numbers := cells.cast(kind)).cast(cells.type) == cells
                ):
                    return numbers
    return cells


def _whole(cells: Any) -> Any:
    """Whole numbers as such, since a workbook has only floats."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.int64()) if _is_real(cells.type) else cells
    return cells
