from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import oracle
import svrbench
from commands import SMALL, SMALL_FLAGS, call, client, stored_runs
from sample_plugins import Cauchy, Mean, Raises
from svrbench import InputError, tune
from svrbench.planning.options import TuneSpec
from svrbench.planning.spec import build_spec
from svrbench.planning.splitting import inner_splits
from svrbench.tuning.proposals import BayesianSearch, RandomSearch
from svrbench.workflows.tune import plan_searches
from svrbench_plugins.backends.native import Native

QUICK = SMALL | {"trials": 10, "inner_folds": 3}


def trials_of(run_id):
    return pd.read_csv(client().download_artifacts(run_id, "trials.csv"))


def test_a_search_is_one_run_with_its_trials_and_their_curve():
    (row,) = tune(**QUICK, out="table.csv").itertuples()
    (run,) = stored_runs()
    trials = trials_of(row.run_id)
    best = trials.loc[trials.inner_score.idxmax()]
    assert len(trials.drop_duplicates(["C", "epsilon", "gamma"])) == 10
    assert (row.C, row.epsilon, row.gamma) == (best.C, best.epsilon, best.gamma)
    assert (float(run.data.params["C"]), run.data.metrics["r2"]) == (row.C, row.r2)
    curve = [metric.value for metric in client().get_metric_history(row.run_id, "best_so_far")]
    np.testing.assert_allclose(curve, trials.inner_score.cummax())

    found = {"C": row.C, "epsilon": row.epsilon, "gamma": row.gamma}
    swept = svrbench.sweep(**SMALL, params=found)
    assert swept.r2[0] == pytest.approx(row.r2, abs=1e-4)
    assert set(swept) < set(pd.read_csv("table.csv"))


def test_an_inner_score_is_that_of_scikit_learn_on_the_same_folds():
    x, y = oracle.wave(120)
    options = SMALL | {
        "data": (x, y),
        "scale": "x",
        "params": {"C": 2, "epsilon": 0.1, "gamma": 0.3},
    }
    (combination,) = plan_searches(build_spec(TuneSpec, **options))
    train, _ = combination.splitter.rows(combination.source.table, 0)
    table, inner = inner_splits(combination.source.table, combination.splitter, 0, 5)
    folds = [inner.rows(table, fold) for fold in range(5)]
    theirs = make_pipeline(StandardScaler(), SVR(C=2, gamma=0.3, tol=1e-8))
    actual, predicted = y[train], cross_val_predict(theirs, x[train], y[train], cv=folds)
    without_one = [r2_score(actual[rest], predicted[rest]) for rest, _ in folds]
    (row,) = tune(**options).itertuples()
    assert row.inner_score == pytest.approx(r2_score(actual, predicted), abs=1e-4)
    assert row.inner_se == pytest.approx(np.sqrt(4 * np.var(without_one)), abs=1e-4)


def test_changed_test_rows_leave_the_search_as_it_was():
    train, test = (oracle.wave(80, seed=seed) for seed in (0, 1))
    options = QUICK | {"data": train, "force": True}
    one, other = (tune(**options, test_data=rows) for rows in (test, (9 * test[0], -test[1])))
    columns = ["C", "epsilon", "gamma", "inner_score", "n_support"]
    pd.testing.assert_frame_equal(one[columns], other[columns])
    assert one.r2[0] > 0 > other.r2[0]


def test_pure_noise_scores_no_better_than_chance():
    rng = np.random.default_rng(0)
    table = tune(**QUICK | {"data": (rng.normal(size=(150, 5)), rng.normal(size=150))}, folds=5)
    assert table.r2.mean() < 0.02


@pytest.mark.parametrize("kind", ["time", "group"])
def test_inner_folds_are_of_the_outer_kind(kind):
    class Spy(svrbench.Baseline):
        name, uses_kernel = "spy", False

        def regressor(self, kernel):
            return self

        def fit(self, x, y):
            np.save("seen.npy", x[:, 0])

        def predict(self, x):
            seen = np.load("seen.npy")
            apart = seen.max() < x.min() if kind == "time" else not np.isin(x, seen).any()
            return np.zeros(len(x)) if apart else None

    keys = np.random.default_rng(0).permutation(120) // 4
    frame = pd.DataFrame({"key": keys, "x": keys, "y": np.arange(120.0) % 7})
    options = {"data": frame, "target": "y", "features": "x", "scale": "none", kind: "key"}
    table = tune(**options, models=Spy, jobs=1, repeats=2)
    assert list(table.status[table.model == "spy"]) == ["uncertified"] * 2


def test_more_trials_and_a_rerun_fit_only_what_is_new():
    flags = f"tune {SMALL_FLAGS} --inner-folds 2 --trials"
    call(f"{flags} 11")
    assert "23 fits came from the journal" in call(f"{flags} 11").stdout
    assert len(stored_runs()) == 1
    call(f"{flags} 13")
    longer, shorter = sorted((trials_of(r.info.run_id) for r in stored_runs()), key=len)[::-1]
    pd.testing.assert_frame_equal(longer[:11], shorter)


def test_flags_narrow_list_and_fix():
    params = {"C": "2:4", "epsilon": 0.3, "degree": [2, 3], "gamma": "log:0.1:0.5"}
    trials = trials_of(tune(**QUICK | {"kernels": "poly"}, params=params).run_id[0])
    assert trials.C.between(2, 4).all()
    assert trials.gamma.between(0.1, 0.5).all()
    assert (set(trials.degree), "epsilon" in trials, trials.coef0.nunique() > 5) == (
        {2, 3},
        False,
        True,
    )


def test_gamma_is_searched_relative_to_scale_unless_sigma_is_given():
    x, y = oracle.wave()
    options = QUICK | {"scale": "none", "search": "random"}
    small, large = (trials_of(tune(**options | {"data": (k * x, y)}).run_id[0]) for k in (1, 100))
    np.testing.assert_allclose(small.gamma, 1e4 * large.gamma, rtol=0.02)
    assert "gamma" not in trials_of(tune(**QUICK, params={"sigma": "0.5:5"}).run_id[0])


def test_a_plugins_own_ranges_are_searched_and_a_small_space_is_exhausted():
    @dataclass(frozen=True)
    class Declared(Cauchy):
        name = "declared"
        width: int = svrbench.param(1, at_least=1, search=(1, 4))

    table = tune(**QUICK | {"kernels": Declared}, params={"C": 1, "epsilon": 0.1})
    assert sorted(trials_of(table.run_id[0]).width) == [1, 2, 3, 4]


def test_sparse_takes_the_fewest_support_vectors_within_one_error():
    (row,) = tune(**QUICK | {"data": "diabetes", "trials": 20, "seed": 1}, sparse=True).itertuples()
    trials = trials_of(row.run_id)
    best = trials.loc[trials.inner_score.idxmax()]
    near = trials[trials.inner_score >= best.inner_score - best.inner_se]
    chosen = trials[(trials.C == row.C) & (trials.gamma == row.gamma)]
    assert chosen.n_support.item() == near.n_support.min() < best.n_support


def test_a_best_point_on_a_bound_ends_and_is_pointed_out():
    (row,) = tune(**QUICK, params={"C": "0.0001:0.01", "epsilon": 0.1, "gamma": 1}).itertuples()
    assert (row.C, row.status) == (0.01, "optimal")
    assert "top of its range" in row.message


def test_a_failed_trial_is_never_picked():
    class Fragile(Native):
        name = "fragile"

        def solve(self, problem, *, tol, start=None):
            if problem.upper[0] > 3:
                raise ZeroDivisionError
            if problem.upper[0] > 1:
                return svrbench.Solution(np.zeros(len(problem.y)))
            return super().solve(problem, tol=tol, start=start)

    (row,) = tune(**QUICK | {"backends": Fragile, "trials": 14}).itertuples()
    assert (row.status, row.C <= 1) == ("optimal", True)
    assert set(trials_of(row.run_id).status) == {"optimal", "inaccurate", "failed"}


def test_a_search_in_which_all_fail_says_so_and_saves_nothing():
    (row,) = tune(**QUICK | {"backends": Raises}, params={"epsilon": 0.1}).itertuples()
    assert row.status == "failed"
    assert row.message.startswith("No trial worked. ZeroDivisionError: on purpose (")
    with pytest.raises(InputError, match="none to save"):
        tune(**QUICK | {"backends": Raises}, params={"epsilon": 0.1}, save="model.svr")
    assert not Path("model.svr").exists()


def test_save_goes_by_the_inner_score_and_refits_on_all_training_rows():
    x, y = oracle.wave(100)
    plane = np.column_stack([np.zeros(100), x[:, 1:]]) * 9  # only a linear model reaches these
    options = QUICK | {"data": (x, y), "kernels": "linear,rbf"}
    table = tune(**options, test_data=(plane, 0.5 * plane[:, -1]), save="model.svr")
    assert list(table.kernel[[table.r2.idxmax(), table.inner_score.idxmax()]]) == ["linear", "rbf"]
    about = svrbench.load("model.svr").about
    assert (about["params"]["kernel"], about["params"]["C"]) == ("rbf", table.C[1])
    assert about["n_train"] == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"C": "5:1"}}, "Cannot read the range"),
        ({"params": {"C": "-1:1"}}, "must be a number above 0"),
        ({"params": {"C": ["1:2", 5]}}, "one range or a list"),
        ({"params": {"noise": "1:2"}}, "only for a model or a kernel"),
        ({"inner_folds": 90}, "Lower inner_folds="),
        ({"trials": 500, "repeats": 100}, "the limit is"),
        ({"models": Mean, "save": "m"}, "cannot be saved"),
        ({"models": "l1,quantile", "save": "m"}, "tune them apart"),
        ({"data": ["sinc", "quadratic"], "save": "m"}, "one table"),
        ({"save": "nowhere/m"}, "Cannot write"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(options, message):
    with pytest.raises(InputError, match=message):
        tune(**QUICK | options)
    assert not Path("mlruns").exists()


def test_the_gaussian_process_finds_a_peak_that_random_search_misses():
    def regret(kind, seed):
        search, peak = kind(3, seed), np.random.default_rng(seed + 100).uniform(size=3)
        points = search.opening(25)
        while len(points) < 25:
            points.append(search.after(points, [-np.sum((p - peak) ** 2) for p in points]))
        return min(np.sum((point - peak) ** 2) for point in points)

    ours, random = (
        np.mean([regret(k, s) for s in range(3)]) for k in (BayesianSearch, RandomSearch)
    )
    assert ours < random / 5
