"""An experiment that is there already: reading its runs, and attaching a report."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from svrbench.errors import InputError, unknown
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.run import Run
from svrbench.tracking.client import connect, explained, paged, search
from svrbench.tracking.files import PREDICTIONS, read_predictions
from svrbench.tracking.location import chosen_uri
from svrbench.tracking.runs import KEY_TAG, USED_TAG, run_of_tags

_REPORT_TAG = "svrbench.report"


class Experiment:
    """The experiment called `name`; without one, that of the latest sweep or tuning.

    Attributes
    ----------
    uri
        The tracking URI that the user chose, or None for the default store.
    opened_uri
        The URI through which MLflow reads it, which is a read-only one for a read-only file.
    """

    def __init__(self, tracking_uri: str | None, name: str | None) -> None:
        self.uri = chosen_uri(tracking_uri)
        with explained(self.uri):
            self._client = connect(self.uri, create=False)
            found = self._latest() if name is None else self._client.get_experiment_by_name(name)
            if found is None or found.lifecycle_stage != "active":
                raise unknown("experiment", str(name), (each.name for each in self._all()))
        self.name, self.id = str(found.name), str(found.experiment_id)
        self.opened_uri = str(self._client.tracking_uri)

    def runs(self) -> Iterator[Run]:
        """Our runs that are whole, newest first."""
        with explained(self.uri):
            for run in search(self._client, self.id):
                if KEY_TAG in run.data.tags and run.info.status != "RUNNING":
                    yield run_of_tags(run.data.tags, run.info.run_id)

    def predictions(self, run: Run) -> list[Predictions | None]:
        """Each split's test predictions, or None for each if the run holds none."""
        with explained(self.uri), TemporaryDirectory() as folder:
            if any(each.path == PREDICTIONS for each in self._client.list_artifacts(run.run_id)):
                path = self._client.download_artifacts(run.run_id, PREDICTIONS, folder)
                return read_predictions(Path(path), len(run.results))
        return [None] * len(run.results)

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
