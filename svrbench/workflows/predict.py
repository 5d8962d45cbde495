"""A file's table with a model's predictions beside it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.arrays import Array
from svrbench.data import notes
from svrbench.data.cells import Cells
from svrbench.data.formats.delimited import SPACES
from svrbench.data.read import ParsedTable
from svrbench.errors import itemised, listed
from svrbench.files import check_destination
from svrbench.saved.archive import read
from svrbench.saved.model import surprises_of
from svrbench.training.intervals.calibration import LEVEL
from svrbench.wording import counted
from svrbench.writing import FORMULA_GUARD, WRITERS, write_table


def write_predictions(
    model: str, data: str, out: str, interval: Any = None, **options: Any
) -> list[str]:
    """Write the table with last columns of predictions, and say what was done.

    An `interval` is the level of the intervals to add. A CSV file keeps the text, the separator and
    the decimal mark of the one that was read.
    """
    level = None if interval is None else LEVEL.read(interval)
    check_destination(out, [model, data, options.get("schema")], WRITERS)
    fitted = read(model)
    rows = fitted.read(data, options)
    parsed, layout = rows[0].parsed, rows[0].parsed.schema.layout
    parsed = replace(
        parsed, columns={at: c for own in rows for at, c in own.parsed.columns.items()}
    )
    outputs = fitted.outputs(rows, level)
    table = _with_predictions(parsed, outputs, as_text=Path(out).suffix.lower() == ".csv")
    has_none = layout.separator in (None, SPACES) or len(parsed.raw.columns) == 1
    separator = "," if has_none else str(layout.separator)
    marks = {parsed.schema.columns[position].decimal for position in parsed.columns}
    write_table(
        table, out, sep=separator, decimal="," if "," in marks and separator != "," else "."
    )
    missing = dict.fromkeys(gap for own in rows for gap in own.gaps())
    gaps = itemised({"missing values, set to the training median": list(missing)})
    told = [*notes.layout_notes(parsed), *surprises_of(rows), *gaps]
    added = f"column{'s' * (len(outputs) > 1)} {listed(map(repr, table.columns[-len(outputs) :]))}"
    wrote = f"Wrote {counted(len(table), 'row')} to {out}, with the {added}."
    return [*(f"- {note}" for note in told), wrote]


def _with_predictions(
    parsed: ParsedTable, outputs: Mapping[str, Array], *, as_text: bool
) -> pd.DataFrame:
    """The table's own columns, under distinct names, and then the predictions."""
    columns: dict[str, Any] = {}

    def add(name: str, array: Any) -> None:
        while name in columns:
            name += "_new"
        columns[name] = array

    header = [*(parsed.raw.header or ()), *[None] * len(parsed.raw.columns)]
    for at, (column, cells) in enumerate(
        zip(parsed.schema.columns, parsed.raw.columns, strict=True)
    ):
        array = cells.array if as_text else _typed(cells)
        if not as_text and cells.is_text and at in parsed.columns and column.kind == "number":
            array = pa.array(parsed.columns[at].values, from_pandas=True)
        if column.name:
            add("" if header[at] == "" and at == 0 else column.name, _whole(array))
    for name, values in outputs.items():
        add(name, values)
    table: pd.DataFrame = pa.table(columns).to_pandas(
        types_mapper=lambda kind: None if pa.types.is_floating(kind) else pd.ArrowDtype(kind)
    )
    return table


def _typed(cells: Cells) -> Any:
    """Text as numbers, if they give the same text back, as 007 and 1.10 do not."""
    if not cells.is_text:
        return cells.array
    text = cells.array
    for kind in pa.int64(), pa.float64():
        with suppress(pa.ArrowInvalid):
            if text[:20].cast(kind) and (numbers := text.cast(kind)).cast(text.type) == text:
                return numbers
    return pc.replace_substring_regex(text, FORMULA_GUARD, r"\1")


def _whole(array: Any) -> Any:
    """Whole numbers as such, since a workbook has only floats."""
    with suppress(pa.ArrowInvalid):
        return array.cast(pa.int64()) if pa.types.is_floating(array.type) else array
    return array
