"""No leak, split or sample makes a model look better or worse than it is."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call

ONE = "--model l1 --kernel linear --backend native --jobs 1"
LINE = {"models": "l1", "kernels": "linear", "backends": "native", "jobs": 1, "progress": False}


def hires(rows=80):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.integers(0, 500, (rows, 3)), columns=["heat", "casual", "regular, paid"]
    )
    return frame.assign(total=frame.casual + frame["regular, paid"])


@pytest.mark.parametrize("command", ["sweep", "tune", "fit --save m.svr"])
def test_features_that_add_up_to_the_target_stop_the_command(command):
    hires().assign(logged=lambda frame: np.log(frame.total)).to_csv("t.csv", index=False)
    line = f"{command} --data t.csv --target total --model l1 --kernel linear"
    line += " --dry-run" * ("fit" not in command)
    stopped = call(line)
    assert stopped.exit_code == 2
    advice = shlex.split(re.search("--drop .*", stopped.stderr)[0])
    assert "1 feature column," in call(line, *advice).stdout
    insisted = call(line, "--features", "heat,logged")
    assert (insisted.exit_code, "follows exactly" in insisted.stdout) == (0, True)


def test_an_exact_relation_with_every_feature_is_the_task_itself():
    with pytest.warns(UserWarning, match="follows exactly"):
        svrbench.sweep(data=hires().drop(columns="heat"), target="total", dry_run=True)


def test_rows_that_are_equal_by_chance_are_split_like_any_other():
    rng = np.random.default_rng(0)
    x = rng.integers(1, 6, 5000)
    y = np.clip(x + rng.normal(0, 0.8, 5000), 1, 5).round()
    pd.DataFrame({"x": x, "y": y}).to_csv("t.csv", index=False)
    said = call(f"sweep --data t.csv --target y --repeats 4 --out r.csv {ONE}").stdout
    table = pd.read_csv("r.csv")
    assert table.n_test.between(990, 1010).all()
    np.testing.assert_allclose(table.r2, np.corrcoef(x, y)[0, 1] ** 2, atol=0.06)
    assert "split like any other" in " ".join(said.split())


def test_copies_stay_together_and_that_is_said():
    x = np.random.default_rng(0).normal(size=(150, 3)).round(2)
    pd.DataFrame(np.vstack([x, x]), columns=[*"aby"]).to_csv("t.csv", index=False)
    narrow = "--model l2 --kernel rbf --backend native --param gamma=1000 --param C=1000"
    said = call(f"sweep --data t.csv --target y --jobs 1 --out r.csv {narrow}").stdout
    assert pd.read_csv("r.csv").r2[0] < 0.1  # y is noise, and only a copy could give it away
    assert "150 repeated rows, kept on the same side" in " ".join(said.split())


def test_a_search_on_a_sample_saves_a_model_of_all_rows():
    data = hires(200).drop(columns="casual")
    svrbench.tune(data=data, target="total", max_rows=40, trials=1, save="m.svr", **LINE)
    direct = svrbench.fit(data=data, target="total", kernel="linear", progress=False)
    assert svrbench.load("m.svr").about["n_train"] == 200
    np.testing.assert_allclose(svrbench.load("m.svr").predict(data), direct.predict(data))


def test_the_rows_of_a_test_file_are_not_counted_as_the_tables_own():
    data = hires(30).drop(columns="casual")
    data[:24].to_csv("t.csv", index=False)
    data[24:].to_csv("later.csv", index=False)
    said = call(f"sweep --data t.csv --test-data later.csv --target total --dry-run {ONE}").stdout
    assert "t: 24 rows" in said
