"""The verdict and the filters, from real sweeps to the findings and tables."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import oracle
import svrbench
from commands import SMALL, SMALL_FLAGS, call, client
from svrbench import InputError, report, sweep
from svrbench.tracking.latest import of_latest_command, record_latest

SINC = SMALL | {"data": "sinc", "kernels": "rbf,linear"}


def predictions_file(run_id):
    (path,) = Path("mlruns").rglob(f"{run_id}/artifacts/predictions.parquet")
    return path


def test_on_diabetes_the_far_worse_are_told_apart_alike_in_every_place():
    sweep(data="diabetes", repeats=5, backends="native", jobs=1)
    made = report("r.md")
    entries = made.table.groupby(["model", "kernel"]).agg({"r2": "mean", "level_with_best": "all"})
    behind = entries.r2.max() - entries.r2
    assert (behind >= 0.2).sum() >= 4
    assert not entries.level_with_best[behind >= 0.1].any()
    assert entries.level_with_best[behind < 0.01].all()
    assert f"{(~entries.level_with_best).sum()} of {len(entries)} entries are" in made.findings[1]
    assert re.search(r"cannot decide .* roughly \d+ times as many.* folds=5", made.findings[2])
    pattern = r"\| \d+ \| (\w+)-(\w+) \| \S+ \| (yes|no) \| (\S+)"
    rows = re.findall(pattern, Path("r.md").read_text("utf-8"))
    assert len(rows) == len(entries)
    for model, kernel, mark, least in rows:
        assert entries.level_with_best[model, kernel] == (mark == "yes") == (least == "0")


def test_the_sparsest_is_offered_only_if_it_is_shown_to_lose_little():
    params = {"epsilon": [0.01, 0.1, 1.5], "gamma": 5, "n_samples": 1500}
    table = sweep(**SMALL | {"data": "sinc"}, params=params, folds=3)
    assert table.groupby("epsilon").n_support.mean().idxmin() == 1.5
    assert re.search(r"sparsest entry shown to be within .* is l1-rbf epsilon=0.1,", repr(report()))

    params |= {"epsilon": [0.1, 0.5], "n_samples": 60}
    sweep(**SMALL | {"data": "sinc"}, params=params, experiment="small")
    assert "no sparser entry is offered" in repr(report())


@pytest.mark.parametrize(
    ("options", "units"),
    [
        ({"group": "g", "folds": 3}, "6 groups of test rows"),
        ({"features": ["x"], "folds": 3}, "60 distinct test rows"),
        ({"features": ["x"], "time": "t", "folds": 3}, "stretches of time"),
        ({"features": ["x"], "cv": TimeSeriesSplit(3)}, "stretches of time"),
    ],
)
def test_groups_copies_and_stretches_of_time_are_the_units(options, units):
    x, y = oracle.wave(60)
    frame = pd.concat([pd.DataFrame({"x": x[:, 0], "y": y, "g": np.arange(60) % 6})] * 2)
    frame = frame.assign(t=np.arange(120)).reset_index(drop=True)
    sweep(**SMALL | {"data": frame, "models": "l1,ls"}, target="y", **options)
    assert units in report().html


def test_an_undecided_entry_is_neither_level_nor_worse_in_any_place():
    x, group = np.linspace(-1, 1, 90), np.arange(90) // 30
    frame = pd.DataFrame({"x": x, "g": group, "y": np.sin(40 * x) / 9 + x + (group == 2) * x / 2})
    frame.to_csv("a --model b.csv", index=False)
    options = {"data": "a --model b.csv", "kernels": "linear,rbf", "params": {"gamma": 300}}
    sweep(**SMALL | options, target="y", group="g", folds=3)
    made = report("r.md")
    assert made.findings[1].startswith("On 'a --model b', no entry is shown to be worse")
    assert "but 3 groups of test rows are too few to prove it: l1-rbf" in made.findings[1]
    assert re.search(r"l1-rbf \| \S+ \| undecided \| 0 to", Path("r.md").read_text("utf-8"))
    assert set(made.table.kernel[made.table.level_with_best.isna()]) == {"rbf"}


def test_runs_without_predictions_appear_with_no_verdict():
    table = sweep(**SINC | {"models": "l1,ls"}).set_index(["model", "kernel"])
    predictions_file(table.run_id["ls", "linear"]).unlink()
    older = predictions_file(table.run_id["l1", "linear"])  # as format 2 stored it
    pd.read_parquet(older).drop(columns="unit").to_parquet(older)
    made = report()
    marks = made.table.set_index(["model", "kernel"]).level_with_best
    assert list(marks.index[marks.isna()]) == [("ls", "linear")]
    assert not marks["l1", "linear"]
    assert "among the 3 entries that hold their predictions" in made.findings[1]
    assert "not tested" in made.html

    for path in Path("mlruns").rglob("predictions.parquet"):
        path.write_bytes(b"torn")
    with pytest.warns(UserWarning, match="is damaged"):
        made = report()
    assert made.table.level_with_best.isna().all()
    assert f"{table.r2.max():.4f}" in made.findings[0]
    assert "no verdict is possible" in made.findings[1]


def test_a_score_of_ones_own_is_tested_once_its_function_is_known():
    def upper_quartile(actual, predicted):
        return np.quantile(np.abs(actual - predicted), 0.75)

    sweep(**SINC, score=upper_quartile, folds=2)
    assert "Pass its function" in report().findings[1]
    assert "l1-rbf is shown to be the best" in report(score=upper_quartile).findings[1]


@pytest.mark.parametrize("model", ["quantile", "expectile"])
def test_a_models_own_score_is_tested(model):
    sweep(**SINC | {"models": model}, params={model: 0.8}, folds=2)
    assert f"{model}-rbf is shown to be the best" in report().findings[1]


def test_data_sets_by_methods_have_intervals_and_the_best_in_bold():
    params = {"random_state": range(6), "gamma": [0.1, 10], "n_samples": 100}
    table = sweep(**SINC | {"models": "ls"}, params=params)
    made = report("r.md")
    made.write("r.tex")
    # The mean ranks are 1, 2 and 3, and the critical difference is 2.343 √(12 / 36) = 1.35.
    assert "shows 1 of the others to rank worse" in made.findings[1]
    assert "a difference of 1.35" in made.html
    best = sorted(f"{value:.3f}" for value in table.groupby("random_state").r2.max())
    for name, bold in ("r.md", r"\*\*†(\S+) ± 0\.\d+\*\*"), ("r.tex", r"\\textbf\{\S+?(0\.\d+) "):
        assert sorted(re.findall(bold, Path(name).read_text("utf-8"))) == best


def test_filters_keep_a_pilot_out():
    sweep(**SMALL | {"models": "l1,glmm", "data": ["quadratic", "sinc"]})
    sweep(**SMALL | {"models": "l1,l2", "kernels": "rbf,linear"})  # it reuses l1-rbf

    def kept(flags):
        assert call(f"report --out r.csv {flags}").exit_code == 0
        table = pd.read_csv("r.csv")
        return sorted(table.dataset + " " + table.model + "-" + table.kernel)

    latest = [f"quadratic {m}-{k}" for m in ("l1", "l2") for k in ("linear", "rbf")]
    assert kept("--latest") == latest
    assert kept("--model GLMM,l2 --kernel rbf --data sinc") == ["sinc glmm-rbf"]
    made = svrbench.report(models=["l2"], latest=True)
    assert (len(made.table), "Only the latest command; models l2" in made.html) == (2, True)
    assert "Did you mean 'glmm'" in call("report --model glm").stderr
    with pytest.raises(InputError, match="No run matches all"):
        report(models="l2", data="sinc")
    call(f"sweep {SMALL_FLAGS}")
    assert kept("--latest") == ["quadratic l1-rbf"]


def test_the_latest_command_may_have_thousands_of_runs():
    sweep(**SMALL)
    ids = [np.random.default_rng(seed).bytes(16).hex() for seed in range(1000)]
    for count in 900, 3:
        record_latest(client(), "1", ids[:count])
        assert of_latest_command(client().get_experiment("1").tags, ids) == set(ids[:count])


def test_entries_that_differ_only_by_rounding_make_the_same_predictions():
    params = {"degree": 1, "coef0": [0, 1]}  # the intercept absorbs coef0
    sweep(
        data="friedman1:60", models="l1", kernels="poly", backends="native", params=params, jobs=1
    )
    assert "make the same predictions" in report().findings[2]


def test_few_groups_call_for_more_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "site": np.arange(60) % 2})
    frame["y"] = frame.x + rng.normal(size=60)
    options = {"models": "l1", "kernels": "rbf,linear", "backends": "native", "jobs": 1}
    sweep(data=frame, target="y", group="site", folds=2, **options)
    assert "times as many groups" in report().findings[2]
