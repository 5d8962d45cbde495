"""Lags by timestamp, against pandas; forecasts from a saved model; and the naive baseline."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from series_tables import ONE, features, lagged, shops, sides
from svrbench import InputError
from tables import combination_of

SHOPS = shops()
WEEK_AHEAD = {"group": "shop", "horizon": "7d", "lags": "7d,14d", "known": "promo"}


def as_of(frame, column, days):
    """Each row's last value of `column` in its shop, that many days before it."""
    asked = frame.assign(day=frame.day - pd.Timedelta(days=days)).sort_values("day")
    past = frame.dropna(subset=column).sort_values("day")[["day", "shop", column]]
    asked = asked[["day", "shop"]].astype({"day": past.day.dtype})
    return pd.merge_asof(asked, past, on="day", by="shop")[column].set_axis(asked.index)


@pytest.mark.parametrize("seed", range(3))
def test_lags_are_pandas_as_of_joins(seed):
    frame = shops(seed, missing=0.2)
    frame.loc[::9, "y"], frame.loc[::7, "rain"] = np.nan, np.nan
    found = features(frame, **WEEK_AHEAD)
    assert set(found.index) == set(frame.index[frame.y.notna() & as_of(frame, "y", 7).notna()])
    for lag, days in ("1w", 7), ("2w", 14):
        expected = as_of(frame, "y", days)[found.index]
        np.testing.assert_allclose(lagged(frame, lag, **WEEK_AHEAD), expected)
    np.testing.assert_equal(
        found["rain 1w before"].values, as_of(frame, "rain", 7)[found.index].values
    )
    np.testing.assert_equal(found.promo.values, frame.promo[found.index].values)
    for row in found.index[:10]:
        age = (frame.day[row] - frame.day[frame.shop == frame.shop[row]]).dt.days
        if (week := frame.y[age.index[age.between(7, 13)]]).count():
            assert found["level of y"][row] == pytest.approx(week.mean())


@pytest.mark.parametrize(
    ("times", "lag", "name"),
    [
        (pd.date_range("2020-01-01", periods=60, freq="MS"), "3mo", "3mo"),
        (pd.date_range("2020-01-01", periods=60, freq="ME"), "3 months", "3mo"),
        (pd.date_range("2020-01-01", periods=60, freq="QE"), 3, "9mo"),
        (pd.date_range("1900-01-01", periods=60, freq="YS"), "3y", "3y"),
        (pd.date_range("2020-01-01", periods=60, freq="W"), timedelta(days=21), "3w"),
        (pd.date_range("2020-01-01", periods=60, freq="10min"), "0.5h", "30min"),
        (pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Berlin"), "3h", "3h"),
        (pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Berlin"), "3h", "3h"),
        (pd.date_range("2024-03-01", periods=260, tz="Europe/London"), "3d", "3d"),
        (pd.date_range("2020-01-01", periods=60, freq="MS", tz="Europe/London"), "3mo", "3mo"),
        (pd.date_range("2020-01-01", periods=60, freq="MS", tz="Europe/Berlin"), "3mo", "3mo"),
        (np.arange(1960, 2020), 3, "3"),
        (np.arange(60) / 10 - 2, 0.3, "0.3"),
        (np.arange(60) * 5, "3 steps", "15"),
    ],
    ids=lambda value: str(value) if isinstance(value, str) else "",
)
def test_any_regular_time_lags_by_three_rows(times, lag, name):
    frame = pd.DataFrame({"t": times, "y": np.sin(np.arange(len(times)))})
    found = lagged(frame[::-1], name, time="t", lags=lag, horizon="1 step").sort_index()
    np.testing.assert_allclose(found, frame.y.shift(3)[1:], atol=1e-12)
    model = svrbench.fit(data=frame, target="y", time="t", lags=lag, progress=False)
    for end in range(20, len(frame), 3 if len(frame) < 100 else 30):
        new = frame[:end].assign(y=frame.y[: end - 3])
        assert np.isfinite(model.predict(new)[-3:]).all()
    with pytest.raises(InputError, match="beyond the horizon"):
        model.predict(frame.assign(y=frame.y[:-4]))


def test_an_index_or_the_order_of_the_rows_may_be_the_time():
    frame = pd.DataFrame({"y": np.sin(np.arange(50))})
    dated = frame.set_axis(pd.date_range("2024-01-01", periods=50, name="day"))
    by_order = svrbench.fit(data=frame.assign(a=1), target="y", split="time", lags="1,2", drop="a")
    by_index = svrbench.fit(data=dated, target="y", time="day", lags="1d,2d", calendar=False)
    np.testing.assert_allclose(by_order.predict(frame), by_index.predict(dated))
    with pytest.raises(InputError, match="an index of dates"):
        by_index.predict(frame)


def test_training_ends_a_horizon_before_the_test_rows():
    for options, days in ({}, 7), ({"gap": "10d"}, 10):
        for index in range(3):
            train, test = sides(SHOPS, index, **WEEK_AHEAD, **options, folds=3)
            assert (test.day.min() - train.day.max()).days == days


def test_test_data_is_forecast_from_the_history_of_both_tables():
    is_late = SHOPS.day > "2024-02-15"
    options = {"target": "y", **WEEK_AHEAD, **ONE}
    apart = svrbench.sweep(data=SHOPS[~is_late], test_data=SHOPS[is_late], **options)
    together = svrbench.sweep(data=SHOPS, test_size="2w", **options)
    assert apart.rmse.item() == pytest.approx(together.rmse.item(), rel=1e-4)


def test_each_derived_feature_names_its_column():
    columns = combination_of(SHOPS, target="y", **WEEK_AHEAD).source.table.columns
    assert [column.original_name for column in columns] == [*"yyy", "promo", "rain", "sky", "day"]


def test_parts_of_the_target_are_lagged_and_are_a_leak_only_if_declared_known():
    frame = SHOPS.assign(rest=SHOPS.y - SHOPS.rain)
    assert "rest 1w before" in features(frame, **WEEK_AHEAD)
    with pytest.raises(InputError, match=r"follows exactly from rain, rest.*out of known="):
        features(frame, **WEEK_AHEAD | {"known": "rain,rest"})
    periodic = SHOPS.assign(y=SHOPS.day.dt.day_of_week**2)
    assert combination_of(periodic, target="y", **WEEK_AHEAD).source.leak is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": "1d,7d"}, "lag 1d is shorter than the horizon of 7d"),
        ({"gap": "1d"}, "gap of 1d is shorter than the horizon"),
        ({"group": None}, r"both have the time 2024-\S+,.*name those with group="),
        ({"lags": "1y"}, "spans less time"),
        ({"horizon": "0d"}, "must look ahead"),
        ({"known": "y"}, "is the target"),
        ({"known": "promotion"}, "Did you mean 'promo'"),
        ({"drop": "promo"}, "which the features do not include"),
        ({"split": "random"}, "need a split by time"),
        ({"folds": "loo"}, "has its own test windows"),
        ({"horizon": None, "lags": None}, "is for forecasts"),
        ({"time": "rain"}, "'rain' holds numbers"),
        ({"test_data": SHOPS.assign(shop=SHOPS.shop + "x")}, "does not all come after"),
        ({"data": SHOPS.drop(columns="day")}, "no column of dates"),
        ({"data": pd.concat([SHOPS, SHOPS[:1]])}, "rows 1 and 181 both have .* and the shop"),
        ({"data": shops(freq="MS")}, "months differ in length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_forecast_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        combination_of(**{"data": SHOPS, "target": "y"} | WEEK_AHEAD | options)


def test_the_hour_that_repeats_when_the_clocks_go_back_is_explained():
    times = pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Berlin").tz_localize(None)
    with pytest.raises(InputError, match=r"2024-10-27 02:00.*offsets from UTC"):
        features(pd.DataFrame({"t": times, "y": range(60)}), horizon="1h")


def without_future(frame, start):
    is_future = frame.day >= start
    return frame.assign(**{name: frame[name].mask(is_future) for name in ("y", "rain", "sky")})


@pytest.fixture(scope="module")
def model():
    past = SHOPS[SHOPS.day < "2024-02-23"]
    return svrbench.fit(data=past, target="y", **WEEK_AHEAD, params={"C": 10}, progress=False)


def test_the_command_forecasts_the_empty_rows_from_a_spec():
    Path("s.toml").write_text(
        'data = "t.csv"\ntarget = "y"\ngroup = "shop"\nhorizon = "7d"\nlags = [7, "2w"]\n'
        'known = ["promo"]\nparams = { C = 10 }'
    )
    without_future(SHOPS, "2024-02-23").to_csv("t.csv", index=False, date_format="%d/%m/%Y")
    assert call("fit s.toml --save m.svr").exit_code == 0
    said = call("predict m.svr t.csv --out p.csv").output
    written = pd.read_csv("p.csv")
    assert (written.prediction - SHOPS.y)[written.y.isna()].abs().max(skipna=False) < 6
    assert written.prediction.isna().equals(SHOPS.day < "2024-01-08")
    assert "median" not in said


def test_a_forecast_needs_only_the_history_of_its_lags(model):
    new = without_future(SHOPS, "2024-02-23")
    short = new[new.day >= "2024-02-09"]
    np.testing.assert_allclose(
        model.predict(short)[short.y.isna()], model.predict(new)[new.y.isna()]
    )
    with pytest.warns(UserWarning, match="3 forecasts with less history than the longest lag, 2w"):
        model.predict(new[new.day >= "2024-02-10"])
    assert model.features == ["day", "shop", "promo", "rain", "sky", "y"]
    assert model.score(SHOPS, SHOPS.y) > 0.95


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (without_future(SHOPS, "2024-02-22"), r"2024-02-29\) is beyond the horizon.* 2 more rows"),
        (without_future(SHOPS, "2024-02-22").query("y > 0 or day >= '2024-02-29'"), "beyond"),
        (SHOPS.assign(y=SHOPS.y.mask(SHOPS.shop == "b")), "no row has a value of 'y' for shop 'b'"),
        (SHOPS.drop(columns="y"), "needs the column 'y'"),
        (pd.concat([SHOPS, SHOPS[:1]]), "both have the time"),
    ],
    ids=range(5),
)
def test_rows_that_cannot_be_forecast_are_refused(model, new, message):
    with pytest.raises(InputError, match=message):
        model.predict(new)


def test_a_regular_break_is_not_beyond_the_horizon():
    frame = pd.DataFrame({"t": pd.bdate_range("2024-01-01", periods=42), "y": np.sin(range(42))})
    fitted = svrbench.fit(data=frame, target="y", horizon="1d", progress=False)
    friday_is_last = frame.assign(y=frame.y[:40])
    assert fitted.predict(friday_is_last[:41])[-1] == pytest.approx(fitted.predict(frame)[40])
    with pytest.raises(InputError, match="beyond the horizon"):
        fitted.predict(friday_is_last)


def test_a_logged_model_forecasts_from_json():
    import json

    import mlflow
    from mlflow.pyfunc import scoring_server

    options = {"target": "y", **WEEK_AHEAD, "progress": False, "tracking_uri": "sqlite:///s.db"}
    fitted = svrbench.fit(data=SHOPS, **options, save="m.svr")
    served = mlflow.pyfunc.load_model(str(next(Path().rglob("MLmodel")).parent))
    new = without_future(SHOPS, "2024-02-23").astype({"day": str})
    request = f'{{"dataframe_records": {new.to_json(orient="records")}}}'
    schema = served.metadata.get_input_schema()
    answer = scoring_server.invocations(request, "application/json", served, schema).response
    assert "NaN" not in answer
    np.testing.assert_allclose(
        np.array(json.loads(answer)["predictions"], float), fitted.predict(new)
    )


def naive(frame, **options):
    svrbench.sweep(
        data=frame, target="y", **ONE | {"models": "naive"}, **options, predictions="p.csv"
    )
    return pd.read_csv("p.csv").set_index("row").prediction


def test_naive_is_the_last_season_or_the_last_value():
    weekly = SHOPS.assign(y=SHOPS.y - 9 * SHOPS.promo)
    found = naive(weekly, group="shop", horizon="2d")
    np.testing.assert_allclose(found, as_of(weekly, "y", 7)[found.index])
    walk = SHOPS.assign(y=SHOPS.sort_values("day").groupby("shop").rain.cumsum())
    found = naive(walk, group="shop", horizon="2d")
    np.testing.assert_allclose(found, as_of(walk, "y", 2)[found.index])

    found, (train, test) = naive(weekly, time="day", group="shop"), sides(weekly)
    last_week = train.sort_values("day").groupby(["shop", train.day.dt.day_of_week]).y.last()
    expected = [last_week[row.shop, row.day.weekday()] for row in test.itertuples()]
    np.testing.assert_allclose(found[test.index], expected)


def test_tune_runs_naive_in_splits_by_time_and_gives_its_verdict():
    SHOPS.to_csv("t.csv", index=False)
    line = "tune --data t.csv --target y --model quantile --kernel rbf --trials 2 --jobs 1"
    said = " ".join(call(f"{line} --inner-folds 2 --save m.svr --param C=30").output.split())
    assert "lower than naive's" in said
    assert "so it beats repeating the past" in said
    said = " ".join(
        call(f"{line} --group shop --horizon 1d --param C=1e-4 --param epsilon=1").output.split()
    )
    assert "so it does not beat repeating the past" in said
    assert "naive" in set(svrbench.tune(data=SHOPS, target="y", dry_run=True).model)
    assert "naive" not in set(
        svrbench.tune(data=SHOPS, target="y", split="random", dry_run=True).model
    )
    skipped = svrbench.tune(data="sinc", models="naive", dry_run=True).skip.item()
    assert "needs a split by time" in skipped
