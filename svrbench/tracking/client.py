"""Connect to MLflow, and turn its failures into messages that hold no secret."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from svrbench.errors import SvrbenchError, TrackingError
from svrbench.secrets import shown_address, without_secrets_of
from svrbench.tracking.database import no_store, prepare
from svrbench.tracking.location import (
    default_database,
    full_uri,
    is_database,
    is_server,
)

ENVIRONMENT_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # MLflow's own default retries for minutes, in silence, on a mistyped address.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    # Or a logged model would take along the pyproject.toml and uv.lock of the current folder.
    "MLFLOW_UV_AUTO_DETECT": "false",
    # With a server it would print two links for each run, with any password in them.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_SECRET_VARIABLES = "MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "PGPASSWORD"
# These log each step of creating a store, and a traceback for errors that are raised anyway.
_MUTED_LOGGERS = "mlflow.store.db.utils", "mlflow.utils.environment"
_LONGEST_CAUSE = 600
_BATCH_METRICS, _BATCH_PARAMS = 900, 100  # a request may hold 1,000 values, and 100 parameters


def connect(uri: str | None, *, create: bool) -> Any:
    """Return an `MlflowClient` for `uri`, or for the default store. Call it within `explained`.

    An absent store is created only if `create` is true.
    """
    from mlflow import MlflowClient
    from mlflow.utils.file_utils import local_file_uri_to_path
    from mlflow.utils.uri import is_local_uri

    address = full_uri(uri)
    _check_password(address)
    if is_database(address):
        return MlflowClient(prepare(uri, create=create))
    if not create and is_local_uri(address) and not Path(local_file_uri_to_path(address)).exists():
        raise no_store(uri)
    return MlflowClient(address)


def _check_password(uri: str) -> None:
    """Refuse a password that would be misread, so that no part of it is looked up as a host."""
    misread = r"[^:/]*:[^@]*[/?#\\].*@" if is_server(uri) else r"[^:/]*:[^@]*@[^=]*@"
    if re.match(misread, uri.partition("://")[2]):
        raise TrackingError(
            f"Cannot tell where the password ends in {shown_address(uri)}. Percent-encode it: "
            "write %40 for @, %2F for /, %3F for ?, %23 for # and %5C for a backslash."
        )


def search(client: Any, experiment_id: str, condition: str = "") -> Iterator[Any]:
    """An experiment's runs, newest first."""
    return paged(client.search_runs, [experiment_id], condition)


def paged(method: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """All that one of MLflow's searches finds. One call would stop silently at 1,000."""
    token = None
    while True:
        yield from (page := method(*arguments, page_token=token))
        if not (token := page.token):
            return


def log_batch(client: Any, run_id: str, metrics: Sequence[Any], params: Sequence[Any]) -> None:
    """Log metrics and parameters to the run, and to nothing else.

    `MlflowClient.log_batch` would also attach the metrics to the caller's active model, and has no
    way to decline.
    """
    from mlflow.utils import chunk_list

    batches = chunk_list(metrics, _BATCH_METRICS), chunk_list(params, _BATCH_PARAMS)
    for some_metrics, some_params in zip_longest(*batches):
        client._tracking_client.store.log_batch(run_id, some_metrics or [], some_params or [], [])


def log_files(client: Any, artifact_uri: str, files: Mapping[str, bytes]) -> None:
    """Add files to the run that keeps its artifacts at `artifact_uri`.

    `MlflowClient.log_artifacts` would first read the whole run back, which takes a sixth as long
    as writing it.
    """
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
    from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

    uri = add_databricks_profile_info_to_artifact_uri(artifact_uri, client.tracking_uri)
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        get_artifact_repository(uri, tracking_uri=client.tracking_uri).log_artifacts(folder)


def cleaned(uri: str | None, text: str) -> str:
    """Return what MLflow or a driver said about the store, without the store's secrets."""
    others = [os.environ[name] for name in _SECRET_VARIABLES if name in os.environ]
    return without_secrets_of(full_uri(uri), text, others)


@contextmanager
def explained(uri: str | None) -> Iterator[None]:
    """Turn whatever MLflow and its drivers raise in the block into one `TrackingError`.

    Neither that error nor the lines that they log meanwhile hold a secret.
    """
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        with _clean_logs(uri):
            yield
    except SvrbenchError:
        raise
    except MemoryError:
        raise TrackingError(
            "There is not enough memory to use MLflow. Free some, or raise this process's limit."
        ) from None
    except Exception as error:
        cause = " ".join(cleaned(uri, f"{type(error).__name__}: {error}").split())
        cause = cause.partition(" [SQL: ")[0]  # SQLAlchemy appends the statement and its values
        place = default_database() if uri is None else shown_address(uri)
        raise TrackingError(
            f"Cannot use the MLflow store at {place}. Check that it is reachable and writable, or "
            f"choose another with --tracking-uri. {cause[:_LONGEST_CAUSE]}"
        ) from None  # a traceback would show the cause with its secrets


@contextmanager
def _clean_logs(uri: str | None) -> Iterator[None]:
    """Filter what is logged during the block, and leave the caller's logging as it was."""
    import mlflow  # noqa: F401 (it installs its handler when it is imported)

    def clean(record: logging.LogRecord) -> bool:
        if record.name in _MUTED_LOGGERS:
            return False
        text = logging.Formatter().format(record)  # with the traceback, if there is one
        if (safe := cleaned(uri, text)) != text:
            record.msg, record.args, record.exc_info, record.exc_text = safe, None, None, None
        return True

    with ExitStack() as filters:
        for handler in {*logging.getLogger("mlflow").handlers, *logging.getLogger().handlers}:
            handler.addFilter(clean)
            filters.callback(handler.removeFilter, clean)
        yield
