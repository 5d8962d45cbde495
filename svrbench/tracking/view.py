"""The views that the MLflow UI opens on: a table of all runs, and charts for each data set.

A view is JSON in a tag of the experiment. That is the UI's own format for a saved view, which
MLflow does not document, so browser tests guard it.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from svrbench.tracking.listing import Listing
from svrbench.tracking.view_charts import charts_state
from svrbench.tracking.view_groups import ComparableRuns, comparable_runs, search_filter, view_names
from svrbench.tracking.view_table import table_state, varied_parameters

_TAG = "mlflow.sharedViewState."
_TABLE, _CHARTS = "svrbench", "svrbench-charts"
_KIND_TAG = "mlflow.experimentKind"
_MOST_COMPARISONS = 100


def addresses(server: str, experiment_id: str, tags: Mapping[str, str]) -> dict[str, str]:
    """Return the addresses of the views in an experiment's `tags`, by their names.

    "Charts" are those of the latest data set. If there are several, each has an address too.
    """
    start = (
        f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
        "?workflowType=machine_learning&viewStateShareKey="
    )
    named = {
        json.loads(text)["name"]: tag.removeprefix(_TAG)
        for tag, text in tags.items()
        if tag.startswith(f"{_TAG}{_CHARTS}-")
    }
    charts = {"Charts": _CHARTS} | (dict(sorted(named.items())) if len(named) > 1 else {})
    return {
        "Table": start + _TABLE,
        **{name: f"{start}{key}&compareRunsMode=CHART" for name, key in charts.items()},
    }


def write_views(
    client: Any, experiment_id: str, runs: Collection[Listing], planned: Sequence[str] = ()
) -> None:
    """Bring the experiment's views up to date with all its `runs`.

    `planned` names the parameters that will vary among runs that are yet to be written.
    """
    from mlflow.exceptions import MlflowException

    stored = client.get_experiment(experiment_id).tags
    # Without a kind, MLflow may open the experiment on its pages for language models.
    tags = {_KIND_TAG: stored.get(_KIND_TAG, "custom_model_development")}
    # Only `svrbench ui` makes room for names beside a chart, and others may serve a shared store.
    tags |= _view_tags(runs, planned, names_beside=client.tracking_uri.startswith("sqlite"))
    for tag, text in tags.items():
        if stored.get(tag) != text:
            client.set_experiment_tag(experiment_id, tag, text)
    for tag in stored.keys() - tags.keys():
        if tag.startswith(f"{_TAG}{_CHARTS}-"):
            with suppress(MlflowException):  # another sweep may have got there first
                client.delete_experiment_tag(experiment_id, tag)


def _view_tags(
    runs: Collection[Listing], planned: Sequence[str], *, names_beside: bool
) -> dict[str, str]:
    comparisons = comparable_runs(runs)
    latest = comparisons[0] if comparisons else ComparableRuns([Listing(0, {}, {}, {})])
    varied = [*varied_parameters(runs), *planned]
    scores = list(dict.fromkeys(each.score for each in [latest, *comparisons]))
    tables = {score: table_state(runs, varied, [score, *scores]) for score in scores}

    def state(comparison: ComparableRuns, condition: str) -> str:
        order = {"orderByKey": f"metrics.`{comparison.score}`"}
        facets = order | {"orderByAsc": comparison.is_ascending, "searchFilter": condition}
        view = tables[comparison.score] | facets | charts_state(comparison, names_beside)
        return json.dumps(view, separators=(",", ":"))

    def saved(name: str, comparison: ComparableRuns, condition: str) -> str:
        """MLflow lists a view under "Views" only if it has a name and a date."""
        date = max(run.started for run in comparison.runs)
        return json.dumps({"name": name, "createdAt": date, "state": state(comparison, condition)})

    views = {
        _TABLE: saved("All runs", latest, ""),
        _CHARTS: state(latest, search_filter(latest, comparisons)),
    }
    shown = comparisons[:_MOST_COMPARISONS]
    for each, label in zip(shown, view_names(shown), strict=True):
        views[f"{_CHARTS}-{each.key}"] = saved(label, each, search_filter(each, comparisons))
    return {_TAG + key: text for key, text in views.items()}
