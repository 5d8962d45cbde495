"""Write runs to an MLflow experiment, so that writing one twice changes nothing."""

import sqlite3
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from filelock import FileLock

from svrbench.data.writing import write_csv
from svrbench.errors import TrackingError
from svrbench.results import Status
from svrbench.tracking.client import connect, explained, search
from svrbench.tracking.location import default_database, local_folder
from svrbench.tracking.runs import KEY_TAG, SPLIT_TAG, USED_TAG, Run, answers, outdates, text_values
from svrbench.tracking.view import view_tags

_MANY_RUNS = 50


@dataclass(frozen=True)
class _Stored:
    run_id: str
    complete: bool
    splits: dict[str, str]
    users_tags: dict[str, str]


class Store:
    """One experiment, which is created if need be.

    Parameters
    ----------
    uri
        A tracking URI, or None for the default store.
    """

    def __init__(self, uri: str | None, experiment: str) -> None:
        self.uri = uri
        self._stored: dict[str, list[_Stored]] = {}
        self._lock = FileLock(local_folder() / ".writer.lock")
        self._name, self._is_alone, self._created = uuid.uuid4().hex, True, 0
        with explained(uri):
            self.client = connect(uri)
            with self._turn():
                self.experiment_id = self._experiment_id(experiment)
                for key, stored in self._search(""):
                    self._stored.setdefault(key, []).append(stored)
        self._is_alone = True

    def write(self, run: Run) -> str:
        """See that the experiment has `run`, and return its id.

        A stored run that already holds these fits stays. MLflow cannot remove a metric, so one
        that they outdate is replaced: a new run takes over the user's own tags and notes, and the
        old one moves to MLflow's list of deleted runs.
        """
        with explained(self.uri), self._turn():
            earlier = self._stored.pop(run.key, [])
            if not self._is_alone:
                earlier = [stored for _, stored in self._search(f"tags.`{KEY_TAG}` = '{run.key}'")]
            splits = run.split_tags()
            kept = [s for s in earlier if s.complete and splits.items() <= s.splits.items()]
            if run.status is Status.SKIPPED:
                kept += [s for s in earlier if s.complete and answers(s.splits)]
            run_id = kept[0].run_id if kept else self._create(run, earlier)
            for stored in earlier:
                if stored.run_id != run_id and (
                    not stored.complete or outdates(splits, stored.splits)
                ):
                    if not stored.complete:
                        self.client.set_terminated(stored.run_id, "KILLED")
                    self.client.delete_run(stored.run_id)
        return run_id

    def tidy(self) -> None:
        """Update the default store's statistics, without which the UI is slow to sort."""
        if self.uri is None and self._created >= _MANY_RUNS:
            with suppress(sqlite3.Error), closing(sqlite3.connect(default_database())) as db:
                db.execute("ANALYZE")

    def lay_out(self, varied: Sequence[str]) -> None:
        """Make this the experiment that `svrbench ui` opens, showing the `varied` parameters."""
        tags = {**view_tags(varied), USED_TAG: datetime.now(UTC).isoformat()}
        with explained(self.uri):
            for tag, value in tags.items():
                self.client.set_experiment_tag(self.experiment_id, tag, value)

    def _create(self, run: Run, earlier: Sequence[_Stored]) -> str:
        from mlflow.entities import Metric, Param

        users = {k: v for s in earlier for k, v in s.users_tags.items()}
        started = min(result.started or time.time() for result in run.results)
        start, end = (
            int(1000 * started),
            int(1000 * (started + sum(r.seconds for r in run.results))),
        )
        self._created += 1
        tags = {**users, **run.tags()}
        run_id: str = self.client.create_run(self.experiment_id, start, tags, run.name).info.run_id
        self.client.log_batch(
            run_id,
            metrics=[Metric(name, value, end, step) for name, value, step in run.metrics()],
            params=[
                Param(name, value) for name, value in text_values(run.settled_params()).items()
            ],
            synchronous=True,
        )
        if trials := run.trials():
            with TemporaryDirectory() as folder:
                write_csv(pd.DataFrame(trials), path := Path(folder, "trials.csv"))
                self.client.log_artifact(run_id, str(path))
        # Last, so that a run which is not RUNNING is always whole.
        broken = run.status in (Status.FAILED, Status.TIMEOUT)
        self.client.set_terminated(run_id, "FAILED" if broken else "FINISHED", end)
        return run_id

    def _experiment_id(self, name: str) -> str:
        from mlflow.exceptions import MlflowException

        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            artifacts = None if self.uri else (local_folder() / "artifacts").as_uri()
            try:
                return str(self.client.create_experiment(name, artifacts))
            except MlflowException:  # another sweep may have got there first
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage != "active":
            raise TrackingError(
                f"The experiment {name!r} is deleted, and MLflow keeps its name. Choose another "
                f"--experiment, or run `mlflow experiments restore -x {experiment.experiment_id}`."
            )
        return str(experiment.experiment_id)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Sweeps in one folder write by turns. Each signs, so that the others look again."""
        signature = local_folder() / ".writer"
        with self._lock:
            if not signature.exists() or signature.read_text() != self._name:
                self._is_alone = False
                signature.write_text(self._name)
            yield

    def _search(self, condition: str) -> Iterator[tuple[str, _Stored]]:
        """Our runs with their keys, newest first."""
        for run in search(self.client, self.experiment_id, condition):
            if key := run.data.tags.get(KEY_TAG):
                splits = {k: v for k, v in run.data.tags.items() if k.startswith(SPLIT_TAG)}
                users = {k: v for k, v in run.data.tags.items() if _is_users(k)}
                yield key, _Stored(run.info.run_id, run.info.status != "RUNNING", splits, users)


def _is_users(tag: str) -> bool:
    ours = tag in ("status", "message") or tag.startswith(("svrbench.", "mlflow."))
    return tag == "mlflow.note.content" or not ours
