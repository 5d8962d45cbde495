"""A tuple parameter, from where it is given to where it is shown."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import SMALL, call, stored_runs
from svrbench.registry import installed

KERNEL = """
from dataclasses import dataclass
from typing import Literal
import svrbench

@dataclass(frozen=True)
class Stretched(svrbench.FeatureKernel):
    name = "stretched"
    factors: Literal["equal"] | tuple[float, ...] = svrbench.param("equal", at_least=0)

    def features(self, x):
        return x if self.factors == "equal" else x * self.factors
"""
FLAGS = "--plugin stretched.py --data t.csv --target y --model l1 --kernel stretched"
FLAGS += " --backend native --jobs 1"
OPTIONS = SMALL | {"plugin": "stretched.py", "data": "t.csv", "target": "y", "kernels": "stretched"}
VALUES = ["equal", (1.0, 0.0), (0.0, 0.5)]


@pytest.fixture(autouse=True)
def files():
    Path("stretched.py").write_text(KERNEL)
    a, b, noise = np.random.default_rng(0).normal(size=(3, 50))
    pd.DataFrame({"a": a, "b": b, "y": a + noise / 3}).to_csv("t.csv", index=False)
    installed.cache_clear()
    yield
    installed.cache_clear()


def planned(*spec, **options):
    return svrbench.sweep(*spec, **OPTIONS, **options, dry_run=True).factors.tolist()


@pytest.mark.parametrize(
    "given", ["equal,(1,0), (0, .5)", ["equal", [1, 0], "(0,0.5)"], ("equal", (1, 0), (0, 0.5))]
)
def test_python_lists_tuples_and_words(given):
    assert planned(params={"factors": given}) == VALUES


@pytest.mark.parametrize("given", ['"equal,(1,0),(0,0.5)"', '["equal", [1, 0], [0, 0.5]]'])
def test_a_spec_lists_tuples_and_words(given):
    Path("spec.toml").write_text(f"[params]\nfactors = {given}")
    assert planned("spec.toml") == VALUES


@pytest.mark.parametrize(
    ("given", "message"),
    [("1,2", "Put each tuple in brackets"), ("(1,2),(3,-4)", "item 2 of factors of stretched")],
)
def test_a_bad_tuple_stops_the_command(given, message):
    result = call(f"sweep {FLAGS} --param factors={given}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_what_a_sweep_shows_can_be_typed_back():
    result = call(f"sweep {FLAGS} --param factors=equal,(1,0) --param factors=(0,0.5) --out r.csv")
    assert result.exit_code == 0, result.output
    table = pd.read_csv("r.csv")
    assert table.r2[1] > 0.5 > 0.1 > table.r2[2]
    assert planned(params={"factors": ",".join(table.factors)}) == VALUES
    logged = [run.data.params["factors"] for run in stored_runs()]
    assert set(planned(params={"factors": ",".join(logged)})) == set(VALUES)
    assert len(svrbench.report("report.md").table) == 3


def test_tune_chooses_among_tuples_and_saves_the_best():
    line = f"tune {FLAGS} --param factors=(0,1),(1,0) --param C=1 --param epsilon=0.1"
    for more in "--out r.parquet", "--save m.svr":  # the second is replayed from the journal
        result = call(f"{line} --inner-folds 2 {more}")
        assert result.exit_code == 0, result.output
    assert planned(params={"factors": pd.read_parquet("r.parquet").factors[0]}) == [(1, 0)]
    assert svrbench.load("m.svr").kernel.factors == (1, 0)
    assert len(svrbench.report("report.md").table) == 1
