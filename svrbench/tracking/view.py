"""The views that the MLflow UI opens on: a table of all runs, and charts for each data set.

A view is JSON in a tag of the experiment. That is the UI's own format for a saved view, which
MLflow does not document, so browser tests guard it.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from svrbench.tracking.listing import (
    DATA_TAGS,
    METHOD,
    SETTING_TAGS,
    SPLIT_TAGS,
    Listing,
    setting,
)
from svrbench.wording import short

_TAG = "mlflow.sharedViewState."
_TABLE, _CHARTS = "svrbench", "svrbench-charts"
_KIND_TAG = "mlflow.experimentKind"
_PLUGINS = ["model", "kernel", "backend"]
_METRICS = ["r2", "n_support", "solve_time", "gap", "mse", "iterations", "peak_memory"]
_USUAL_TAGS = ("target", "n_splits", "scale", "data_hash")
_MOST_AXES, _MOST_COLUMNS, _MOST_COMPARISONS = 6, 40, 100
# In pixels. MLflow prints all 17 digits of a metric, and cuts off what its column cannot hold.
_WHOLE_NUMBER, _NAME = 200, 300


@dataclass(frozen=True)
class _Comparison:
    """Runs whose scores can be compared: those with the same data, splits and score."""

    runs: Sequence[Listing]

    @property
    def tags(self) -> Mapping[str, str]:
        return self.runs[0].tags

    @property
    def score(self) -> str:
        return self.tags.get("score", "r2")

    @property
    def is_ascending(self) -> bool:
        return self.tags.get("higher_is_better") == "false"

    @property
    def best(self) -> Listing | None:
        scored = [run for run in self.runs if self.score in run.metrics]
        pick = min if self.is_ascending else max
        return pick(scored, key=lambda run: run.metrics[self.score], default=None)

    @property
    def headline(self) -> str:
        """As in "l1-rbf: highest R² on diabetes, 0.52". MLflow may cut off its end."""
        if self.best is None:
            return "No run has a score"
        where = f"{self.tags.get('score_title')} on {self.best.params.get('dataset')}"
        extreme = "lowest" if self.is_ascending else "highest"
        return f"{self.best.method}: {extreme} {where}, {short(self.best.metrics[self.score])}"

    @property
    def key(self) -> str:
        digest = hashlib.sha256(repr(_identity(self.runs[0])).encode()).hexdigest()
        return f"{_CHARTS}-{digest[:8]}"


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
    comparisons = _comparisons(runs)
    latest = comparisons[0] if comparisons else _Comparison([Listing(0, {}, {}, {})])
    varied = [*_varied(runs), *planned]
    scores = list(dict.fromkeys(each.score for each in [latest, *comparisons]))
    tables = {score: _table(runs, varied, [score, *scores]) for score in scores}

    def state(comparison: _Comparison, condition: str) -> str:
        order = {"orderByKey": f"metrics.`{comparison.score}`"}
        facets = order | {"orderByAsc": comparison.is_ascending, "searchFilter": condition}
        view = tables[comparison.score] | facets | _charts(comparison, names_beside)
        return json.dumps(view, separators=(",", ":"))

    def saved(name: str, comparison: _Comparison, condition: str) -> str:
        """MLflow lists a view under "Views" only if it has a name and a date."""
        date = max(run.started for run in comparison.runs)
        return json.dumps({"name": name, "createdAt": date, "state": state(comparison, condition)})

    views = {
        _TABLE: saved("All runs", latest, ""),
        _CHARTS: state(latest, _condition(latest, comparisons)),
    }
    shown = comparisons[:_MOST_COMPARISONS]
    for each, label in zip(shown, _labels(shown), strict=True):
        views[each.key] = saved(label, each, _condition(each, comparisons))
    return {_TAG + key: text for key, text in views.items()}


def _identity(run: Listing) -> tuple[str | None, ...]:
    return tuple(run.tags.get(name) for name in ("data_hash", "score_title", *SPLIT_TAGS))


def _comparisons(runs: Iterable[Listing]) -> list[_Comparison]:
    """Group the runs. The latest data and splits come first, and of their scores the commonest."""
    groups: dict[tuple[str | None, ...], list[Listing]] = {}
    latest: dict[tuple[str | None, ...], int] = {}

    def splits(run: Listing) -> tuple[str | None, ...]:
        return tuple(run.tags.get(name) for name in ("data_hash", *SPLIT_TAGS))

    for run in sorted(runs, key=lambda run: (run.started, run.tags["key"])):
        groups.setdefault(_identity(run), []).append(run)
        latest[splits(run)] = run.started
    ordered = sorted(groups.values(), key=lambda own: (-latest[splits(own[0])], -len(own)))
    return [_Comparison(own) for own in ordered]


def _labels(comparisons: Sequence[_Comparison]) -> list[str]:
    """Name each by its data set and score, and by as few settings as tell it from its namesakes."""
    firsts = [each.runs[0] for each in comparisons]
    labels = [f"{run.params.get('dataset')}, {run.tags.get('score_title')}" for run in firsts]
    own = (name for run in firsts for name in run.parsed("owners").get("dataset", ()))
    for name in dict.fromkeys([*own, *DATA_TAGS, *SPLIT_TAGS]):
        words = [setting(name, run.settings.get(name)) for run in firsts]
        seen: dict[str, set[str]] = {}
        for label, word in zip(labels, words, strict=True):
            seen.setdefault(label, set()).add(word)
        pairs = zip(labels, words, strict=True)
        labels = [f"{label}, {word}" if len(seen[label]) > 1 else label for label, word in pairs]
    return labels


def _condition(comparison: _Comparison, comparisons: Sequence[_Comparison]) -> str:
    """Return the search that finds a comparison's runs, less any that would spoil its charts."""
    tags, best = comparison.tags, comparison.best
    alike = [each for each in comparisons if each.tags.get("data_hash") == tags.get("data_hash")]
    names = [
        name
        for name in ("score_title", *SPLIT_TAGS)
        if any(other.tags.get(name) != tags.get(name) for other in alike)
    ]
    clauses = [_has_tag(name, tags.get(name)) for name in ["data_hash", *names] if alike]
    # One diverged baseline, at an R² of -30, would flatten all other points into a line.
    if best and best.metrics.get("r2", 0) > 0:
        clauses.append("metrics.r2 > -1")
    return " and ".join(clauses)


def _has_tag(name: str, value: str | None) -> str:
    tag = f"tags.`svrbench.{name}`"
    if value is None:
        return f"{tag} IS NULL"
    if "'" in value:  # MLflow's searches have no escapes, but in a pattern "_" is any character
        return f"{tag} LIKE '{value.replace(chr(39), '_')}'"
    return f"{tag} = '{value}'"


def _varied(runs: Iterable[Listing]) -> list[str]:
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


def _table(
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


def _charts(comparison: _Comparison, names_beside: bool) -> dict[str, Any]:
    """Return the charts. The first names each model and kernel, with a dot for each of its runs.

    MLflow's bar chart would not do, since it has names only in its legend.
    """
    runs, score = comparison.runs, comparison.score
    # Runs of formats 1 and 2 have no parameter that names both, so each gets a chart.
    rows = [METHOD] if all(METHOD in run.params for run in runs) else ["model", "kernel"]
    n_rows = max(len({run.params.get(name) for run in runs}) for name in rows)
    parallel = {
        "type": "PARALLEL",
        "selectedParams": [*_PLUGINS, *_varied(runs)[:_MOST_AXES]],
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
