import json
import os
from importlib.metadata import EntryPoint, entry_points

import pytest

import sample_plugins
from commands import start
from svrbench import InputError
from svrbench.registry import Registry

KERNEL = """
import svrbench
class Mine(svrbench.Kernel):
    name = {name!r}
    def {method}(self, a, b):
        return a @ b.T
@svrbench.hookimpl
def {hook}():
    return [Mine]
"""
GOOD = {"name": "mine", "method": "__call__", "hook": "svrbench_kernels"}


def test_a_strangers_module_adds_to_the_built_in_plugins():
    point = EntryPoint("sample", "sample_plugins", "svrbench")
    registry = Registry([point, *entry_points(group="svrbench")])
    assert registry.faults == []
    assert registry.find("kernel", "CAUCHY") is sample_plugins.Cauchy
    assert registry.find("kernel", "polynomial").name == "poly"
    with pytest.raises(InputError, match="Did you mean 'huber'"):
        registry.find("model", "hubert")


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("raise SystemExit(3)", "SystemExit"),
        (KERNEL.format(**GOOD | {"hook": "svrbench_kernel"}), "unknown hook 'svrbench_kernel'"),
        (KERNEL.format(**GOOD | {"hook": "svrbench_models"}), "not a subclass of svrbench.Model"),
        (KERNEL.format(**GOOD | {"name": "Gaussian"}), "'gaussian' is taken by svrbench"),
        (KERNEL.format(**GOOD | {"name": "a,b"}), "needs a `name`"),
        (KERNEL.format(**GOOD | {"method": "call"}), "__call__"),
    ],
)
def test_a_broken_package_is_named_and_stops_nothing(tmp_path, source, fault):
    (tmp_path / "broken.py").write_text(source)
    info = tmp_path / "a_broken_one-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: a-broken-one\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[svrbench]\nbroken = broken\n")

    process = start("plugins list --json", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    out, err = process.communicate()

    assert process.returncode == 0
    assert "a-broken-one" in err
    assert fault in " ".join(err.split())
    rbf = next(item for item in json.loads(out) if item["name"] == "rbf")
    assert (rbf["kind"], rbf["package"], rbf["available"]) == ("kernel", "svrbench", True)
