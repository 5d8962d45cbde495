"""The names of runs, and the views as MLflow's own search reads them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from commands import SMALL, client, stored_runs
from svrbench import sweep, tune

VIEW = "mlflow.sharedViewState.svrbench"


def views():
    tags = client().get_experiment("1").tags
    saved = (json.loads(text) for tag, text in tags.items() if tag.startswith(VIEW))
    return {each["name"]: json.loads(each["state"]) for each in saved if "name" in each}


def names():
    return {run.info.run_name for run in stored_runs()}


def found(view):
    return {run.info.run_id for run in client().search_runs(["1"], view["searchFilter"])}


def test_each_run_has_its_own_name_and_keeps_its_column():
    sweep(**SMALL, params={"C": [1, 10, 10.00001]})
    sweep(**SMALL, seed=3)
    sweep(**SMALL, tol=0.01)
    sweep(**SMALL | {"data": "sinc"})
    for trials in 2, 3:
        tune(**SMALL, trials=trials)
    before = names()
    assert len(before) == len(stored_runs())
    assert before >= {
        "l1-rbf-native on quadratic",
        "l1-rbf-native C=10 on quadratic",
        "l1-rbf-native on quadratic seed=3",
        "l1-rbf-native on quadratic tol=0.01",
        "l1-rbf-native on sinc",
        "l1-rbf-native tuned on quadratic",
        "l1-rbf-native tuned on quadratic trials=3",
    }
    sweep(**SMALL, force=True)
    assert names() == before
    differing = {"params.`C`", "params.`tol`", "tags.`svrbench.seed`", "tags.`svrbench.search`"}
    assert set(views()["All runs"]["selectedColumns"]) >= differing


def test_each_view_finds_just_the_runs_that_can_be_compared():
    days = pd.date_range("2020-01-01", periods=60)
    table = pd.DataFrame({"day": days, "x": [i % 7 for i in range(60)]})
    table.assign(y=table.x + table.index % 5, z=table.index % 11).to_csv("it's.csv", index=False)
    own = SMALL | {"data": "it's.csv", "target": "y", "time": "day"}
    sweeps = [
        sweep(**own),
        sweep(**own, gap=2),
        sweep(**own | {"target": "z"}),
        sweep(**own | {"models": "l2"}, score="mae"),
    ]
    charts = [view for name, view in views().items() if name.startswith("it's")]
    assert sorted(map(sorted, map(found, charts))) == sorted(sorted({*s.run_id}) for s in sweeps)


def test_a_view_goes_with_its_last_run_and_a_users_view_stays():
    sweep(**SMALL)
    client().set_experiment_tag("1", "mlflow.sharedViewState.mine", "{}")
    sweep(**SMALL, score="mae")
    assert set(views()) == {"All runs", "quadratic, MAE"}
    assert "mlflow.sharedViewState.mine" in client().get_experiment("1").tags


@pytest.mark.parametrize(("scale", "is_wide"), [(1, False), (1e-6, True), (1e12, True)])
def test_a_column_is_widened_if_its_numbers_need_all_their_digits(scale, is_wide):
    x = pd.Series(range(40)) / 10
    pd.DataFrame({"x": x, "y": scale * x**2}).to_csv(Path("t.csv"), index=False)
    sweep(**SMALL | {"data": "t.csv"}, target="y")
    assert ("metrics.`mse`" in views()["All runs"]["columnWidths"]) == is_wide
