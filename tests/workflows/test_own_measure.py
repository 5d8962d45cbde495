"""Scores, weights, splitters and estimators that users bring, against scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

import svrbench
from commands import call, client, journal_records, stored_runs
from svrbench import InputError
from svrbench.api.scores import score_of

L1 = {"models": "l1", "kernels": "rbf", "backends": "native", "jobs": 1, "progress": False}
L1 |= {"tol": 1e-9, "params": {"C": 3, "gamma": 0.4}}
FLAGS = "--data t.csv --target y --features a,b --kernel rbf --backend native --jobs 1"
PEER = TransformedTargetRegressor(
    make_pipeline(StandardScaler(), SVR(C=3, gamma=0.4, tol=1e-9)), transformer=StandardScaler()
)


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), 36
    frame = pd.DataFrame(
        {
            "a": rng.normal(5, 2, n),
            "b": rng.normal(0, 30, n),
            "site": rng.choice(list("pqrs"), n),
            "w": rng.integers(1, 5, n),
        }
    )
    frame["y"] = 100 + 8 * frame.a + 20 * np.sin(frame.b / 30) + rng.normal(0, 3, n)
    frame.to_csv("t.csv", index=False)
    return frame


def sweep(frame, **options):
    options = {**L1, "target": "y", "features": ["a", "b"], "predictions": "p.csv", **options}
    return svrbench.sweep(data=frame, **options), pd.read_csv("p.csv")


@pytest.mark.parametrize(
    ("options", "splitter"),
    [
        ({"folds": "loo"}, LeaveOneOut()),
        ({"folds": "loo", "group": "site"}, LeaveOneGroupOut()),
        ({"fold_column": "site"}, LeaveOneGroupOut()),
        ({"cv": GroupKFold(2), "group": "site"}, GroupKFold(2)),
        ({"cv": list(KFold(3).split(range(36)))}, KFold(3)),
    ],
)
def test_predictions_and_their_pooled_score_equal_scikit_learns(frame, options, splitter):
    table, predictions = sweep(frame, **options)
    groups = frame.site if "Group" in repr(splitter) else None
    expected = cross_val_predict(PEER, frame[["a", "b"]], frame.y, groups=groups, cv=splitter)
    predictions = predictions.sort_values("row")
    np.testing.assert_allclose(predictions.actual, frame.y)
    np.testing.assert_allclose(predictions.prediction, expected, atol=1e-3)
    np.testing.assert_allclose(table.pooled_r2, metrics.r2_score(frame.y, expected), atol=1e-5)
    assert f"{table.pooled_r2[0]:.4f}" in svrbench.report().findings[0]


@pytest.mark.parametrize(
    ("score", "function"),
    [
        ("r2", metrics.r2_score),
        ("rmse", metrics.root_mean_squared_error),
        ("mse", metrics.mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("mape", metrics.mean_absolute_percentage_error),
        ("medae", metrics.median_absolute_error),
        ("pinball:0.8", lambda *a, **k: metrics.mean_pinball_loss(*a, alpha=0.8, **k)),
    ],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_score_equals_scikit_learns(score, function, is_weighted):
    rng = np.random.default_rng(1)
    actual, predicted, weights = rng.uniform(1, 5, (3, 21))
    weights = weights if is_weighted else None
    ours = score_of(score)(actual, predicted, weights)
    assert ours == pytest.approx(function(actual, predicted, sample_weight=weights))


def test_a_weight_counts_as_that_many_copies_of_the_row(frame):
    train, test = np.arange(24), np.arange(24, 36)
    table, predictions = sweep(frame, weights="w", score="mae", cv=[(train, test)])
    copies = frame.loc[np.repeat(train, frame.w[train])]
    expected = clone(PEER).fit(copies[["a", "b"]], copies.y).predict(frame[["a", "b"]][24:])
    np.testing.assert_allclose(predictions.prediction, expected, atol=1e-3)
    weighted = metrics.mean_absolute_error(frame.y[test], expected, sample_weight=frame.w[test])
    assert table.mae[0] == pytest.approx(weighted, abs=1e-3)

    options = {"target": "y", "features": ["a", "b"], "params": L1["params"], "tol": 1e-9}
    model = svrbench.fit(data=frame[:24], model="l1", kernel="rbf", weights="w", **options)
    np.testing.assert_allclose(model.predict(frame[24:]), expected, atol=1e-3)


@pytest.mark.parametrize("data", ["frame", "t.csv"])
def test_a_pipeline_gets_the_tables_own_columns_and_target(frame, data):
    columns = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    pipeline = make_pipeline(
        columns, TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    )
    splitter = ShuffleSplit(3, test_size=0.3, random_state=4)
    table = svrbench.sweep(
        data=frame if data == "frame" else data,
        target="y",
        drop="w",
        models=[pipeline],
        cv=splitter,
        score=metrics.max_error,
        jobs=1,
    )
    x = frame[["a", "b", "site"]]
    expected = -cross_val_score(pipeline, x, frame.y, cv=splitter, scoring="neg_max_error")
    np.testing.assert_allclose(table.max_error, expected)


def test_another_score_refits_nothing_and_a_report_can_take_any(frame):
    line = f"sweep {FLAGS} --model l1,quantile --folds 3 --out r.csv --predictions p.csv"
    assert call(line).exit_code == 0
    fits = len(journal_records())
    predictions = pd.read_csv("p.csv").groupby("model")
    expected = min(metrics.median_absolute_error(p.actual, p.prediction) for _, p in predictions)

    reported = svrbench.report(score="medae")
    assert reported.table.pooled_medae.min() == pytest.approx(expected)
    assert "MedAE" in call("report --score medae").output

    printed = call(f"{line} --score medae").output
    assert "6 fits came from the journal" in printed
    assert f"{expected:#.4g}" in printed
    assert len(journal_records()) == fits
    assert [run.data.tags.get("svrbench.score") for run in stored_runs()].count("medae") == 2


def test_each_run_holds_its_predictions(frame):
    _, predictions = sweep(frame, repeats=2)
    (run,) = stored_runs()
    stored = pd.read_parquet(
        client().download_artifacts(run.info.run_id, "predictions.parquet", ".")
    )
    columns = ["split", "row", "actual", "prediction"]
    pd.testing.assert_frame_equal(stored[columns], predictions[columns])


def test_a_tuning_leaves_one_out_and_gives_its_winner(frame):
    options = {"target": "y", "features": ["a", "b"], "models": "l1", "kernels": "rbf", "jobs": 1}
    options |= {"trials": 3, "folds": "loo", "group": "site", "inner_folds": "loo", "score": "mae"}
    table = svrbench.tune(data=frame, **options)
    assert len(table) == 4
    assert table.winner.about["params"]["C"] == pytest.approx(table.C[table.inner_score.idxmin()])
    svrbench.tune(data=frame, save="m.svr", **options)
    np.testing.assert_allclose(svrbench.load("m.svr").predict(frame), table.winner.predict(frame))


def test_a_loaded_model_is_a_scikit_learn_regressor(frame):
    assert call("fit --data t.csv --target y --save m.svr").exit_code == 0
    model, x = svrbench.load("m.svr"), frame.drop(columns="y")
    assert is_regressor(model)
    found = permutation_importance(model, x, frame.y, random_state=0).importances_mean
    assert set(x.columns[np.argsort(found)[-2:]]) == {"a", "b"}
    assert cross_val_score(model, x, frame.y, cv=3).mean() > 0.3


def test_a_baseline_with_an_expansion_counts_its_support_vectors(frame):
    table, _ = sweep(frame, models="l1,sklearn", params={"C": 3, "gamma": 0.4})
    assert table.n_support[0] == table.n_support[1] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "mea"}, "mae"),
        ({"score": "pinball:2"}, "between 0 and 1"),
        ({"score": lambda actual: 0}, r"\(actual, predicted\)"),
        ({"weights": "b", "features": ["a"]}, "0 or more"),
        ({"weights": "w", "score": metrics.max_error}, "sample_weight"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "rows that it trains on"),
        ({"cv": GroupKFold(2)}, "group="),
        ({"cv": KFold(2), "folds": 3}, "cv"),
        ({"models": [LogisticRegression()]}, "no regressor"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(frame, options, message):
    with pytest.raises(InputError, match=message):
        sweep(frame, **options)
    assert journal_records() == []
