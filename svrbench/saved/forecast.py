"""The values that follow a history, from a saved forecast."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from svrbench.arrays import Index
from svrbench.data.formats.typed import INDEX
from svrbench.data.read import ParsedTable
from svrbench.data.series.future import with_future
from svrbench.data.series.new_rows import new_clock
from svrbench.data.series.settings import Series
from svrbench.errors import InputError
from svrbench.saved.model import SavedModel, surprises_of
from svrbench.training.intervals.calibration import LEVEL
from svrbench.training.preprocessor import new_source


def forecast(
    saved: SavedModel, history: Any, level: Any, options: Mapping[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows up to the horizon, and what is unlike the training rows in the `history`.

    Each row has its time, any group, and the columns of `SavedModel.outputs`.
    """
    level = None if level is None else LEVEL.read(level)
    source, rows, places = new_source(history), [], []
    for model in saved.models:
        preprocessor, series = model.preprocessor, model.preprocessor.series
        if not (series and series.horizon):
            raise InputError(
                "This model is no forecast. Fit one with --horizon, or apply this one with predict."
            )
        own = {*series.time, *series.lagged, series.group, model.target}
        known = [name for name in preprocessor.needed if name not in own]
        parsed, ahead = with_future(
            preprocessor.parse(source, options), series, model.target, known
        )
        rows.append(preprocessor.rows_of(parsed))
        places.append(ahead.tolist())
    if any(other != places[0] for other in places):
        raise InputError(
            f"In {source.title}, the targets do not all end at the same time. Fill them in, or "
            "use predict."
        )
    assert series
    outputs = {name: values[ahead] for name, values in saved.outputs(rows, level).items()}
    keys = _keys(parsed, series, ahead)
    keys.columns = pd.Index([f"column.{name}" if name in outputs else name for name in keys])
    return keys.assign(**outputs), surprises_of(rows)


def _keys(parsed: ParsedTable, series: Series, rows: Index) -> pd.DataFrame:
    """The times and groups of these rows, as the table writes them."""
    found = {}
    for name in filter(None, (*new_clock(parsed, series).names, series.group)):
        cells = parsed.raw.columns[parsed.schema.names.position(name, parsed.title)]
        title = series.index_name if name.startswith(INDEX) else name
        found[title] = cells.array.take(rows).to_pandas()
    return pd.DataFrame(found, pd.RangeIndex(len(rows)))
