"""Short names for the parts of runs, with only the settings that tell them apart."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from svrbench.tracking.runs import Run
from svrbench.wording import settings

_SPLIT_SETTINGS = ("kind", "test_size", "folds", "seed")

_DATA_MARKS = {"target": "target", "n_rows": "rows", "n_columns": "features", "data_hash": "hash"}


def values_of(run: Run, *kinds: str) -> dict[str, Any]:
    """The parameters of the run's plugins of these kinds."""
    owners = run.context["owners"]
    return {name: run.params[name] for kind in kinds for name in owners.get(kind, ())}


def problem_settings(run: Run) -> dict[str, Any]:
    """All that decides its model on given splits, whichever backend finds it."""
    return {
        **values_of(run, "model", "kernel"),
        **run.context["search"],
        "scale": run.context["scale"],
    }


def problem_key(run: Run) -> Hashable:
    """The same for runs that solve the same problem, or would on the same data."""
    return family(run), repr(problem_settings(run))


def splits_key(run: Run) -> Hashable:
    """The same for runs on the same rows and the same series of splits."""
    return run.context["data_hash"], *(run.context[name] for name in _SPLIT_SETTINGS)


def family(run: Run) -> str:
    """As in "glmm-rbf", or "glmm-rbf, tuned"."""
    name = "-".join(run.params[kind] for kind in ("model", "kernel")).removesuffix("-none")
    return f"{name}, tuned" if run.context["search"] else name


def problem_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's model and kernel, with the settings that vary among them."""
    changed = {name for run in runs for name in run.context["changed"]} | {"scale"}
    uneven = changed.intersection(
        varying(problem_settings(r) for r in runs if not r.context["search"])
    )
    return _labelled([(family(run), problem_settings(run)) for run in runs], uneven)


def backend_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's backend, with the settings that vary among them."""
    return _labelled([(run.params["backend"], values_of(run, "backend")) for run in runs])


def data_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's data set. Tables that share a name are told apart by what differs."""
    named = [(run.params["dataset"], values_of(run, "dataset")) for run in runs]
    hashes = [run.context["data_hash"] for run in runs]
    for tag, called in _DATA_MARKS.items():
        labels = _labelled(named)
        if len(set(labels)) == len(set(zip(labels, hashes, strict=True))):
            break
        for (_, own), run in zip(named, runs, strict=True):
            own[called] = run.context[tag][:6] if called == "hash" else run.context[tag]
    return _labelled(named)


def varying(settings_of_each: Iterable[dict[str, Any]]) -> list[str]:
    """The settings that take more than one value."""
    seen: dict[str, set[str]] = {}
    for own in settings_of_each:
        for name, value in own.items():
            seen.setdefault(name, set()).add(repr(value))
    return [name for name, values in seen.items() if len(values) > 1]


def _labelled(
    named: Sequence[tuple[str, dict[str, Any]]], always: Collection[str] = ()
) -> list[str]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for name, own in named:
        groups.setdefault(name, []).append(own)
    varied = {name: {*varying(members), *always} for name, members in groups.items()}
    shown = {
        name: [key for key in members[0] if key in varied[name]] for name, members in groups.items()
    }
    return [f"{name} {settings(own, shown[name])}".strip() for name, own in named]
