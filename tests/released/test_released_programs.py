"""Spec files and programs that were written for f7a287f do what they did."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call

HERE = Path(__file__).parent
SPECS = HERE / "specs"


def examples(language):
    pattern = f"## (\\S+)\n\n```{language}\n(.*?)```"
    found = re.findall(pattern, (HERE / "examples.md").read_text("utf-8"), re.S)
    assert found
    return [pytest.param(code, id=name) for name, code in found]


def results_then_and_now(spec, run):
    released = pd.read_csv(spec.with_suffix(".results.csv"))
    run(spec, progress=False)[released.columns].to_csv("now.csv", index=False)
    return released, pd.read_csv("now.csv")


@pytest.mark.parametrize("spec", sorted(SPECS.glob("sweep-*.toml")), ids=lambda path: path.stem)
def test_a_sweeps_spec_gives_the_same_fits_and_errors(spec):
    released, now = results_then_and_now(spec, svrbench.sweep)
    pd.testing.assert_frame_equal(now.drop(columns="mse"), released.drop(columns="mse"))
    np.testing.assert_allclose(now.mse, released.mse, rtol=0.01)


def test_a_searchs_spec_gives_the_same_search():
    released, now = results_then_and_now(SPECS / "tune-workbook.toml", svrbench.tune)
    found = ["C", "gamma", "mse"]  # a better search may find other values
    pd.testing.assert_frame_equal(now.drop(columns=found), released.drop(columns=found))
    assert 0.1 <= now.C.item() <= 100
    assert now.gamma.item() in (0.1, 1)


def test_a_fits_spec_gives_the_same_model():
    svrbench.fit(SPECS / "fit.toml", progress=False)
    now, released = (svrbench.load(path) for path in ("from-spec.svr", SPECS / "fit.svr"))
    rows = SPECS / "houses.csv"
    np.testing.assert_allclose(now.predict(rows), released.predict(rows), rtol=1e-4)


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    if "table" in names:
        assert set(names["table"].status) == {"optimal"}


@pytest.mark.parametrize("text", examples("toml"))
def test_the_spec_example_gives_the_same_plan(text):
    Path("spec.toml").write_text(text)
    assert "16 combinations on 5 splits: 80 fits" in call("sweep spec.toml --dry-run").stdout
