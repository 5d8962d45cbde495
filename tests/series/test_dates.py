"""A table with a date: its split, its calendar features and its trend."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import svrbench
from commands import call
from series_tables import ONE, features, shops, sides
from svrbench import InputError
from tables import combination_of

SHOPS = shops()


def kind_of(frame=SHOPS, **options):
    return combination_of(frame, target="y", **options).splitter.kind


def test_a_date_among_the_features_gives_a_split_by_time_and_says_so():
    train, test = sides(SHOPS)
    assert (train.day.max() < test.day.min(), len(test)) == (True, 36)
    SHOPS.to_csv("t.csv", index=False)
    said = " ".join(call("sweep --data t.csv --target y --dry-run").output.split())
    assert "split by time, on day; for a random split, give --split random" in said


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"split": "random"}, "random"),
        ({"split": "random", "time": "day"}, "random"),
        ({"drop": "day"}, "random"),
        ({"folds": "loo"}, "random"),
        ({"folds": 3, "repeats": 2}, "random"),
        ({"cv": KFold(3)}, "given"),
        ({"group": "shop"}, "group"),
        ({"group": "shop", "time": "day"}, "time"),
        ({"folds": 3}, "time"),
        ({"test_data": SHOPS}, "random"),
        ({"test_data": SHOPS.assign(day=SHOPS.day + pd.Timedelta(days=60))}, "time"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else value,
)
def test_options_decide_before_the_date_does(options, kind):
    assert kind_of(**options) == kind


def test_row_order_times_of_day_and_three_dates_imply_no_time():
    assert kind_of(SHOPS.sort_values("day").drop(columns="day")) == "random"
    assert kind_of(SHOPS.assign(day=[f"{n % 24}:30" for n in range(180)])) == "random"
    assert kind_of(SHOPS[SHOPS.day < "2024-01-04"]) == "random"


def test_of_several_dates_the_latest_is_the_time_and_undated_rows_only_train():
    frame = SHOPS.assign(born=SHOPS.day.to_numpy()[::-1] - np.timedelta64(9000, "D"))
    frame = frame.assign(day=frame.day.mask(frame.index < 9))[["born", "day", "y"]]
    train, test = sides(frame)
    assert (train.day.max() < test.day.min(), train.day.isna().sum()) == (True, 9)


def test_a_named_data_set_keeps_its_split_and_its_features():
    class Dated(svrbench.Dataset):
        name = "dated"

        def load(self):
            return SHOPS[["day", "rain"]], SHOPS.y

    for options, kind in ({}, "random"), ({"split": "time"}, "time"):
        combination = combination_of(Dated, **options)
        assert (combination.splitter.kind, combination.source.table.features) == (
            kind,
            ("day", "rain"),
        )


@pytest.mark.parametrize("hours", ["{0.hour}", "{0.hour}:00"])
def test_a_day_first_date_is_joined_with_its_hour(hours):
    times = pd.date_range("2024-02-01", periods=480, freq="h")
    frame = pd.DataFrame({"date": times.strftime("%d/%m/%Y"), "hour": [*map(hours.format, times)]})
    frame = frame.assign(y=np.sin(np.arange(480))).sample(frac=1, random_state=0)
    assert sorted(sides(frame, time="date,hour", test_size="30h")[1].index) == [*range(450, 480)]
    found = features(frame, time=["date", "hour"]).sort_index()
    angles = np.arctan2(found["hour of date (sin)"], found["hour of date (cos)"])
    np.testing.assert_array_equal((angles * 12 / np.pi).round() % 24, times.hour)
    assert pd.crosstab(found["weekday of date"], times.day_of_week).astype(bool).sum().eq(1).all()


@pytest.mark.parametrize(
    ("freq", "rows", "cycles"),
    [
        ("h", 100, "hour"),
        ("h", 400, "hour weekday"),
        ("D", 365, "weekday"),
        ("D", 500, "weekday season"),
        ("W", 100, "season"),
        ("MS", 40, "season"),
        ("YS", 40, ""),
        ("D", 20, ""),
    ],
)
def test_a_timestamp_gives_the_cycles_that_the_data_spans(freq, rows, cycles):
    frame = shops(days=rows, freq=freq, count=1)[["day", "y"]]
    assert {name.split()[0] for name in features(frame)} == {"day", *cycles.split()}
    assert list(features(frame, calendar=False)) == ["day"]


def test_test_windows_and_gaps_are_durations():
    for index, first in enumerate(["2024-02-23", "2024-02-16"]):
        train, test = sides(SHOPS, index, test_size="1w", gap="3d", repeats=2)
        assert sorted(set(test.day)) == list(pd.date_range(first, periods=7))
        assert test.day.min() - train.day.max() == pd.Timedelta(days=3)


def test_a_report_tells_test_windows_apart():
    for size in "1w", "2w":
        svrbench.sweep(data=SHOPS, target="y", test_size=size, gap="2d", **ONE)
    svrbench.report("r.md")
    text = Path("r.md").read_text("utf-8")
    assert "1 split of 1w by time" in text
    assert "1 split of 2w by time, after a gap of 2d" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_size": "9y"}, "too few for 1 test window of 9y"),
        ({"test_size": 1.5}, "above 0 and below 1, or a duration"),
        ({"test_size": "3m"}, "Cannot read '3m' as a duration"),
        ({"gap": "2d", "split": "random"}, "need a split by time"),
        ({"time": "rain,day"}, "'rain' holds no dates"),
        ({"time": "day,y"}, "is the target"),
        ({"time": "day,promo,rain"}, "one of dates and one of hours"),
        ({"repeats": 10}, "or give split='random'"),
    ],
    ids=str,
)
def test_a_split_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        sides(SHOPS, **options)


def trending(days=400, growth=lambda t: 0.5 * t):
    t, rng = np.arange(days), np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2022-01-03", periods=days), "counter": t})
    return frame.assign(y=100 + growth(t) + 15 * (t % 7 > 4) + rng.normal(size=days))


@pytest.mark.parametrize("options", [{}, {"horizon": "1d"}, {"lags": "7d"}], ids=str)
@pytest.mark.parametrize("transform", ["none", "log"])
def test_a_trend_goes_on_past_the_training_dates(options, transform):
    """The noise is 1, the weekly pattern 15, and the last training day up to 40 too low."""
    frame = trending(growth=lambda t: 0.5 * t if transform == "none" else 100 * np.expm1(t / 900))
    options = {"target": "y", "target_transform": transform, "params": {"C": 10}, **options}
    table = svrbench.sweep(data=frame, **options, **ONE, predictions="p.csv")
    assert table.rmse.item() < 3.5
    tested = pd.read_csv("p.csv")
    model = svrbench.fit(
        data=frame[frame.index <= tested.row.min() - (7 if "lags" in options else 1)],
        model="l2",
        **options,
    )
    model.save("m.svr")
    predicted = svrbench.load("m.svr").predict(frame)[tested.row]
    np.testing.assert_allclose(predicted, tested.prediction, atol=1.5)


def test_a_change_of_level_is_held_and_not_extended():
    frame = trending(growth=lambda t: 60.0 * (t > 100))
    assert svrbench.sweep(data=frame, target="y", params={"C": 10}, **ONE).rmse.item() < 10
