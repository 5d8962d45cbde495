"""Write the forecasts that follow a history."""

from typing import Any

from svrbench.files import check_destination
from svrbench.saved.archive import read
from svrbench.saved.forecast import forecast
from svrbench.wording import counted
from svrbench.writing import WRITERS, write_table


def write_forecast(
    model: str, history: str, out: str, interval: Any = None, **options: Any
) -> list[str]:
    """Write a row for each time up to the model's horizon, and say what was done."""
    check_destination(out, [model, history, options.get("schema")], WRITERS)
    table, surprises = forecast(read(model), history, interval, options)
    write_table(table, out)
    return [
        *(f"- {note}" for note in surprises),
        f"Wrote {counted(len(table), 'forecast')} to {out}.",
    ]
