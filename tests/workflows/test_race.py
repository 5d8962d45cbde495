"""A `tune` that names no model and no kernel."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

import svrbench
from commands import call, journal_records, run_table
from svrbench.data.splits import Splitter
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.tuning.folds import Folds
from svrbench.tuning.race import race_folds


def write(x, y):
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    frame.to_csv("t.csv", index=False)
    return frame


def test_it_beats_its_baselines_says_by_how_much_and_resumes():
    write(*make_friedman1(250, 10, noise=0.5, random_state=0))
    line = "tune --data t.csv --target y --trials 8 --out r.csv"
    said = " ".join(call(line).output.split())
    table = pd.read_csv("r.csv")
    best, errors = table.loc[table.inner_score.idxmax()], table.set_index("model").rmse
    assert best.widths == "learned"
    assert best.rmse < 0.6 * errors["boosting"]
    for name in "boosting", "ridge":
        assert f"{1 - best.rmse / errors[name]:.0%} lower than {name}'s" in said

    fits = len(journal_records())
    call(line)
    assert len(journal_records()) == fits
    pd.testing.assert_series_equal(pd.read_csv("r.csv").r2, table.r2)


def test_a_loss_is_said_and_the_best_svr_is_saved():
    x = np.random.default_rng(0).uniform(size=(400, 4))
    write(x, np.where(x[:, 0] > 0.5, x[:, 1] > 0.5, 3 * (x[:, 2] > 0.3)))
    line = "tune --data t.csv --target y --model l2,boosting --kernel rbf --trials 3 --save m.svr"
    said = " ".join(call(line).output.split())
    assert re.search(r"(higher than|times) boosting's \(.*\): here boosting is the better", said)
    assert svrbench.load("m.svr").about["params"]["model"] == "l2"


def test_noise_is_not_learnt():
    """Widths that had seen the rows which score them would give an inner R² far above zero."""
    rng = np.random.default_rng(0)
    frame = write(rng.normal(size=(150, 120)), rng.normal(size=150))
    table = svrbench.tune(data=frame, target="y", trials=6, progress=False)
    assert table.inner_score.max() < 0.1
    assert table.r2[table.inner_score.idxmax()] < 0.15


def test_named_plugins_get_equal_budgets_with_equal_widths():
    frame = write(*make_friedman1(60, 5, random_state=0))
    table = svrbench.tune(data=frame, target="y", models="l1,l2", trials=4, progress=False)
    assert set(table.kernel) == {"rbf", "laplacian", "linear"}
    assert not {"widths", "target_transform", "feature_transform"} & set(table)
    assert {len(run_table(run_id, "trials.csv")) for run_id in table.run_id} == {4}


def test_a_given_parameter_holds_for_every_candidate():
    table = svrbench.tune(params={"C": 7, "widths": "equal"}, target_transform="log", dry_run=True)
    svrs = table[table.kernel != "none"]
    assert (set(svrs.C), set(svrs.widths.dropna())) == ({7}, {"equal"})
    assert set(svrs.target_transform) == {"log"}


@pytest.mark.parametrize("rows", [900, 2_800, 9_000, 40_000])
def test_screening_and_the_final_are_scored_on_the_same_unseen_rows(rows):
    (combination, *_) = plan(build_spec(Spec, data=make_friedman1(rows, 5, random_state=0)))
    whole = Folds(combination.source.table, Splitter(0.2, 5, 0, "both"))
    first, final = race_folds(whole)
    assert first.train_rows <= min(2_000, final.train_rows)
    assert first.count == final.count >= 2
    for fold in range(final.count):
        sides = [
            [set(own.table.positions[side]) for side in own.splitter.rows(own.table, fold)]
            for own in (first, final, whole)
        ]
        assert sides[0][0] <= sides[1][0] <= sides[2][0]
        assert sides[0][1] == sides[1][1] <= sides[2][1]


def test_a_pinball_score_races_quantiles():
    x, y = make_friedman1(2_300, 5, noise=2, random_state=0)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    table = svrbench.tune(data=frame[:300], target="y", score="pinball:0.9", trials=6)
    assert (set(table.model), set(table["quantile"])) == ({"quantile", "boosting"}, {0.9})
    assert 0.8 < np.mean(y[300:] <= table.winner.predict(frame[300:])) < 0.97
