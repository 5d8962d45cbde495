"""Each command once, as a new user would run them. The quick tier relies on this for its reach."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from commands import call, stored_runs

TABLE = "--data curve.csv --target y --model l1 --backend native --jobs 1"


def run(line):
    result = call(line)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_from_a_table_to_a_report_and_predictions():
    x = np.random.default_rng(0).uniform(-1, 1, 60)
    pd.DataFrame({"x": x, "y": x**2}).to_csv("curve.csv", index=False)

    run(f"sweep {TABLE} --kernel linear,rbf --folds 2 --out sweep.csv")
    r2 = pd.read_csv("sweep.csv").groupby("kernel").pooled_r2.mean()
    assert r2["linear"] < 0.2 < 0.9 < r2["rbf"]
    logged = {each.data.params["kernel"]: each.data.metrics["r2"] for each in stored_runs()}
    assert logged == pytest.approx(r2.to_dict())

    run("report")
    assert "l1-rbf" in Path("report.html").read_text("utf-8")

    run(f"tune {TABLE} --kernel rbf --trials 10 --inner-folds 2 --save best.svr")
    Path("new.csv").write_text("x\n-0.5\n0.1\n0.8\n")
    run("predict best.svr new.csv --out predicted.csv")
    predicted = pd.read_csv("predicted.csv").iloc[:, -1]
    np.testing.assert_allclose(predicted, [0.25, 0.01, 0.64], atol=0.1)


def test_a_new_plugin_passes_its_checks():
    run("plugins new mine")
    assert "mine" in run("plugins check --plugin mine/svrbench_mine.py")
