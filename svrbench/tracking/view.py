"""The table and charts that the MLflow UI opens on.

The JSON is the UI's own format for a shared view, which MLflow does not document. A browser test
guards it.
"""

import json
from collections.abc import Sequence
from typing import Any

_TABLE, _CHARTS = "svrbench", "svrbench-charts"
_METRICS = ["r2", "mse", "n_support", "solve_time"]
_PLUGINS = ["model", "kernel", "backend"]
_MOST_VARIED = 6


def addresses(server: str, experiment_id: str) -> dict[str, str]:
    """The addresses of the table and of the charts."""
    start = (
        f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
        "?workflowType=machine_learning&viewStateShareKey="
    )
    return {"Table": start + _TABLE, "Charts": f"{start}{_CHARTS}&compareRunsMode=CHART"}


def view_tags(varied: Sequence[str]) -> dict[str, str]:
    """The experiment's tags that hold the views, with a column and an axis for each of `varied`."""
    params = [*_PLUGINS, *varied[:_MOST_VARIED]]
    columns = [
        *(f"metrics.`{name}`" for name in [*_METRICS, "gap", "iterations", "peak_memory"]),
        "tags.`status`",
        *(f"params.`{name}`" for name in dict.fromkeys(["dataset", *varied[:_MOST_VARIED]])),
        *(f"tags.`svrbench.{name}`" for name in ("target", "n_splits", "scale", "data_hash")),
    ]
    parallel = {
        "type": "PARALLEL",
        "selectedParams": params,
        "selectedMetrics": ["solve_time", "n_support", "r2"],
    }
    sections = {
        "Accuracy against sparsity and speed": [_scatter("n_support"), _scatter("solve_time")],
        "Every combination": [parallel],
    }
    table = {
        "orderByKey": "metrics.`r2`",
        "orderByAsc": False,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": columns,
        "columnOrder": columns,
        "compareRunSections": [
            {"uuid": name, "name": name, "display": True, "columns": len(charts), "cardHeight": 330}
            for name, charts in sections.items()
        ],
        "compareRunCharts": [
            {"uuid": f"{name} {i}", "metricSectionId": name, "runsCountToCompare": 1000, **chart}
            for name, charts in sections.items()
            for i, chart in enumerate(charts)
        ],
    }
    # One diverged baseline, at an R² of -30, would flatten all other points into a line.
    views = {_TABLE: table, _CHARTS: table | {"searchFilter": "metrics.r2 > -1"}}
    return {f"mlflow.sharedViewState.{key}": json.dumps(view) for key, view in views.items()}


def _scatter(against: str) -> dict[str, Any]:
    return {
        "type": "SCATTER",
        "xaxis": {"key": against, "type": "METRIC"},
        "yaxis": {"key": "r2", "type": "METRIC"},
    }
