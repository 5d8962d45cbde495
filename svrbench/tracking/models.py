"""Log a saved model as an MLflow model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from svrbench.tracking.client import explained
from svrbench.tracking.runs import text_values
from svrbench.tracking.store import Store


def log_model(
    store: Store,
    path: Path,
    name: str,
    params: Mapping[str, Any],
    requirements: Sequence[str],
    run_id: str | None,
) -> str:
    """Log the model in the file at `path`, and return the URI that `mlflow.pyfunc` loads."""
    from mlflow import pyfunc
    from mlflow.entities import LoggedModelOutput

    client = store.client
    with explained(store.uri), TemporaryDirectory() as scratch:
        folder = str(Path(scratch, "model"))
        # Left to find the requirements itself, MLflow takes seconds.
        pyfunc.save_model(
            folder, "svrbench.saved", data_path=str(path), pip_requirements=list(requirements)
        )
        logged = client.create_logged_model(
            store.experiment_id, name, run_id, params=text_values(params)
        )
        client.log_model_artifacts(logged.model_id, folder)
        client.finalize_logged_model(logged.model_id, "READY")
        if run_id:
            client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    return f"models:/{logged.model_id}"
