"""A file's table with a model's predictions beside it."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from svrbench.data.cells.text import matches
from svrbench.saved.model import FittedModel

# No leading zeros and no long digit strings: those are codes, which a number would change.
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]\d+)?"


def with_predictions(
    model: FittedModel, path: Path, *, as_text: bool, **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The table with a last column of predictions, and notes on how it was read.

    With `as_text`, text stays as it is written. Otherwise plain numbers become numbers.
    """
    raw = model.recipe.read(path, **options)
    features, notes = model.recipe.prepare(raw, **options)
    columns = [cells if as_text else _typed(cells) for cells in raw.columns]
    columns.append(pa.array(model.evaluate(features)))
    names: dict[str, None] = {}
    for name in *raw.names, "prediction":
        while name in names:
            name += "_new"
        names[name] = None
    table = pa.table(columns, list(names)).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return table, [*raw.notes, *notes]


def _typed(cells: Any) -> Any:
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        for pattern, kind in (r"-?(?:0|[1-9]\d{0,14})", pa.int64()), (_PLAIN_NUMBER, pa.float64()):
            if matches(cells.drop_null(), pattern).all():
                return cells.cast(kind)
    return cells
