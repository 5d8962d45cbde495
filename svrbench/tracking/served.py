"""What MLflow loads for a logged model. Logged models name this module, so it must stay."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from svrbench.arrays import Array
from svrbench.errors import InputError
from svrbench.saved.archive import read
from svrbench.saved.model import KernelModel


class RequestError(MlflowException, InputError):  # type: ignore[misc]
    """Rows that cannot be predicted. MLflow's server passes on the text of its own errors only."""


@dataclass(frozen=True)
class ServedModel:
    """A saved model behind MLflow's `python_function` interface."""

    model: KernelModel

    def predict(self, model_input: Any) -> Array:
        """Return one number for each row of `model_input`.

        The rows at the start of a forecast's history have none. They are masked, so that a server
        answers null, since JSON has no NaN.
        """
        try:
            predicted = self.model.predict(model_input)
        except InputError as error:
            raise RequestError(str(error), BAD_REQUEST) from error
        return np.ma.masked_invalid(predicted) if np.isnan(predicted).any() else predicted


def _load_pyfunc(path: str) -> ServedModel:
    return ServedModel(read(path))
