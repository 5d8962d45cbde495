"""The charts of one group of runs in MLflow's UI."""

from collections.abc import Mapping
from typing import Any

from svrbench.tracking.listing import METHOD
from svrbench.tracking.view_groups import ComparableRuns
from svrbench.tracking.view_table import varied_parameters

_PLUGINS = ["model", "kernel", "backend"]
_MOST_AXES = 6


def charts_state(comparison: ComparableRuns, names_beside: bool) -> dict[str, Any]:
    """Return the charts. The first names each model and kernel, with a dot for each of its runs.

    MLflow's bar chart would not do, since it has names only in its legend.
    """
    runs, score = comparison.runs, comparison.score
    # Runs of formats 1 and 2 have no parameter that names both, so each gets a chart.
    rows = [METHOD] if all(METHOD in run.params for run in runs) else ["model", "kernel"]
    n_rows = max(len({run.params.get(name) for run in runs}) for name in rows)
    parallel = {
        "type": "PARALLEL",
        "selectedParams": [*_PLUGINS, *varied_parameters(runs)[:_MOST_AXES]],
        "selectedMetrics": ["solve_time", "n_support", score],
    }
    if names_beside:
        first = [_scatter(_metric(score), _names(name)) for name in rows]
    else:
        first = [_scatter(_names(name), _metric(score)) for name in rows]
    sections = [
        (comparison.headline, first, max(330, 170 + 17 * n_rows * names_beside)),
        (
            "Accuracy against sparsity and speed",
            [_scatter(_metric(name), _metric(score)) for name in ("n_support", "solve_time")],
            330,
        ),
        ("Every combination", [parallel], 330),
    ]
    return {
        "runsHiddenMode": "SHOW_ALL",
        "runListHidden": True,
        "isAccordionReordered": True,  # or MLflow would sort the sections by name
        "compareRunSections": [
            {"uuid": str(i), "name": name, "display": True, "columns": len(own), "cardHeight": tall}
            for i, (name, own, tall) in enumerate(sections)
        ],
        "compareRunCharts": [
            {"uuid": f"{i}.{j}", "metricSectionId": str(i), "runsCountToCompare": 1000, **chart}
            for i, (_, own, _) in enumerate(sections)
            for j, chart in enumerate(own)
        ],
    }


def _scatter(x: Mapping[str, str], y: Mapping[str, str]) -> dict[str, Any]:
    return {"type": "SCATTER", "xaxis": x, "yaxis": y}


def _metric(name: str) -> dict[str, str]:
    return {"type": "METRIC", "key": name}


def _names(param: str) -> dict[str, str]:
    """Return an axis of a parameter's values. It has no title, which would be drawn over them."""
    return {"type": "PARAM", "key": "", "dataAccessKey": param, "datasetName": param}
