"""Plugins that belong to no package."""

import importlib
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from commands import start
from sample_plugins import Cauchy
from svrbench import InputError, sweep
from svrbench.execution.code import CodeHasher

KERNEL = """
from dataclasses import dataclass
import numpy as np
import svrbench
from shapes import bell

HEIGHT = {height}

@dataclass(frozen=True)
class Mine(svrbench.ProfileKernel):
    name = "mine"
    width: float = svrbench.param(1.0, above=0, search=(0.5, 5))

    def profile(self, value):
        return HEIGHT * bell(value / self.width) if self.name in {{"mine", "yours"}} else None
"""
SCRIPT = """
options = dict(data="sinc", models="l1", kernels=[Mine], backends="native", jobs=1)
print(svrbench.sweep(**options).solve_time[0], svrbench.tune(**options, trials=2).search_time[0])
"""
ANNOTATED = """
from dataclasses import dataclass
import svrbench

class Base(svrbench.ProfileKernel):
    name = "typed"

@dataclass(frozen=True)
class Typed(Base):
    width: {kind} = 1
"""
BELL = "import numpy as np\ndef bell(x):\n    return np.exp(-x)\n"


def test_a_class_in_a_script_resumes_until_anything_that_it_uses_changes():
    def times(name, height, above=""):
        Path(name).write_text(above + KERNEL.format(height=height) + SCRIPT)
        return subprocess.check_output([sys.executable, "-B", name]).split()

    Path("shapes.py").write_text(BELL)
    first = times("script.py", 1)
    assert times("renamed.py", 1, above="unrelated = 5\n") == first
    assert not set(times("script.py", 2)) & set(first)
    Path("shapes.py").write_text(BELL.replace("-x", "-2 * x"))
    assert not set(times("script.py", 1)) & set(first)


def test_a_file_serves_every_command_and_resumes():
    def run(line):
        process = start(f"{line} --plugin mine.py")
        out, err = process.communicate()
        assert process.returncode == 0, err
        return " ".join(out.split())

    Path("mine.py").write_text(KERNEL.format(height=1).replace("from shapes import bell", BELL))
    line = "tune --data sinc --model l1 --kernel mine --trials 2 --jobs 1"
    assert "1 optimal" in run(line)
    assert "11 fits came from the journal" in run(f"{line} --save m.svr")
    Path("new.csv").write_text("0\n0.01\n")
    run("predict m.svr new.csv --header 1 --out out.csv")
    assert pd.read_csv("out.csv").prediction[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("source", "fault"),
    [(None, "No such file"), ("x = (", "SyntaxError"), ("x = 1", "no class with a `name`")],
)
def test_a_bad_file_is_explained(source, fault):
    if source:
        Path("mine.py").write_text(source)
    process = start("sweep --plugin mine.py")
    _, err = process.communicate()
    assert (process.returncode, fault in err, "Traceback" in err) == (2, True, False)


@pytest.mark.parametrize("in_a_module", [False, True])
def test_a_module_that_is_imported_inside_a_method_counts_as_code(in_a_module, monkeypatch):
    source = "import svrbench\nclass Late(svrbench.Kernel):\n def __call__(s):\n  import os, late"
    monkeypatch.syspath_prepend(Path.cwd())
    Path("early.py").write_text(source)
    names = {"__name__": "__main__"}
    exec("from early import Late" if in_a_module else source, names)
    digests = []
    for value in 1, 1, 2:
        Path("late.py").write_text(f"WIDTH = {value}")
        importlib.invalidate_caches()
        digests.append(CodeHasher().digest(names["Late"]))
    assert digests[0] == digests[1] != digests[2]


def test_a_parameters_type_counts_as_code_and_reading_annotations_changes_nothing():
    def define(kind):
        names = {"__name__": "__main__"}
        exec(ANNOTATED.format(kind=kind), names)
        return names["Typed"]

    plugin = define("float")
    before = CodeHasher().digest(plugin)
    assert [base.__annotations__ for base in plugin.__mro__[:2]] == [{"width": float}, {}]
    assert CodeHasher().digest(plugin) == before == CodeHasher().digest(define("float"))
    assert CodeHasher().digest(define("int")) != before


def test_two_classes_of_one_name_are_refused():
    with pytest.raises(InputError, match="Two kernels are called 'cauchy'"):
        sweep(kernels=[Cauchy, type("Other", (Cauchy,), {})], dry_run=True)
