"""A lack of memory is not blamed on the store."""

from pathlib import Path

import pytest

import svrbench
from svrbench.errors import TrackingError


def test_a_lack_of_memory_in_mlflow_is_named(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    Path("store").mkdir()
    monkeypatch.setattr("mlflow.MlflowClient", exhausted)
    with pytest.raises(TrackingError, match="not enough memory"):
        svrbench.report(tracking_uri="store")
