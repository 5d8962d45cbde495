"""Record, in an experiment's tags, which runs its latest sweep or tuning came to.

A run's own `command` cannot say so: a run that a later command reuses stays as it was.
"""

from collections.abc import Iterable, Mapping
from textwrap import wrap
from typing import Any

_TAG = "svrbench.latest"
_ID_LENGTH = 12
_TAG_LENGTH = 400 * _ID_LENGTH  # MLflow allows an experiment's tag 5,000 characters


def record_latest(client: Any, experiment_id: str, run_ids: Iterable[str]) -> None:
    """Set the tags: the starts of the ids in numbered parts, and last the count of the parts."""
    parts = wrap("".join(sorted(run_id[:_ID_LENGTH] for run_id in run_ids)), _TAG_LENGTH)
    for index, part in enumerate(parts):
        client.set_experiment_tag(experiment_id, f"{_TAG}.{index}", part)
    client.set_experiment_tag(experiment_id, _TAG, str(len(parts)))


def of_latest_command(tags: Mapping[str, str], run_ids: Iterable[str]) -> set[str] | None:
    """Those of the `run_ids` that the experiment's `tags` record, or None if it has no record."""
    if not tags.get(_TAG, "").isdecimal():
        return None
    parts = (tags.get(f"{_TAG}.{index}", "") for index in range(int(tags[_TAG])))
    starts = {start for part in parts for start in wrap(part, _ID_LENGTH)}
    return {run_id for run_id in run_ids if run_id[:_ID_LENGTH] in starts}
