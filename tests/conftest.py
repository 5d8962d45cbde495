import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """No test can reach a developer's own store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("COLUMNS", "80")


_DATA = os.environ.get("SVRBENCH_DATA") and Path(os.environ["SVRBENCH_DATA"]).resolve()


@pytest.fixture
def public_file():
    def find(name):
        if not _DATA or not (_DATA / name).exists():
            pytest.skip(f"needs {name} in the folder that SVRBENCH_DATA names")
        return _DATA / name

    return find
