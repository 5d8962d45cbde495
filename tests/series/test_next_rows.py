"""`forecast` makes the rows that follow a history; and times are local where they have a zone."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from series_tables import ONE, features, shops
from svrbench import InputError

BERLIN = pd.date_range("2024-03-10", "2024-04-10", freq="h", tz="Europe/Berlin")
OFFICE_HOURS = pd.date_range("2024-01-01 09:00", periods=8 * 17, freq="bh")


def series(times):
    return pd.DataFrame({"t": times, "y": np.random.default_rng(0).normal(10, 1, len(times))})


@pytest.mark.parametrize(
    ("times", "horizon", "count"),
    [
        (pd.date_range("2024-01-01", periods=100, freq="h"), "24h", 24),
        (pd.date_range("2024-01-01", periods=100, freq="15min"), "1h", 4),
        (pd.bdate_range("2024-01-01", periods=41), "1d", 1),  # from a Friday to the Monday
        (OFFICE_HOURS, "24h", 8),
        (pd.date_range("2020-01-01", periods=40, freq="ME"), "3mo", 3),
        (pd.date_range(end="2024-10-27 12:00", periods=99, freq="h", tz="Europe/Berlin"), "1d", 24),
        (pd.date_range(end="2024-04-02", periods=50, tz="Europe/Berlin"), "5d", 5),
        (np.arange(1980, 2020), "2", 2),
    ],
)
def test_the_forecast_is_the_prediction_of_the_next_rows(times, horizon, count):
    whole = series(times)
    model = svrbench.fit(data=whole[:-count], target="y", time="t", horizon=horizon)
    found, rows = model.forecast(whole[:-count], 0.5), whole.assign(y=whole.y[:-count])
    assert found.t.tolist() == whole.t[-count:].tolist()
    np.testing.assert_allclose(found.prediction, model.predict(rows)[-count:])
    np.testing.assert_allclose(
        found[["lower", "upper"]], model.predict_interval(rows, 0.5)[-count:]
    )
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(rows), model.predict(rows))


@pytest.mark.parametrize("first_hour", [0, 1])
def test_the_command_continues_a_file_of_dates_and_hours(first_hour):
    times = pd.date_range("2024-01-12", periods=96, freq="h")
    rows = series(times.strftime("%d.%m.%Y")).assign(hour=times.hour + first_hour)
    rows.to_csv("t.csv", index=False, sep=";", decimal=",")
    svrbench.fit(data="t.csv", target="y", time="t,hour", horizon="1d").save("m.svr")
    assert "24 forecasts" in call("forecast m.svr t.csv --out f.csv").output
    found = pd.read_csv("f.csv")
    assert set(found.t) == {"2024-01-16"}
    assert found.hour.tolist() == list(range(first_hour, first_hour + 24))


def test_each_series_is_continued_from_its_own_end():
    frame = shops().query("shop != 'b' or day < '2024-02-20'")
    model = svrbench.fit(data=frame, target="y", group="shop", horizon="2d")
    found = model.forecast(frame).groupby("shop").day.agg(list)
    for shop, last in frame.groupby("shop").day.max().items():
        assert found[shop] == list(pd.date_range(last, periods=3)[1:])


def test_a_missing_last_value_costs_no_series_its_forecast():
    frame = shops().sort_values("day", ignore_index=True)
    model = svrbench.fit(data=frame, target="y", group="shop", horizon="2d")
    found = model.forecast(frame.assign(y=frame.y[:-1]))
    pd.testing.assert_frame_equal(found, model.forecast(frame[:-1]))


def test_forecasts_that_have_no_past_are_counted():
    rows = series(pd.date_range("2024-01-01", periods=100, freq="h"))
    model = svrbench.fit(data=rows, target="y", horizon="24h")
    with pytest.warns(UserWarning, match="21 forecasts left empty"):
        assert model.forecast(rows[-3:]).prediction.isna().sum() == 21


@pytest.mark.parametrize(("form", "step"), [("%Y%m%d", "D"), ("%Y%m", "ME")])
@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_dates_that_are_written_as_numbers_are_not_counted_on(form, step, name):
    rows = series(pd.date_range(end="2023-12-31", periods=50, freq=step).strftime(form).astype(int))
    writers = {"t.csv": rows.to_csv, "t.parquet": rows.to_parquet, "t.xlsx": rows.to_excel}
    writers[name](name, index=False)
    options = {"data": name, "target": "y", "time": "t", "horizon": "1"}
    with pytest.raises(InputError, match=f"format, {form}, in dates="):
        svrbench.fit(**options)
    (time,) = svrbench.fit(**options, dates=form).forecast(name).t
    assert str(time).removesuffix(".0") in ("2024-01-01", pd.Timestamp("2024-01-01").strftime(form))


def test_a_format_of_dates_leaves_other_numbers_alone():
    rows = series(np.arange(20240101, 20240121)).assign(sales=np.arange(205011, 205031))
    rows.to_csv("t.csv", index=False)
    rows.to_parquet("t.parquet")
    for table in "t.csv", "t.parquet":
        schema = svrbench.schema(table, target="y", dates="%Y%m%d")
        assert 't = { role = "feature", kind = "date"' in schema
        assert 'sales = { role = "feature", kind = "number"' in schema


def test_columns_that_are_known_ahead_need_their_rows():
    frame = shops(count=1).sort_values("day")
    model = svrbench.fit(data=frame, target="y", horizon="2d", known="promo")
    with pytest.raises(InputError, match="needs 'promo' at the times"):
        model.forecast(frame)
    rows = frame.assign(y=frame.y[:-2])
    np.testing.assert_allclose(model.forecast(rows).prediction, model.predict(rows)[-2:])
    with pytest.raises(InputError, match="no forecast"):
        svrbench.fit(data=frame, target="y").forecast(frame)


@pytest.mark.parametrize("times", [BERLIN, BERLIN.astype(str), BERLIN.tz_convert("-03:30")])
def test_the_calendar_follows_the_local_clock(times):
    found = features(series(times))
    hours = np.array([pd.Timestamp(t).hour + pd.Timestamp(t).minute / 60 for t in times])
    np.testing.assert_allclose(found["hour of t (sin)"], np.sin(hours * np.pi / 12), atol=1e-7)
    weekdays = found["weekday of t"].groupby([pd.Timestamp(t).day_name() for t in times])
    assert weekdays.nunique().tolist() == [1] * 7


def test_new_rows_in_utc_are_converted_or_refused():
    rows = series(BERLIN[-200:])
    in_utc = rows.assign(t=rows.t.dt.tz_convert("UTC").astype(str))
    model = svrbench.fit(data=rows, target="y")
    np.testing.assert_allclose(model.predict(in_utc), model.predict(rows))
    with pytest.raises(InputError, match=r"local times at \+02:00, .* at \+00:00"):
        svrbench.fit(data=rows.astype({"t": str}), target="y").predict(in_utc)


@pytest.mark.parametrize("name", ["day", None])
def test_a_model_of_an_index_takes_its_dates_from_a_file_or_a_request(name):
    import mlflow

    frame = series(pd.date_range("2024-01-01", periods=50)).set_index("t").rename_axis(name)
    model = svrbench.fit(data=frame, target="y", horizon="1d", save="m.svr")
    frame.to_csv("t.csv")
    np.testing.assert_allclose(model.predict("t.csv"), expected := model.predict(frame))
    assert model.forecast(frame)[name or "index"].tolist() == [pd.Timestamp("2024-02-20")]
    served = mlflow.pyfunc.load_model(str(next(Path("mlruns").rglob("MLmodel")).parent))
    for request in frame, frame.reset_index().astype({name or "index": str}):
        np.testing.assert_allclose(served.predict(request)[1:], expected[1:])


def test_predictions_name_their_times_and_groups():
    frame = shops().replace({"shop": {"a": "Main Street"}})
    svrbench.sweep(data=frame, target="y", group="shop", horizon="1d", predictions="p.csv", **ONE)
    found = pd.read_csv("p.csv", parse_dates=["day"]).merge(frame, on=["day", "shop"])
    assert set(found.shop) == set(frame.shop)
    np.testing.assert_allclose(found.actual, found.y)
