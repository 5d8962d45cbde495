import os
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from commands import call


@pytest.mark.parametrize(
    "kind", ["kernel", "model", "reweighted-model", "cvxpy-model", "baseline", "backend", "dataset"]
)
def test_a_new_package_builds_registers_and_passes_its_tests(kind, tmp_path):
    assert call(f"plugins new My_{kind} --kind {kind}").exit_code == 0
    folder = tmp_path / f"My_{kind}"
    (wheel,) = WheelBuilder(str(folder)).build(directory=str(tmp_path), versions=["standard"])
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", str(folder / "tests")],
        env=os.environ | {"PYTHONPATH": wheel},
        capture_output=True,
        text=True,
    )
    assert (tests.returncode, "skipped" in tests.stdout) == (0, False), tests.stdout


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("rbf", "already"),
        ("plugins", "already"),
        ("3d", "Start with a letter"),
        ("full", "not empty"),
    ],
)
def test_an_unfit_folder_is_refused(folder, message):
    Path("full").mkdir()
    Path("full/README.md").write_text("mine")
    result = call(f"plugins new {folder}")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert Path("full/README.md").read_text("utf-8") == "mine"
