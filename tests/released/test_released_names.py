"""Plugins that were written for f7a287f keep their names, though built-in ones now share them."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process.kernels import Matern

import svrbench
from commands import call
from svrbench.registry import installed

MATERNS = Path(__file__).parent / "materns"
TABLE = pd.read_csv(MATERNS / "predictions.csv")
ROWS = TABLE[["a", "b", "c", "y"]]
NAMESAKES = """
from dataclasses import dataclass
import svrbench

@dataclass(frozen=True)
class Kernel(svrbench.ProfileKernel):
    name = "matern"
    gamma: float = 1.0
    sigma: float | None = None
    nu: float = 1.5

    def profile(self, value):
        return 1 / (1 + self.gamma * value**2)

@dataclass(frozen=True)
class Model(svrbench.Model):
    name = "Ridge"
    strength: float = 2.0

    def penalty(self):
        return svrbench.Penalty(ridge=self.strength)
"""


@pytest.fixture(autouse=True)
def own_registry(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("namesakes.py").write_text(NAMESAKES)
    shutil.copy(MATERNS / "file.txt", "from_file.py")
    shutil.copy(MATERNS / "package.txt", "from_package.py")
    installed.cache_clear()
    yield
    installed.cache_clear()
    for module in "namesakes", "from_file", "from_package":
        sys.modules.pop(module, None)


def install(package, module):
    (info := Path(f"{package.replace('-', '_')}-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[svrbench]\nplugins = {module}\n")
    installed.cache_clear()


def assert_predicts_as_released(origin, **options):
    model = svrbench.load(MATERNS / f"{origin}.svr", **options)
    np.testing.assert_allclose(model.predict(ROWS), TABLE[origin], rtol=1e-9)


@pytest.mark.parametrize(
    ("origin", "advice"),
    [("package", "Install the package svrbench-extras"), ("file", "Give its file to")],
)
def test_a_model_without_its_kernel_says_what_it_needs(origin, advice):
    with pytest.raises(svrbench.InputError, match=f"of svrbench is another kernel. {advice}"):
        svrbench.load(MATERNS / f"{origin}.svr")


@pytest.mark.parametrize("origin", ["package", "file"])
@pytest.mark.parametrize("way", ["package", "file", "class"])
def test_a_model_with_its_kernel_predicts_the_same(origin, way):
    if way == "package":
        install("svrbench_Extras", f"from_{origin}")
        assert_predicts_as_released(origin)
    elif way == "file":
        assert_predicts_as_released(origin, plugin=f"from_{origin}.py")
    else:
        assert_predicts_as_released(origin, plugins=[__import__(f"from_{origin}").Matern])


def test_another_packages_kernel_of_that_name_is_not_taken():
    install("other", "from_package")
    with pytest.raises(svrbench.InputError, match="'matern' of other is another kernel"):
        svrbench.load(MATERNS / "package.svr")


def test_models_with_equal_names_and_parameters_each_find_their_own_kernel():
    def saved(kernel, path):
        model = svrbench.fit(data=ROWS, target="y", kernel=kernel, progress=False)
        model.save(path)
        return model.predict(ROWS)

    theirs = __import__("namesakes").Kernel
    expected = {"theirs.svr": saved(theirs, "theirs.svr")}
    with pytest.raises(svrbench.InputError, match="is another kernel"):
        svrbench.load("theirs.svr")
    install("other", "namesakes")
    expected["ours.svr"] = saved("svrbench/matern", "ours.svr")
    assert not np.allclose(*expected.values(), rtol=1e-3)
    for path, predictions in expected.items():
        np.testing.assert_allclose(svrbench.load(path, [theirs]).predict(ROWS), predictions)


@pytest.mark.parametrize("way", ["package", "file"])
def test_a_name_means_the_users_plugin_and_a_note_says_so_once(way):
    if way == "package":
        install("other", "namesakes")
    file = "--plugin namesakes.py" * (way == "file")
    line = f"sweep {file} --model ridge --kernel matern --backend native --param strength=1,3"
    result = call(f"{line} --dry-run")
    assert (result.exit_code, result.stdout.count("Ridge")) == (0, 2)
    assert result.stderr.count("write svrbench/ridge") == 1
    assert result.stderr.count("write svrbench/matern") == 1
    listed = {p["name"]: p["package"] for p in json.loads(call("plugins list --json").stdout)}
    assert listed["svrbench/matern"] == "svrbench" != listed["matern"]


def test_a_class_is_used_with_a_note(capsys):
    theirs = __import__("from_file").Matern
    planned = svrbench.sweep(models="l1", kernels=[theirs], backends="native", dry_run=True)
    assert list(planned.width) == [1.0]
    assert "'matern' is the one that you passed" in capsys.readouterr().err


def test_the_core_can_still_have_the_built_in_plugin(capsys):
    install("other", "namesakes")
    x = ROWS.to_numpy()
    built_in = installed().built_in("kernel", "matern")
    np.testing.assert_allclose(built_in(gamma=0.1)(x, x), Matern(10)(x))
    assert installed().package_of(built_in) == "svrbench"
    assert capsys.readouterr().err == ""
    planned = svrbench.sweep(models="l1", kernels="all", backends="native", dry_run=True)
    assert list(planned.gamma[planned.kernel == "matern"]) == [1.0]
