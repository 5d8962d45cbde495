"""Log a saved model as an MLflow model, which can be served where svrbench is not installed."""

import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from svrbench.data.sniff import PREDICTION
from svrbench.saved.model import SavedModel
from svrbench.secrets import shown_address
from svrbench.shell import IS_WINDOWS, with_environment
from svrbench.tracking.client import explained
from svrbench.tracking.location import full_uri, shell_word
from svrbench.tracking.runs import text_values
from svrbench.tracking.store import Store
from svrbench.tracking.wheels import packages_for

_SERVING_PORT = 5001  # MLflow's default is 5000, which is where `svrbench ui` runs


@dataclass(frozen=True)
class LoggedModel:
    """Where a model was logged. Its `uri` has a meaning only in the store at `tracking_uri`."""

    uri: str
    tracking_uri: str = field(repr=False)

    @property
    def shown_store(self) -> str:
        """The store's address, with `***` in place of any credentials."""
        return shown_address(self.tracking_uri)

    def serve_command(self) -> str:
        """Return a shell command that serves the model from a new environment, in any folder.

        MLflow looks on the PATH for uv, which builds that environment, and uv looks there for the
        Python that this one was made from. The command adds both, so nothing need be activated.
        """
        serve = f"mlflow models serve -m {self.uri} --env-manager uv --port {_SERVING_PORT}"
        return with_environment(
            serve.split(),
            {"MLFLOW_TRACKING_URI": shell_word(self.tracking_uri)},
            path_before=sysconfig.get_path("scripts"),
            path_after=str(Path(sys.base_prefix, "" if IS_WINDOWS else "bin")),
        )


def log_model(
    store: Store, model: SavedModel, path: Path, name: str, run_id: str | None
) -> LoggedModel:
    """Log `model`, which is saved at `path`, as an output of the run if there is one."""
    from mlflow.entities import LoggedModelOutput

    with explained(store.uri), TemporaryDirectory() as scratch:
        client = store.client
        folder = _write_model(model, path, Path(scratch))
        params = text_values(_params(model))
        logged = client.create_logged_model(store.experiment_id, name, run_id, params=params)
        client.log_model_artifacts(logged.model_id, str(folder))
        client.finalize_logged_model(logged.model_id, "READY")
        if run_id:
            client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    return LoggedModel(f"models:/{logged.model_id}", full_uri(store.uri))


def _params(model: SavedModel) -> dict[str, Any]:
    """Return how it was fitted. With several targets, each name starts with its target's number."""
    models, params = model.models, dict[str, Any]()
    if len(models) == 1:
        return dict(models[0].about["params"])
    for number, own in enumerate(models, start=1):
        params |= {f"{number}.{name}": value for name, value in own.about["params"].items()}
    return params


def _write_model(model: SavedModel, path: Path, scratch: Path) -> Path:
    """Write MLflow's folder for the model under `scratch`, with its code in `wheels/`."""
    from mlflow import pyfunc
    from mlflow.models import Model

    folder, wheels = scratch / "model", scratch / "wheels"  # MLflow needs `folder` to be empty
    packages = packages_for(*(type(own.plugin) for own in model.models))
    requirements = [
        *(package.write(wheels).relative_to(scratch).as_posix() for package in packages),
        *sorted({pin for package in packages for pin in package.requirements}),
    ]
    pyfunc.save_model(
        str(folder),
        "svrbench.tracking.served",
        data_path=str(path),
        # As `signature=`, it would warn of having no example, which would be a row of users' data.
        mlflow_model=Model(signature=_signature(model)),
        pip_requirements=requirements,
    )
    shutil.move(wheels, folder)
    return folder


def _signature(model: SavedModel) -> Any:
    """Return the MLflow signature, which names the columns that a request must have.

    The columns may be of any type, so that the model reads their cells as `predict` does. Given a
    type, MLflow would refuse whole numbers for a `double` and "12 kg" for any number, and would
    read "03/04/2024" month first. A table with no header has no names to require: its columns
    are placed by their count, which the model checks itself.
    """
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema, TensorSpec

    has_names = not all(name.isdecimal() for name in model.features)
    columns = [ColSpec(AnyType(), name) for name in model.features]
    series = model.models[0].preprocessor.series
    if series and series.index_name and series.index_name not in model.features:
        # A request has no index, so it gives those dates as a column.
        columns.append(ColSpec(AnyType(), series.index_name, required=False))
    inputs = Schema(columns) if has_names else None
    several = [ColSpec("double", f"{PREDICTION}_{own.target}") for own in model.models]
    outputs = several if len(several) > 1 else [TensorSpec(np.dtype(float), (-1,))]
    interval = ParamSpec("interval", "double", default=0.0)
    return ModelSignature(inputs, Schema(outputs), ParamSchema([interval]))
