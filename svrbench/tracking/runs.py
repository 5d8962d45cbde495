"""An MLflow run as a view of one combination's fits. This file defines the run format."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from statistics import stdev
from typing import Any

import pandas as pd

from svrbench.data.splits import Splitter
from svrbench.errors import InputError, describe
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS, JACKKNIFE, POOLED, Result, Status
from svrbench.evaluation.run import KINDS, DataSummary, PluginValues, Run, ScoreLabel
from svrbench.secrets import HIDDEN, names_secret, without_secrets

# 1 had no predictions and no pooled scores. 2 had no gaps, test spans, timings, traces or units of
# test rows, and its `solve_time` left out the shared parts of the Gram matrix.
SCHEMA = 3
_PREFIX = "svrbench."
KEY_TAG = f"{_PREFIX}key"
SPLIT_TAG = f"{_PREFIX}split."
USED_TAG = f"{_PREFIX}used"  # of an experiment: when work last began in it

# These tags are plain text, and all our others are JSON.
_PLAIN = {"key", "kind", "scale", "score", "score_title", "data_hash", "target", "features"}
_PLAIN |= {"command", "cpu", "code", "origin", "gap", "test_span"}
_SETTINGS = ("key", "tol", "warm_start", "timeout", "changed", "search", "command")
_MOST_STEPS = 100
_LONGEST_TEXT = 5_900  # MLflow cuts a tag at 8,000 characters, and a parameter at 6,000
_LONGEST_JSON = 8_000  # it would not survive a cut, so its parts are shortened instead
_LONGEST_PART = 500
_WITHOUT_SPREAD = {
    "tube",
    "ridge",
    "box",
    "n_train",
    "n_test",
    "n_features",
    "mse_of_mean",
    "constant_score",
}


def run_of_tags(tags: Mapping[str, str], run_id: str) -> Run:
    """The run that has these `tags`. Each fit's machine is known only by its hardware."""
    ours = {k.removeprefix(_PREFIX): v for k, v in tags.items() if k.startswith(_PREFIX)}
    try:
        if int(ours["schema"]) > SCHEMA:
            raise InputError(f"The run {run_id} is from a newer svrbench. Upgrade svrbench.")
        tag: dict[str, Any] = {k: v if k in _PLAIN else json.loads(v) for k, v in ours.items()}
        tag = {"gap": "", "test_span": ""} | tag
        _qualify_taken_names(tag)
        splits = range(tag["n_splits"])
        results = [_result(tag[f"split.{i}"], tag.get(f"trace.{i}")) for i in splits]
        machine: dict[str, Any] = {name: tag[name] for name in ("code", "versions") if name in tag}
        results[0] = replace(
            results[0], sample=tag["sample"], machine={**results[0].machine, **machine}
        )
        params = tag["params"]
        plugins: dict[str, Any] = {
            kind: PluginValues(params[kind], {n: params[n] for n in tag["owners"].get(kind, ())})
            for kind in KINDS
        }
        return Run(
            results,
            **plugins,
            **{name: tag[name] for name in _SETTINGS},
            data=DataSummary(**{each.name: tag[each.name] for each in fields(DataSummary)}),
            splitter=Splitter(**{each.name: tag[each.name] for each in fields(Splitter)}),
            score=ScoreLabel(tag["score"], tag["score_title"], tag["higher_is_better"]),
            is_tol_swept=tag.get("is_tol_swept", False),
            timed_by="solve_time" if tag["schema"] >= 3 else "fit_time",
            run_id=run_id,
        )
    except (KeyError, json.JSONDecodeError) as error:
        raise InputError(
            f"The run {run_id} has lost or changed a tag of svrbench's ({describe(error)}). "
            "Delete the run, and sweep again to log it afresh."
        ) from error


def tags_of(run: Run) -> dict[str, str]:
    """Everything that is needed to rebuild the run from one search of the store."""
    ours = {
        **run.machine,
        **{name: value for name, value in asdict(run.splitter).items() if value != ""},
        **asdict(run.data),
        **{name: getattr(run, name) for name in _SETTINGS},
        "score": run.score.name,
        "score_title": run.score.title,
        "higher_is_better": run.score.higher_is_better,
        "owners": {kind: list(getattr(run, kind).values) for kind in KINDS},
        "params": run.params,
        "sample": [[float(f"{v:.10g}") for v in pair] for pair in run.results[0].sample],
        "n_splits": len(run.results),
        "schema": SCHEMA,
        **({"is_tol_swept": True} if run.is_tol_swept else {}),
        **{
            f"trace.{index}": [[float(f"{time:.4g}"), float(f"{gap:.3g}")] for time, gap in r.trace]
            for index, r in enumerate(run.results)
            if r.trace
        },
    }
    return {
        **{f"{_PREFIX}{name}": _text(value) for name, value in ours.items()},
        **split_tags(run),
        "status": run.status,
        "message": _text(next(r.message for r in run.results if r.status is run.status)),
    }


def split_tags(run: Run) -> dict[str, str]:
    """Each split's row of the results table, as JSON."""
    return {
        f"{SPLIT_TAG}{index}": _json(
            {
                "status": r.status,
                "message": r.message,
                "started": r.started,
                "hardware": r.hardware,
                "score_title": run.score.title,
                **({"chosen": r.chosen} if r.chosen else {}),
                **({"timings": r.timings} if r.timings else {}),
                **r.metrics,
            }
        )
        for index, r in enumerate(run.results)
    }


def settled_params(run: Run) -> dict[str, Any]:
    """The run's parameters and its `tol`.

    A searched parameter has its winning value if all splits agree, and else its range.
    """
    first, *others = (result.chosen for result in run.results)
    agreed = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
    return {**run.params, **agreed, "tol": run.tol}


def mlflow_metrics(run: Run) -> list[tuple[str, float, int]]:
    """(name, value, step). A metric that any split lacks is left out, and so never ranked."""
    metrics = []
    names = (name.removeprefix(POOLED) for name in run.metrics if not name.startswith(JACKKNIFE))
    for name in dict.fromkeys(names):
        mean, values = run.mean(name) or 0.0, run.metrics.get(name, [])
        if not all(map(math.isfinite, [mean, *values])):  # MLflow would store infinity as 1.8e308
            continue
        metrics.append((name, mean, 0))
        if len(values) > 1 and name not in _WITHOUT_SPREAD:
            metrics.append((f"{name}_std", stdev(values), 0))
            steps = enumerate(values if len(values) <= _MOST_STEPS else ())
            metrics += [(f"{name}_split", value, step) for step, value in steps]
    for step, point in enumerate(run.results[0].trace or ()):
        if all(map(math.isfinite, point)):
            metrics += [("trace_time", point[0], step), ("trace_gap", point[1], step)]
    return metrics + _curves(run) if any(r.trials for r in run.results) else metrics


def _curves(run: Run) -> list[tuple[str, float, int]]:
    """Each trial's inner score and the best so far, by trial, as means over the splits."""
    scores = pd.DataFrame(
        [[t["inner_score"] for t in r.trials] for r in run.results if r.trials], dtype=float
    )
    best = scores.cummax(axis=1) if run.score.higher_is_better else scores.cummin(axis=1)
    return [
        (name, value, step)
        for name, curves in (("trial_score", scores), ("best_so_far", best.ffill(axis=1)))
        for step, value in enumerate(curves.mean(), start=1)
        if math.isfinite(value)
    ]


def text_values(params: Mapping[str, Any]) -> dict[str, str]:
    """The parameters that have a value, as MLflow stores them."""
    given = {name: value for name, value in _storable(params).items() if value is not None}
    return {name: _cut(_text(value), _LONGEST_TEXT) for name, value in given.items()}


def answers(split_tags: Mapping[str, str]) -> int:
    """How many of a run's splits have an answer."""
    return sum(Status(json.loads(text)["status"]).has_answer for text in split_tags.values())


def holds(old: Mapping[str, str], new: Mapping[str, str]) -> bool:
    """Whether a run with the split tags `old` has the fits of `new`, perhaps timed more often."""

    def has_more_timings(stored: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
        is_same = all(stored.get(name) == row[name] for name in ("started", "score_title"))
        timings = list(row.get("timings", [row.get("solve_time")]))
        more = list(stored.get("timings", []))
        return is_same and len(more) > len(timings) and more[: len(timings)] == timings

    return all(
        tag in old and (old[tag] == row or has_more_timings(*map(json.loads, (old[tag], row))))
        for tag, row in new.items()
    )


def outdates(new: Mapping[str, str], old: Mapping[str, str]) -> bool:
    """Whether a run with the split tags `old` has nothing that one with `new` lacks."""

    def processors(tags: Mapping[str, str]) -> set[str]:
        return {json.loads(text)["hardware"].partition(",")[0] for text in tags.values()} - {""}

    return answers(new) >= answers(old) and processors(new) >= processors(old)


def _qualify_taken_names(tag: dict[str, Any]) -> None:
    """Write a stored parameter as `plugin.name` if the results table has since taken its name."""
    for kind, names in tag["owners"].items():
        for name in set(names).intersection(COLUMNS_AFTER_PARAMETERS):
            column = f"{tag['params'][kind]}.{name}"
            for listed in names, tag["changed"]:
                listed[:] = [column if each == name else each for each in listed]
            chosen = (tag[f"split.{i}"].get("chosen", {}) for i in range(tag["n_splits"]))
            for values in tag["params"], *chosen:
                if name in values:
                    values[column] = values.pop(name)


def _result(row: dict[str, Any], points: list[list[float]] | None) -> Result:
    status, message, started = Status(row.pop("status")), row.pop("message"), row.pop("started")
    row.pop("score_title", None)
    cpu, _, threads = row.pop("hardware").rpartition(", threads=")
    machine, chosen = {"cpu": cpu, "threads": threads} if cpu else {}, row.pop("chosen", {})
    timings = tuple(row.pop("timings", ()))
    trace = None if points is None else tuple((time, gap) for time, gap in points)
    result = Result(status, message, row, started=started, machine=machine, chosen=chosen)
    return replace(result, timings=timings, trace=trace)


def _text(value: Any) -> str:
    is_json = isinstance(value, Mapping | list | tuple | bool | None)
    return _json(value) if is_json else _cut(_storable(str(value)), _LONGEST_TEXT)


def _json(value: Any) -> str:
    """Return `value` as JSON, with a mapping's long values shortened until it fits in a tag."""
    value = _storable(value)
    text, most = _dumps(value), _LONGEST_PART
    while len(text) > _LONGEST_JSON and isinstance(value, Mapping) and most > _LONGEST_PART / 10:
        text, most = _dumps(_shortened(value, most)), most // 2
    return text


def _dumps(value: Any) -> str:
    def part(other: Any) -> str:
        return _cut(_storable(repr(other)), _LONGEST_PART)

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=part)


def _shortened(value: Any, most: int) -> Any:
    """Replace each value of over `most` characters with its start and a hash.

    The hash keeps two values that begin alike from being reported as one.
    """
    if isinstance(value, Mapping):
        return {name: _shortened(member, most) for name, member in value.items()}
    text = value if isinstance(value, str) else _dumps(value)
    if len(text) <= most:
        return value
    return f"{_cut(text, most)} #{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _storable(value: Any) -> Any:
    """Return `value` without secrets, and without the NUL character, which PostgreSQL refuses."""
    if isinstance(value, str):
        return without_secrets(value).replace("\0", "\\0")
    if isinstance(value, Mapping):
        return {
            name: HIDDEN
            if isinstance(member, str) and names_secret(str(name))
            else _storable(member)
            for name, member in value.items()
        }
    return list(map(_storable, value)) if isinstance(value, list | tuple) else value


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… (cut short)"
