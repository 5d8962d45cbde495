"""The columns of the table of runs in MLflow's UI."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from svrbench.tracking.listing import SETTING_TAGS, Listing

_METRICS = ["r2", "n_support", "solve_time", "gap", "mse", "iterations", "peak_memory"]
_USUAL_TAGS = ("target", "n_splits", "scale", "data_hash")
_MOST_COLUMNS = 40
# In pixels. MLflow prints all 17 digits of a metric, and cuts off what its column cannot hold.
_WHOLE_NUMBER, _NAME = 200, 300


def varied_parameters(runs: Iterable[Listing]) -> list[str]:
    """Return the parameters that some run changed or searched, or that vary for one plugin."""
    seen: dict[tuple[str | None, str], set[str | None]] = {}
    named: set[str] = set()
    for run in runs:
        named.update(run.parsed("changed"))
        if run.parsed("search"):
            named.update(run.parsed("split.0").get("chosen", ()))
        seen.setdefault((None, "tol"), set()).add(run.tags.get("tol"))
        for kind, names in run.parsed("owners").items():
            for name in names:
                seen.setdefault((run.params.get(kind), name), set()).add(run.params.get(name))
    return sorted(named.union(name for (_, name), values in seen.items() if len(values) > 1))


def table_state(
    runs: Collection[Listing], varied: Sequence[str], scores: Sequence[str]
) -> dict[str, Any]:
    """Return the columns, which include every setting that differs between runs."""
    metrics = list(dict.fromkeys([*scores, *_METRICS]))
    tags = [
        name
        for name in SETTING_TAGS
        if name in _USUAL_TAGS or len({run.tags.get(name) for run in runs}) > 1
    ]
    first, *others = (f"metrics.`{name}`" for name in metrics)
    columns = [
        first,
        "params.`dataset`",
        *(f"params.`{name}`" for name in list(dict.fromkeys(varied))[:_MOST_COLUMNS]),
        *others,
        "tags.`status`",
        *(f"tags.`svrbench.{name}`" for name in tags),
    ]
    widths = {
        f"metrics.`{name}`": _WHOLE_NUMBER
        for name in metrics
        if name == "gap" or any(_misleads_if_cut(run.metrics.get(name, 0)) for run in runs)
    }
    run_name = "attributes.`Run Name`"
    return {
        "selectedColumns": columns,
        "columnOrder": [run_name, *columns],
        "columnWidths": {run_name: _NAME, **widths},
    }


def _misleads_if_cut(value: float) -> bool:
    """Return whether a number's first eight characters may not show its size."""
    return value != 0 and not 1e-4 <= abs(value) < 1e6
