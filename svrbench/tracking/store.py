"""Write runs to an MLflow experiment, so that writing one twice changes nothing."""

import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from svrbench.errors import TrackingError
from svrbench.evaluation.results import Status
from svrbench.evaluation.run import Run
from svrbench.tracking.artifacts import artifact_root, has_room_for_runs
from svrbench.tracking.client import connect, explained, log_batch, log_files, search
from svrbench.tracking.databricks import stored_name
from svrbench.tracking.flushing import deferred_flushing, flush
from svrbench.tracking.listing import METHOD, Listing, listing_of, unique_name
from svrbench.tracking.location import (
    default_database,
    local_folder,
    mlflow_command,
    sqlite_file,
)
from svrbench.tracking.runs import (
    KEY_TAG,
    SPLIT_TAG,
    USED_TAG,
    answers,
    holds,
    mlflow_metrics,
    outdates,
    settled_params,
    split_tags,
    tags_of,
    text_values,
)
from svrbench.tracking.view import write_views

_MANY_RUNS = 50


@dataclass(frozen=True)
class _Stored:
    run_id: str
    complete: bool
    splits: dict[str, str]
    users_tags: dict[str, str]
    name: str
    listing: Listing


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
        self._listings: dict[str, Listing] = {}  # of all our runs, by their ids
        self._names: dict[str, Listing] = {}
        self._lock = FileLock(local_folder() / ".writer.lock")
        self._signature = local_folder() / ".writer"
        self._artifact_error: TrackingError | None = None
        self._name, self._is_alone, self._created = uuid.uuid4().hex, True, 0
        with explained(uri):
            self._client = connect(uri, create=True)
            self._file = sqlite_file(uri)
            self._opened = self._file and _identity(self._file)
            with self._turn():
                self.experiment_id = self._experiment_id(stored_name(self._client, experiment))
                for key, stored in self._search(""):
                    self._stored.setdefault(key, []).append(stored)
                    self._list(stored.run_id, stored.name, stored.listing)
        self._is_alone, self._lost_folder = True, False

    @property
    def client(self) -> Any:
        """The `MlflowClient`. Asking for it fails once the store's file has gone."""
        self._check_present()
        return self._client

    def _check_present(self) -> None:
        """Raise an error if the store's file has gone. SQLite would go on writing to it unseen."""
        if self._file and _identity(self._file) != self._opened:
            raise TrackingError(
                f"The MLflow store {self._file} was deleted or moved while svrbench was writing "
                "to it."
            )

    def write(self, run: Run, files: Callable[[], Mapping[str, bytes]] = dict) -> str:
        """See that the experiment has `run`, with the artifacts that `files` gives. Return its id.

        A stored run that already holds these fits stays. MLflow cannot remove a metric, so one
        that they outdate is replaced: a new run takes over the user's own tags and notes, and the
        old one moves to MLflow's list of deleted runs.
        """
        with (
            explained(self.uri),
            self._turn(),
            deferred_flushing(self._client) if self._file else nullcontext(),
        ):
            earlier = self._stored.pop(run.key, [])
            if not self._is_alone:
                earlier = [stored for _, stored in self._search(f"tags.`{KEY_TAG}` = '{run.key}'")]
            splits = split_tags(run)
            kept = [s for s in earlier if s.complete and holds(s.splits, splits)]
            if run.status is Status.SKIPPED:
                kept += [s for s in earlier if s.complete and answers(s.splits)]
            outdated = [
                stored
                for stored in earlier
                if stored not in kept[:1]
                and (not stored.complete or outdates(splits, stored.splits))
            ]
            for stored in outdated:
                self._listings.pop(stored.run_id, None)
                self._names.pop(stored.name, None)
            run_id = kept[0].run_id if kept else self._create(run, earlier, files())
            for stored in outdated:
                if not stored.complete:
                    self.client.set_terminated(stored.run_id, "KILLED")
                self.client.delete_run(stored.run_id)
        return run_id

    def finish(self) -> None:
        """Flush the runs, update the views, and raise an error if any have since been deleted.

        This also updates the default store's statistics, without which the UI is slow to sort.
        """
        self._check_present()
        if self._file:
            with explained(self.uri):
                flush(self._file)
        if self._lost_folder or not self._signature.exists():
            raise TrackingError(
                f"{self._signature.parent} was deleted or moved while svrbench was writing to it, "
                "with any artifacts that the runs kept there."
            )
        with explained(self.uri), self._turn():
            if not self._is_alone:
                self._listings = {each.run_id: each.listing for _, each in self._search("")}
            write_views(self.client, self.experiment_id, self._listings.values())
        if self._artifact_error:
            raise self._artifact_error
        if self.uri is None and self._created >= _MANY_RUNS:
            with suppress(sqlite3.Error), closing(sqlite3.connect(default_database())) as db:
                db.execute("ANALYZE")

    def lay_out(self, varied: Sequence[str]) -> None:
        """Make this the experiment that `svrbench ui` opens, with columns for `varied` too."""
        with explained(self.uri), self._turn():
            now = datetime.now(UTC).isoformat()
            self.client.set_experiment_tag(self.experiment_id, USED_TAG, now)
            write_views(self.client, self.experiment_id, self._listings.values(), varied)

    def _list(self, run_id: str, name: str, listing: Listing) -> None:
        self._listings[run_id] = self._names[name] = listing

    def _create(self, run: Run, earlier: Sequence[_Stored], files: Mapping[str, bytes]) -> str:
        from mlflow.entities import Metric, Param

        users = {k: v for s in earlier for k, v in s.users_tags.items()}
        started = min(result.started or time.time() for result in run.results)
        start, end = (
            int(1000 * started),
            int(1000 * (started + sum(r.seconds for r in run.results))),
        )
        self._created += 1
        tags = {**users, **tags_of(run)}
        params = text_values(settled_params(run))
        metrics = mlflow_metrics(run)
        listing = Listing.of(start, params, tags, {name: value for name, value, _ in metrics})
        params[METHOD] = listing.method  # which the listing shares
        run_name = unique_name(run, listing, self._names)
        info = self.client.create_run(self.experiment_id, start, tags, run_name).info
        run_id: str = info.run_id
        log_batch(
            self.client,
            run_id,
            [Metric(name, value, end, step) for name, value, step in metrics],
            [Param(name, value) for name, value in params.items()],
        )
        self._attach(info.artifact_uri, files)
        # Last, so that a run which is not RUNNING is always whole.
        broken = run.status in (Status.FAILED, Status.TIMEOUT)
        self.client.set_terminated(run_id, "FAILED" if broken else "FINISHED", end)
        self._list(run_id, run_name, listing)
        return run_id

    def _attach(self, artifact_uri: str, files: Mapping[str, bytes]) -> None:
        """Add files to a run. They go to another place than the run, which may fail on its own."""
        if self._artifact_error is None:
            try:
                with explained(self.uri):
                    log_files(self.client, artifact_uri, files)
            except TrackingError as error:
                self._artifact_error = TrackingError(f"The runs lack their artifacts. {error}")

    def _experiment_id(self, name: str) -> str:
        from mlflow.exceptions import MlflowException

        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            try:
                return str(self.client.create_experiment(name, artifact_root(self.uri)))
            except MlflowException:  # another sweep may have got there first
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage != "active":
            restore = "experiments", "restore", "-x", str(experiment.experiment_id)
            raise TrackingError(
                f"The experiment {name!r} is deleted, and MLflow keeps its name. Choose another "
                f"--experiment, or run {mlflow_command(self.uri, *restore)}."
            )
        if not has_room_for_runs(self.uri, experiment.artifact_location):
            raise TrackingError(
                f"The experiment {name!r} keeps its artifacts in {experiment.artifact_location}, "
                "a path too long for this database to record for a run. Give a new --experiment."
            )
        return str(experiment.experiment_id)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Sweeps in one folder write by turns. Each signs, so that the others look again."""
        self._check_present()  # or the lock would make a deleted folder again
        with self._lock:
            is_missing = not self._signature.exists()
            if is_missing:
                self._lost_folder = True
            if is_missing or self._signature.read_text() != self._name:
                self._is_alone = False
                self._signature.write_text(self._name)
            yield

    def _search(self, condition: str) -> Iterator[tuple[str, _Stored]]:
        """Our runs with their keys, newest first."""
        for run in search(self.client, self.experiment_id, condition):
            if key := run.data.tags.get(KEY_TAG):
                splits = {k: v for k, v in run.data.tags.items() if k.startswith(SPLIT_TAG)}
                users = {k: v for k, v in run.data.tags.items() if _is_users(k)}
                info, listing = run.info, listing_of(run)
                is_complete = info.status != "RUNNING"
                yield key, _Stored(info.run_id, is_complete, splits, users, info.run_name, listing)


def _is_users(tag: str) -> bool:
    ours = tag in ("status", "message") or tag.startswith(("svrbench.", "mlflow."))
    return tag == "mlflow.note.content" or not ours


def _identity(file: Path) -> tuple[int, int] | None:
    """Return a value that changes if an open file is deleted or replaced."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
