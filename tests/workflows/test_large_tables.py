"""Cells in sweeps and saved models, and what `tune` does to save time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

import svrbench
from commands import call, journal_records, run_table


def frame_of(rows):
    x, y = make_friedman1(rows, 5, noise=1, random_state=0)
    return pd.DataFrame(x).add_prefix("x").assign(y=y + 5)


@pytest.mark.parametrize("model", ["l2", "sklearn"])
def test_cells_fitted_by_several_workers_are_the_saved_model(model):
    train, test = frame_of(2_300)[:2_000], frame_of(2_300)[2_000:]
    params = {"cell_size": 100, "widths": "learned"}
    options = {"data": train, "target": "y", "params": params, "target_transform": "log"}
    options |= {"tol": 1e-9, "progress": False}
    plugins = {"models": model, "kernels": "rbf", "backends": "native"}
    table = svrbench.sweep(**options, **plugins, jobs=2, test_data=test, predictions="p.csv")
    svrbench.fit(**options, model=model, save="m.svr")
    saved = svrbench.load("m.svr")
    np.testing.assert_allclose(pd.read_csv("p.csv").prediction, saved.predict(test), rtol=2e-3)
    assert (table.cell_size.item(), table.n_train.item()) == (100, 2_000)
    assert table.n_support.item() == pytest.approx(len(saved.rows), rel=0.01)
    assert table.status.item() == saved.about["status"]
    assert len(journal_records()) == 1


def test_a_cell_that_falls_short_gives_the_fit_its_status():
    params = {"cell_size": 100, "max_iter": 3, "C": 100}
    plugins = {"models": "l1", "kernels": "rbf", "backends": "native"}
    table = svrbench.sweep(data=frame_of(1_500), target="y", params=params, **plugins)
    assert table.status.item() == "inaccurate"
    assert table.gap.item() > 1e-6


def test_tune_takes_cells_only_on_a_large_table_and_says_so():
    frame_of(26_000).to_csv("t.csv", index=False)
    line = "tune --data t.csv --target y --dry-run"
    assert "cells of 4,000 rows" in " ".join(call(line).output.split())
    for flags in "--param cell_size=none", "--model l1":
        assert "cells" not in call(f"{line} {flags}").output
    plan = svrbench.tune(data="t.csv", target="y", dry_run=True, progress=False)
    assert set(plan.kernel[plan.cell_size.isna()]) == {"linear", "none"}


def test_only_the_winner_and_the_baselines_get_all_rows_of_a_large_table():
    options = {"target": "y", "trials": 1, "repeats": 2, "params": {"widths": "equal"}}
    table = svrbench.tune(data=frame_of(3_500), **options, save="m.svr")
    svrs = table[table.kernel != "none"]
    best = svrs.run_id == svrs.groupby("run_id").inner_score.mean().idxmax()
    assert {*svrs.n_train[best], *table.n_train[table.kernel == "none"]} == {2_800}
    dropped = table[table.n_train == 1_500]
    assert len(dropped) >= 8
    assert dropped.message.str.contains("fitted to 1,500 of the training rows").all()
    assert svrbench.load("m.svr").about["n_train"] == 3_500


def test_a_spent_budget_leaves_one_trial_each_and_a_later_run_goes_on():
    options = {
        "data": frame_of(100),
        "target": "y",
        "models": "l1,l2",
        "kernels": "rbf",
        "trials": 5,
    }
    table = svrbench.tune(**options, time_budget=1e-9, save="m.svr")
    assert [len(run_table(run_id, "trials.csv")) for run_id in table.run_id] == [1, 1]
    assert table.message.str.contains("time budget").all()
    assert svrbench.load("m.svr").about["n_train"] == 100

    table = svrbench.tune(**options, time_budget=3_600)
    assert [len(run_table(run_id, "trials.csv")) for run_id in table.run_id] == [5, 5]
    assert len(journal_records()) <= 2 * (5 * 5 + 2)


def test_a_spent_budget_leaves_the_baselines_only_their_final_fit():
    table = svrbench.tune(data=frame_of(100), target="y", inner_folds=2, time_budget=1e-9)
    svrs, baselines = table[table.kernel != "none"], table[table.kernel == "none"]
    assert list(baselines.inner_score.isna() & baselines.r2.notna()) == [True, True]
    assert len(journal_records()) <= 3 * len(svrs) + len(baselines)
    best, params = svrs.loc[svrs.inner_score.idxmax()], table.winner.about["params"]
    assert (params["model"], params["kernel"]) == (best.model, best.kernel)
    assert "ranked by their inner scores" in svrbench.report()._repr_html_()
