from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import oracle
from commands import SMALL
from svrbench import InputError, sweep
from svrbench.training import preparation
from tables import combination_of

X, Y = oracle.wave(100)
FRAME = pd.DataFrame(
    {
        "a": np.where(X[:, 1] > 1, np.nan, X[:, 0]),
        "shop": [f"shop {i % 10}" for i in range(100)],
        "day": np.datetime64("2024-01-01") + np.random.default_rng(0).permutation(100) // 2,
        "y": Y,
    }
)


def rows(index=0, frame=FRAME, **options):
    combination = combination_of(frame, target="y", **options)
    return combination.splitter.rows(combination.source.table, index)


def split(frame=FRAME, **options):
    combination = combination_of(frame, target="y", **options)
    return preparation.prepare(combination.source.table, combination.splitter, 0)


def test_splits_differ_by_index_and_seed_and_repeat_exactly():
    train, test = rows(split="random")
    assert (len(test), sorted([*train, *test])) == (20, list(range(100)))
    assert list(rows(split="random")[1]) == list(test) != list(rows(1, split="random")[1])
    assert list(rows(split="random", seed=1)[1]) != list(test)


@pytest.mark.parametrize("options", [{"split": "random"}, {"group": "shop"}])
@pytest.mark.parametrize("repeat", [0, 1])
def test_folds_test_each_row_once(repeat, options):
    tested = np.concatenate([rows(3 * repeat + k, folds=3, **options)[1] for k in range(3)])
    assert sorted(tested) == list(range(100))


@pytest.mark.parametrize("folds", [None, 4])
def test_identical_rows_stay_on_one_side(folds):
    test = rows(frame=pd.concat([FRAME] * 2), folds=folds, split="random")[1]
    assert list(test[test < 100]) == list(test[test >= 100] - 100)


def test_a_group_stays_on_one_side_and_is_no_feature():
    train, test = (set(FRAME.shop[side]) for side in rows(split="group", group="SHOP"))
    assert (len(train), len(test), train & test) == (8, 2, set())
    assert "shop" not in combination_of(FRAME, target="y", group="shop").source.table.features


@pytest.mark.parametrize("index", [0, 1, 2])
def test_a_time_split_tests_on_the_days_after_its_training_days(index):
    train, test = (FRAME.day[side] for side in rows(index, split="time", repeats=3, drop="day"))
    assert train.max() < test.min()
    assert (len(train), len(test)) == (80 - 20 * index, 20)


def test_folds_in_row_order_are_scikit_learns():
    expected = list(TimeSeriesSplit(3).split(FRAME))[::-1]
    for index in range(3):
        np.testing.assert_equal(
            rows(index, FRAME.drop(columns="day"), split="time", folds=3), expected[index]
        )


def test_a_quick_look_takes_a_sample_or_the_latest_rows():
    assert len(combination_of(FRAME, target="y", max_rows=30).source.table.y) == 30
    latest = combination_of(FRAME, target="y", max_rows=30, time="day").source.table
    assert set(latest.y) == set(FRAME.nlargest(30, "day").y)


def test_preparation_is_scikit_learns_on_the_training_rows():
    frame = FRAME.drop(columns="day")
    train, test = rows(frame=frame)
    frame.loc[test[0], "shop"] = "never seen"
    numeric = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    peer = make_column_transformer((numeric, ["a"]), (encoder, ["shop"])).fit(frame.iloc[train])
    found = split(frame)
    np.testing.assert_allclose(found.x_train, peer.transform(frame.iloc[train]), atol=1e-12)
    np.testing.assert_allclose(found.x_test, peer.transform(frame.iloc[test]), atol=1e-12)
    np.testing.assert_allclose(found.target.own(found.y_train), Y[train])
    assert found.y_train.std() == pytest.approx(1)


@pytest.mark.parametrize("options", [{"split": "random"}, {}, {"group": "shop"}], ids=str)
def test_changed_test_rows_leave_the_fit_as_it_was(options):
    changed, test = FRAME.copy(), rows(**options)[1]
    changed.loc[test, ["a", "y"]] = changed.loc[test, ["a", "y"]] * 1000 + 7
    changed.loc[test[0], "a"] = np.nan
    if "group" not in options:
        changed.loc[test[::2], "shop"] = "a new shop"
    table = sweep(**SMALL | {"data": [FRAME, changed], "target": "y"} | options)
    assert table.mse[0] != table.mse[1]
    assert table[["objective", "gap", "n_support", "n_features"]].nunique().max() == 1


def test_a_test_file_is_matched_by_name_and_read_as_the_training_file():
    Path("train.csv").write_text("day,shop,y\n25/01/2024,a,1\n26/01/2024,b,2\n27/01/2024,b,3\n")
    Path("test.csv").write_text("Y;extra;SHOP;day\n4,5;x;b;01/02/2024\n;x;a;\n5;x;new;02/02/2024\n")
    found = split(Path("train.csv"), test_data="test.csv", scale="none")
    np.testing.assert_array_equal(
        found.x_test - [found.x_train[0, 0], 0, 0], [[7, 0, 1], [8, 0, 0]]
    )
    assert list(found.y_test) == [4.5, 5]
    Path("test.csv").write_text("y,day\n1,01/02/2024\n")
    with pytest.raises(InputError, match=r"column 'shop', and test\.csv has only"):
        split(Path("train.csv"), test_data="test.csv")


def test_a_constant_column_is_not_blown_up():
    assert not split(pd.DataFrame({"c": 0.1, "y": Y})).x_train.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 101, "split": "random"}, "Use fewer"),
        ({"folds": 11, "group": "shop"}, "10 groups"),
        ({"split": "group"}, "goes with group="),
        ({"split": "time", "repeats": 5}, "too few for 5 test windows"),
        ({"time": "a"}, "without a time"),
        ({"test_data": FRAME, "repeats": 2}, "Leave out repeats="),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        rows(**options)


def test_an_index_of_dates_is_the_time():
    newest_first = pd.date_range("2024-01-01", periods=100)[::-1]
    frame = pd.DataFrame({"a": X[:, 0], "y": np.arange(100.0)[::-1]}, newest_first)
    for data, options in (frame, {"target": "y"}), ((frame[["a"]], frame.y), {}):
        combination = combination_of(data, split="time", **options)
        assert sorted(
            preparation.prepare(combination.source.table, combination.splitter, 0).y_test
        ) == list(range(80, 100))


def test_the_order_of_the_rows_is_no_time_against_a_column_of_years():
    frame = pd.DataFrame({"a": X[:, 0], "Year": 2024 - np.arange(100) // 5, "y": Y})
    with pytest.raises(InputError, match="order of 'Year'"):
        rows(frame=frame, split="time")
    for options in (
        {"frame": frame[::-1].astype({"Year": "category"})},
        {"frame": frame, "drop": "year"},
        {"frame": frame.rename(columns={"Year": "sales_to_date"})},
        {"frame": frame.set_axis(pd.date_range("2024-01-01", periods=100))},
    ):
        assert list(rows(split="time", **options)[1]) == list(range(80, 100))
