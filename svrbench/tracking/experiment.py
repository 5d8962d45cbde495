"""An experiment that is there already: reading its runs, and attaching a report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from svrbench.errors import InputError, unknown
from svrbench.evaluation.run import Run
from svrbench.tracking.client import connect, explained, paged, search
from svrbench.tracking.databricks import stored_name
from svrbench.tracking.latest import of_latest_command
from svrbench.tracking.location import chosen_uri
from svrbench.tracking.runs import KEY_TAG, USED_TAG, run_of_tags
from svrbench.tracking.stored_files import StoredFiles

_REPORT_TAG = "svrbench.report"


class Experiment:
    """The experiment called `name`; without one, that of the latest sweep or tuning.

    Attributes
    ----------
    uri
        The tracking URI that the user chose, or None for the default store.
    opened_uri
        The URI through which MLflow reads it, which is a read-only one for a read-only file.
    files
        The artifacts of the runs that `runs` has given.
    """

    def __init__(self, tracking_uri: str | None, name: str | None) -> None:
        self.uri = chosen_uri(tracking_uri)
        with explained(self.uri):
            self._client = connect(self.uri, create=False)
            if name is None:
                found = self._latest()
            else:
                found = self._client.get_experiment_by_name(stored_name(self._client, name))
            if found is None or found.lifecycle_stage != "active":
                raise unknown("experiment", str(name), (each.name for each in self._all()))
        self.name, self.id = str(found.name), str(found.experiment_id)
        self.opened_uri = str(self._client.tracking_uri)
        self._tags = dict(found.tags)
        self._places: dict[str, str] = {}
        self.files = StoredFiles(self.uri, self.opened_uri, self._places)

    def runs(self) -> Iterator[Run]:
        """Our runs that are whole, newest first."""
        with explained(self.uri):
            for run in search(self._client, self.id):
                if KEY_TAG in run.data.tags and run.info.status != "RUNNING":
                    self._places[run.info.run_id] = run.info.artifact_uri
                    yield run_of_tags(run.data.tags, run.info.run_id)

    def of_latest_command(self, runs: Sequence[Run]) -> list[Run]:
        """Those of its `runs` that the last sweep or tuning to finish made or reused.

        Earlier versions kept no record of that, and there the newest run's command stands in.
        """
        if (ids := of_latest_command(self._tags, self._places)) is None:
            return [run for run in runs if run.command == runs[0].command]
        return [run for run in runs if run.run_id in ids]

    def attach_report(self, path: Path) -> None:
        """Store the file in the experiment's one run called "report", in place of the last."""
        with explained(self.uri):
            run = next(search(self._client, self.id, f"tags.`{_REPORT_TAG}` = 'true'"), None)
            run = run or self._client.create_run(self.id, None, {_REPORT_TAG: "true"}, "report")
            self._client.log_artifact(run.info.run_id, str(path))
            self._client.set_terminated(run.info.run_id)

    def _all(self) -> Iterator[Any]:
        return paged(self._client.search_experiments)

    def _latest(self) -> Any:
        """A run's own time will not do: it is that of its fits, which may be from the journal."""
        for each in sorted(self._all(), key=lambda each: each.tags.get(USED_TAG, ""), reverse=True):
            condition = f"tags.`{KEY_TAG}` != ''"
            if self._client.search_runs([each.experiment_id], condition, max_results=1):
                return each
        raise InputError("The store has no runs of svrbench. Run `svrbench sweep` first.")
