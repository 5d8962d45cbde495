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
BUGGY = """import svrbench
class Buggy(svrbench.Model):
    name = "buggy"
    def penalty_for(self, data):
        return svrbench.Penalty(box=data.misspelt)
"""


def test_a_files_plugins_are_found_under_any_spelling_of_its_path(tmp_path):
    (tmp_path / "a+b.py").write_text(BUGGY)
    registry = Registry([])
    (plugin,) = registry.called("a+b.py")
    assert plugin.name == "buggy"
    assert registry.called(str(tmp_path / "a+b.py")) == [plugin]


def test_a_param_outside_a_dataclass_is_refused_on_loading(tmp_path):
    (path := tmp_path / "bare.py").write_text(BUGGY + "    C: float = svrbench.param(1.0)")
    with pytest.raises(InputError, match=r"`C` has no value.*Buggy.*@dataclass"):
        Registry([]).add_file(path)


@pytest.mark.parametrize("command", ["sweep", "fit --save out.svr"])
def test_a_bug_in_a_plugin_is_reported_with_its_line(tmp_path, command):
    (tmp_path / "buggy.py").write_text(BUGGY)
    flags = "--plugin buggy.py --data quadratic --model buggy --kernel rbf --backend native"
    printed = "".join(start(f"{command} {flags}").communicate())
    assert "'misspelt' (buggy.py, line 5)" in " ".join(printed.split())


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
        ("import no_such_module", "No module named 'no_such_module' (broken.py, line 1)"),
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
