"""Read the artifacts of many runs, without asking MLflow for each run first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import pandas as pd

from svrbench.errors import TrackingError
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.run import Run
from svrbench.tracking.client import explained
from svrbench.tracking.files import PREDICTIONS, WIDTHS, read_predictions, read_widths

_AT_ONCE, _THREADS = 64, 8
_Content = TypeVar("_Content")


class StoredFiles:
    """The files of the runs whose artifacts are at the `places`, which are URIs by run id.

    Local files are read where they lie, and others are fetched several at a time. A file that
    cannot be read counts as absent, since the runs' metrics are still worth reporting.

    Attributes
    ----------
    error
        The first failure to read a file that is there, or may be.
    """

    def __init__(self, uri: str | None, opened_uri: str, places: Mapping[str, str]) -> None:
        self._uri, self._opened_uri, self._places = uri, opened_uri, places
        self.error: TrackingError | None = None

    def predictions(self, runs: Sequence[Run]) -> Iterator[Sequence[Predictions | None]]:
        """For each run in turn, each split's test predictions, or None where it has none."""
        for run, found in zip(runs, self._each(runs, PREDICTIONS, read_predictions), strict=True):
            yield found or [None] * len(run.results)

    def widths(self, run: Run) -> pd.DataFrame | None:
        """The widths that a run learnt, if it did."""
        return next(self._each([run], WIDTHS, lambda content, _: read_widths(content)))

    def _each(
        self, runs: Sequence[Run], name: str, parse: Callable[[bytes, Run], _Content]
    ) -> Iterator[_Content | None]:
        for start in range(0, len(runs), _AT_ONCE):
            some, contents = runs[start : start + _AT_ONCE], []
            try:
                with explained(self._uri):
                    contents = self._contents([self._places[str(r.run_id)] for r in some], name)
            except TrackingError as error:
                self.error = self.error or error
                yield from [None] * (len(runs) - start)  # the rest would each wait to fail alike
                return
            for run, content in zip(some, contents, strict=True):
                try:
                    found = None if content is None else parse(content, run)
                except (OSError, KeyError, ValueError):
                    damaged = f"{name} of the run {run.run_id} is damaged. Delete the run, and "
                    self.error = self.error or TrackingError(f"{damaged}sweep again.")
                    found = None
                yield found

    def _contents(self, places: Sequence[str], name: str) -> list[bytes | None]:
        from mlflow.utils.file_utils import local_file_uri_to_path
        from mlflow.utils.uri import is_local_uri

        if all(is_local_uri(place, is_tracking_or_registry_uri=False) for place in places):
            paths = (Path(local_file_uri_to_path(place), name) for place in places)
            return [path.read_bytes() if path.exists() else None for path in paths]
        with ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(partial(self._download, name), places))

    def _download(self, name: str, place: str) -> bytes | None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

        place = add_databricks_profile_info_to_artifact_uri(place, self._opened_uri)
        repository = get_artifact_repository(place, tracking_uri=self._opened_uri)
        with TemporaryDirectory() as folder:
            try:
                # `download_artifacts` would first ask whether it is a folder, with a new pool of
                # threads each time.
                repository._download_file(name, str(path := Path(folder, name)))
            except Exception:  # each kind of store has its own error for an absent file
                if any(each.path == name for each in repository.list_artifacts()):
                    raise
                return None
            return path.read_bytes()
