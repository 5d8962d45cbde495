"""A fitted model with its preprocessing, and the file that holds it."""

from typing import Any


def _load_pyfunc(path: str) -> Any:
    """Load a model that the first release logged to MLflow, which names this module."""
    from svrbench.saved.archive import read
    from svrbench.saved.regressor import FittedModel

    return FittedModel(read(path))
