"""Awkward scores, weights, splitters and estimators that users bring."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import svrbench
from svrbench import InputError

L1 = {"target": "y", "models": "l1", "kernels": "rbf", "backends": "native", "jobs": 1}
L1 |= {"progress": False, "predictions": "p.csv"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(5, 2, 20), "b": rng.normal(0, 30, 20)})
    return frame.assign(y=100 + 8 * frame.a + frame.b / 5 + rng.normal(0, 6, 20))


def sweep(frame, **options):
    return svrbench.sweep(data=frame, **{**L1, **options}), pd.read_csv("p.csv")


def test_a_pipeline_is_refitted_when_the_columns_change_their_names(frame):
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a"])), Ridge())
    for table in frame, frame.rename(columns={"a": "b", "b": "a"}):
        _, found = sweep(table, models=[pipeline], cv=KFold(2))
        expected = cross_val_predict(pipeline, table, table.y, cv=KFold(2))
        np.testing.assert_allclose(found.prediction, expected)


def test_estimators_of_one_class_are_numbered_in_turn(frame):
    grids = [{"models": [make_pipeline(Ridge()), Ridge(1), Ridge(2)]}, {"models": [Ridge(3)]}]
    planned = svrbench.sweep(data=frame, target="y", grids=grids, dry_run=True)
    assert list(planned.model) == ["ridge-pipeline", "ridge", "ridge-2", "ridge-3"]


def test_a_pipeline_gets_the_same_categories_from_two_files(frame):
    frame["site"] = ["North", "South", None, "West"] * 4 + ["North", None, "South", "North"]
    frame[:16].to_csv("train.csv", index=False)
    frame[16:].assign(site=frame.site.str.lower()).to_csv("test.csv", index=False)
    encoder = (OneHotEncoder(), make_column_selector(dtype_include="category"))
    pipeline = make_pipeline(make_column_transformer(encoder), Ridge())
    _, found = sweep("train.csv", test_data="test.csv", models=[pipeline])
    x = frame.astype({"site": "category"})
    expected = pipeline.fit(x[:16], x.y[:16]).predict(x[16:])
    np.testing.assert_allclose(found.prediction, expected)


def test_weights_reach_a_wrapped_regressor(frame):
    frame["w"] = np.arange(20) % 4 + 1
    wrapped = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    models = [wrapped, GridSearchCV(Ridge(), {"alpha": [3]}, cv=2)]
    _, found = sweep(frame, models=models, weights="w", cv=[(range(15), range(15, 20))])
    x, y, w = frame[["a", "b"]], frame.y[:15], frame.w[:15]
    expected = [clone(m).fit(x[:15], y, sample_weight=w).predict(x[15:]) for m in models]
    np.testing.assert_allclose(found.prediction, np.concatenate(expected))


@pytest.mark.parametrize("weight", [-1, 0])
def test_a_fitted_model_refuses_weights_that_count_no_rows(frame, weight):
    model = svrbench.fit(data=frame, target="y", progress=False)
    with pytest.raises(InputError, match="no negative entry"):
        model.fit(frame, frame.y, np.full(20, weight))


def test_the_indices_of_cv_count_the_rows_as_given(frame):
    frame.loc[[3, 19], "y"] = np.nan
    _, found = sweep(frame, cv=[(range(10), [15, -2, -1])])
    assert list(found.row) == [15, 18]


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([(range(10), range(10, 21))], "out of bounds"),
        ([(np.arange(12) < 6, np.arange(12) >= 6)], "boolean index"),
        (PredefinedSplit(np.arange(12) % 2), "12 rows, and data has 20"),
    ],
)
def test_splits_of_another_table_are_refused(frame, cv, message):
    with pytest.raises(InputError, match=message):
        sweep(frame, cv=cv)


def test_a_report_tells_two_lambdas_apart(frame):
    _, found = sweep(frame, score=lambda a, p: np.abs(a - p).mean())
    report = svrbench.report(score=lambda a, p: np.abs(a - p).max())
    expected = metrics.max_error(found.actual, found.prediction)
    assert report.table.lambda_score[0] == pytest.approx(expected)

    sweep(frame, models="l2", score=lambda a, p: np.abs(a - p).max())
    assert sum("the only entry" in finding for finding in svrbench.report().findings) == 2


def test_a_function_overwrites_no_column(frame):
    def rmse(actual, predicted):
        return metrics.root_mean_squared_log_error(actual, predicted)

    table, found = sweep(frame, score=rmse)
    pair = found.actual, found.prediction
    assert table.rmse[0] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert table.rmse_score[0] == pytest.approx(rmse(*pair))
    row = svrbench.report(score=svrbench.Score("C", rmse)).table.iloc[0]
    assert (row.C, row.C_score) == pytest.approx((1, rmse(*pair)))


@pytest.mark.filterwarnings("error")
def test_a_score_that_refuses_one_row_is_pooled_over_leave_one_out(frame):
    def correlation(actual, predicted):
        return pearsonr(actual, predicted)[0]

    table, found = sweep(frame[:8], score=correlation, cv="loo")
    assert table.pooled_correlation[0] == pytest.approx(correlation(found.actual, found.prediction))
    assert "the only entry" in svrbench.report().findings[0]


def test_test_data_has_its_own_rows_and_alone_needs_a_defined_score(frame):
    frame.loc[[0, 16], "y"] = 0, np.nan
    table, found = sweep(frame[:15], test_data=frame[15:], score="mape")
    assert list(found.row) == [0, 2, 3, 4]
    expected = metrics.mean_absolute_percentage_error(frame.y[15:].dropna(), found.prediction)
    assert table.mape[0] == pytest.approx(expected)


def test_a_rescored_tuning_says_that_its_best_is_optimistic(frame):
    svrbench.tune(data=frame, **{**L1, "models": "l1,l2"}, trials=2, inner_folds=2)
    assert "optimistic" not in repr(svrbench.report())
    assert "optimistic" in repr(svrbench.report(score="mae"))


def test_two_tables_that_differ_only_in_their_names_get_their_own_columns(frame):
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a"])), Ridge())
    tables = [frame, frame.rename(columns={"a": "b", "b": "a"})]
    _, found = sweep(tables, models=[pipeline], cv=KFold(2))
    expected = [cross_val_predict(pipeline, t[["a", "b"]], t.y, cv=KFold(2)) for t in tables]
    np.testing.assert_allclose(found.prediction, np.concatenate(expected))
