"""The table and charts that the MLflow UI opens on.

The JSON is the UI's own format for a shared view, which MLflow does not document. A browser test
guards it.
"""

import json
from collections.abc import Sequence
from typing import Any

_VIEW = "svrbench"
VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"

_METRICS = ["r2", "mse", "n_support", "solve_time"]
_PLUGINS = ["model", "kernel", "backend"]
_MOST_VARIED = 6
_RUNS_IN_CHARTS = 1000


def addresses(server: str, experiment_id: str) -> dict[str, str]:
    """The addresses of the table and of the charts."""
    table = (
        f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
        f"?workflowType=machine_learning&viewStateShareKey={_VIEW}"
    )
    return {"Table": table, "Charts": f"{table}&compareRunsMode=CHART"}


def view_state(varied: Sequence[str]) -> str:
    """The view, with a column and an axis for each parameter in `varied`."""
    params = [*_PLUGINS, *varied[:_MOST_VARIED]]
    columns = [
        *(f"metrics.`{name}`" for name in [*_METRICS, "gap"]),
        "tags.`status`",
        *(f"params.`{name}`" for name in dict.fromkeys(["dataset", *varied[:_MOST_VARIED]])),
    ]
    charts = [
        _scatter("Accuracy against sparsity", "n_support", "r2"),
        _scatter("Accuracy against speed", "solve_time", "r2"),
        _scatter("Duality gap against speed", "solve_time", "gap"),
        {
            "type": "PARALLEL",
            "displayName": "Every combination",
            "selectedParams": params,
            "selectedMetrics": ["solve_time", "n_support", "r2"],
        },
    ]
    shared = {"metricSectionId": _VIEW, "runsCountToCompare": _RUNS_IN_CHARTS}
    return json.dumps(
        {
            "orderByKey": "metrics.`r2`",
            "orderByAsc": False,
            "runsHiddenMode": "SHOW_ALL",
            "selectedColumns": columns,
            "columnOrder": columns,
            "compareRunSections": [{"uuid": _VIEW, "name": "Comparison", "display": True}],
            "compareRunCharts": [
                {"uuid": f"{_VIEW}-{index}", **shared, **chart}
                for index, chart in enumerate(charts)
            ],
        }
    )


def _scatter(title: str, x: str, y: str) -> dict[str, Any]:
    return {
        "type": "SCATTER",
        "displayName": title,
        "xaxis": {"key": x, "type": "METRIC"},
        "yaxis": {"key": y, "type": "METRIC"},
    }
