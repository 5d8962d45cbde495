"""Short names for the parts of runs, with only the settings that tell them apart."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from svrbench.evaluation.run import Run
from svrbench.wording import settings

_DATA_MARKS = {"target": "target", "n_rows": "rows", "n_columns": "features", "data_hash": "hash"}


def entry_settings(run: Run) -> dict[str, Any]:
    """All that decides its model on given splits. A parameter named like a setting is qualified."""
    general = {**run.search, "scale": run.splitter.scale}
    values = {
        f"{plugin.name}.{name}" if name in general else name: value
        for plugin in (run.model, run.kernel)
        for name, value in plugin.values.items()
    }
    return values | general


def family(run: Run) -> str:
    """As in "glmm-rbf", or "glmm-rbf, tuned"."""
    name = f"{run.model.name}-{run.kernel.name}".removesuffix("-none")
    return f"{name}, tuned" if run.search else name


def entry_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's model and kernel, with the settings that vary among them."""
    changed = {name for run in runs for name in run.changed} | {"scale"}
    uneven = changed.intersection(varying(entry_settings(r) for r in runs if not r.search))
    return _labelled([(family(run), entry_settings(run)) for run in runs], uneven)


def backend_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's backend, with the settings that vary among them."""
    return _labelled([(run.backend.name, dict(run.backend.values)) for run in runs])


def data_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's data set. Tables that share a name are told apart by what differs."""
    named = [(run.dataset.name, dict(run.dataset.values)) for run in runs]
    hashes = [run.data.data_hash for run in runs]
    for tag, called in _DATA_MARKS.items():
        labels = _labelled(named)
        if len(set(labels)) == len(set(zip(labels, hashes, strict=True))):
            break
        for (_, own), run in zip(named, runs, strict=True):
            own[called] = getattr(run.data, tag)[:6] if called == "hash" else getattr(run.data, tag)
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
        name: [key for key in {k: 0 for own in members for k in own} if key in varied[name]]
        for name, members in groups.items()
    }
    return [f"{name} {settings(own, shown[name])}".strip() for name, own in named]
