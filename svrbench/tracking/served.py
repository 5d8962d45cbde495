"""What MLflow loads for a logged model. Logged models name this module, so it must stay."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from svrbench.errors import InputError
from svrbench.saved.archive import read
from svrbench.saved.model import SavedModel


class RequestError(MlflowException, InputError):  # type: ignore[misc]
    """Rows that cannot be predicted. MLflow's server passes on the text of its own errors only."""


@dataclass(frozen=True)
class ServedModel:
    """A saved model behind MLflow's `python_function` interface."""

    model: SavedModel

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """Return a number for each row of `model_input`, or a table if there are several for each.

        That is so with several targets, and with an `interval` other than 0 among the `params`.
        The rows at the start of a forecast's history have none. A server answers null for those,
        since JSON has no NaN.
        """
        try:
            columns = self.model.apply(model_input, (params or {}).get("interval") or None, {})
        except InputError as error:
            raise RequestError(str(error), BAD_REQUEST) from error
        table = pd.DataFrame(columns)
        is_whole = table.notna().all(axis=None)
        if len(columns) > 1:
            return table if is_whole else table.astype(object).where(table.notna(), None)
        (predicted,) = columns.values()
        return predicted if is_whole else np.ma.masked_invalid(predicted)


def _load_pyfunc(path: str) -> ServedModel:
    return ServedModel(read(path))
