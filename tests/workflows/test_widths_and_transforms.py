"""Training options in sweeps, searches and saved models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

import svrbench
from commands import call, run_table
from svrbench import InputError

ONE = {"target": "y", "models": "l1", "kernels": "rbf", "backends": "native", "progress": False}


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), 160
    frame = pd.DataFrame({"size": rng.lognormal(0, 1.5, n), "noise": rng.normal(size=n)})
    frame["zone"] = rng.choice(list("abc"), n)
    frame["y"] = 50 * frame["size"] ** 0.7 * np.exp((frame.zone == "a") + rng.normal(0, 0.1, n))
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("transform", "shift", "pair"),
    [
        ("log", False, (np.log, np.exp)),
        ("log", True, (lambda y: np.log(y + 0.5), lambda v: np.maximum(np.exp(v) - 0.5, 0))),
        ("sqrt", False, (np.sqrt, lambda v: np.maximum(v, 0) ** 2)),
    ],
)
def test_a_transformed_target_is_predicted_in_its_own_units(frame, transform, shift, pair):
    frame = frame.drop(columns="zone")
    train, test = frame[:120].copy(), frame[120:]
    if shift:  # counts from 0
        train["y"] = train.y.rank() - 1
    scaler = make_pipeline(FunctionTransformer(*pair, check_inverse=False), StandardScaler())
    regressor = make_pipeline(StandardScaler(), SVR(C=3, tol=1e-9))
    peer = TransformedTargetRegressor(regressor, transformer=scaler, check_inverse=False)
    expected = peer.fit(train.drop(columns="y"), train.y).predict(test.drop(columns="y"))

    options = {"data": train, "target_transform": transform, "params": {"C": 3}, "tol": 1e-10}
    table = svrbench.sweep(**ONE, **options, test_data=test, predictions="p.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv").prediction, expected, rtol=1e-4)
    assert table.mae.item() == pytest.approx(np.abs(expected - test.y).mean(), rel=1e-4)
    svrbench.fit(target="y", **options, save="m.svr", progress=False)
    np.testing.assert_allclose(svrbench.load("m.svr").predict(test), expected, rtol=1e-4)


@pytest.mark.parametrize("kernel", ["matern", "multiscale"])
def test_a_saved_model_predicts_as_the_sweep_did_and_names_its_widths(frame, kernel):
    params = {"widths": "learned", "feature_transform": "log", "C": 5}
    options = {"data": frame[:120], "params": params, "target_transform": "log"}
    svrbench.sweep(
        **ONE | {"kernels": kernel}, **options, test_data=frame[120:], predictions="p.csv"
    )
    svrbench.fit(target="y", kernel=kernel, **options, save="m.svr", progress=False)
    model = svrbench.load("m.svr")
    expected = pd.read_csv("p.csv").prediction
    np.testing.assert_allclose(model.predict(frame[120:]), expected, rtol=2e-3)
    assert list(model.widths) == ["size", "noise", "zone"]
    assert model.widths["size"] < model.widths["noise"]
    refitted = model.fit(frame[:120], frame.y[:120])
    np.testing.assert_allclose(refitted.predict(frame[120:]), expected, rtol=2e-3)


def test_widths_are_swept_for_the_kernels_that_take_them(frame):
    line = "sweep --data t.csv --target y --model l1,sklearn --kernel rbf,linear --backend native"
    call(f"{line} --param widths=equal,learned,(1,1,1),(1,100,1) --tol 1e-9 --out r.csv")
    table = pd.read_csv("r.csv")
    assert table[table.kernel == "linear"].widths.isna().tolist() == [True, True]
    scores = table[table.kernel == "rbf"].pivot(index="widths", columns="model", values="r2")
    np.testing.assert_allclose(scores.l1, scores.sklearn, atol=0.01)
    assert scores.l1["equal"] == pytest.approx(scores.l1["(1.0, 1.0, 1.0)"], abs=1e-4)
    assert scores.l1["(1.0, 100.0, 1.0)"] > scores.l1["equal"]


@pytest.mark.parametrize("command", [svrbench.sweep, svrbench.tune])
def test_changed_test_rows_leave_the_widths_as_they_were(frame, command):
    other = frame[120:].assign(y=-frame.y, noise=frame.y, size=1e4)
    options = ONE | {"data": frame[:120], "params": {"widths": "learned"}}
    options |= {"trials": 3, "target_transform": "auto"} if command is svrbench.tune else {}
    tables = [command(**options, test_data=test) for test in (frame[120:], other)]
    first, second = (run_table(table.run_id.item(), "widths.csv") for table in tables)
    assert first.column.tolist() == ["size", "noise", "zone"]
    pd.testing.assert_frame_equal(first, second)
    assert tables[0].r2.item() > 0 > tables[1].r2.item()


def test_auto_transforms_only_a_skewed_target(frame):
    options = ONE | {"trials": 12, "target_transform": "auto", "score": "mape"}
    skewed = svrbench.tune(data=frame.assign(size=np.log(frame["size"])), **options)
    even = svrbench.tune(data=frame.assign(y=np.log(frame.y) + 100), **options)
    assert (skewed.target_transform.item(), even.target_transform.item()) == ("log", "none")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "noise", "target_transform": "log"}, "negative number has no log"),
        ({"target_transform": "auto"}, "Only tune can choose"),
        ({"target_transform": "log", "params": {"target_transform": "log"}}, "set twice"),
        ({"params": {"widths": (1, 2)}}, "2 values, and data has 3"),
        ({"params": {"widths": "learned"}, "kernels": "linear"}, "It belongs to rbf"),
    ],
)
def test_options_that_do_not_suit_are_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        svrbench.sweep(data=frame, **ONE | options)


def test_one_zero_hardly_changes_the_logarithm_of_a_small_target(frame):
    frame["y"] *= 1e-6
    options = {"target": "y", "target_transform": "log", "progress": False}
    plain = svrbench.fit(data=frame, **options).predict(frame[1:])
    frame.loc[frame.y.idxmin(), "y"] = 0
    changed = svrbench.fit(data=frame, **options).predict(frame[1:])
    assert np.median(np.abs(changed / plain - 1)) < 0.05
