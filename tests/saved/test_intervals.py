import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import svrbench
from commands import call
from svrbench.training.intervals.calibration import Calibration


def table(rows, seed, noise=lambda frame: 0.5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.uniform(-2, 2, rows), "b": rng.uniform(-2, 2, rows)})
    return frame.assign(y=np.sin(2 * frame.a) + frame.b + noise(frame) * rng.normal(size=rows))


def coverage(model, new, level=0.9):
    lower, upper = model.predict_interval(new, level).T
    return np.mean((lower <= new.y) & (new.y <= upper))


def fit(data, **options):
    return svrbench.fit(data=data, target="y", progress=False, **options)


def test_any_level_has_the_width_of_the_normal_noise():
    fit(table(2500, 0)).save("m.svr")
    model, new = svrbench.load("m.svr"), table(4000, 1)
    for level in 0.5, 0.9, 0.98:
        width = np.diff(model.predict_interval(new, level)).mean()
        assert width == pytest.approx(2 * 0.5 * norm.ppf((1 + level) / 2), rel=0.1)
        assert coverage(model, new, level) == pytest.approx(level, abs=0.035)


def test_the_margin_is_the_conformal_quantile():
    errors, ones = np.arange(1.0, 20), np.ones(19)
    known = Calibration(errors[:, None], errors, 0 * errors, ones, np.arange(19), ones[:1])
    # The ⌈(n + 1) × level⌉-th smallest of n errors.
    assert [known.margins(ones[:1, None], ones[:1], level)[0] for level in (0.5, 0.9, 0.95)] == [
        10,
        18,
        19,
    ]
    with pytest.raises(svrbench.InputError, match=r"19 errors.*at most 0\.95"):
        known.margins(ones[:1, None], ones[:1], 0.96)


def test_intervals_are_wider_where_the_noise_is_and_far_from_the_data():
    def noise(frame):
        return np.where(frame.a > 0, 1.0, 0.1)

    model, new = fit(table(1500, 0, noise), params={"C": 10}), table(4000, 1, noise)
    assert coverage(model, new[new.a > 0.5]) > 0.85  # one width for all rows would give 0.8
    quiet, loud, far = np.diff(model.predict_interval([[-1, 0], [1, 0], [-6, 0]])).ravel()
    assert min(loud, far) > 4 * quiet


def test_under_a_logarithm_they_are_positive_and_in_proportion():
    def positive(frame):
        return frame.assign(y=np.exp(frame.y))

    model, new = fit(positive(table(800, 0)), target_transform="log"), positive(table(3000, 1))
    (lower, upper), predicted = model.predict_interval(new).T, model.predict(new)
    assert upper / predicted == pytest.approx(predicted / lower)
    assert coverage(model, new) == pytest.approx(0.9, abs=0.035)


def test_learned_widths_do_not_hide_the_errors_on_noise():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2080, 41))).rename(columns={40: "y"})
    params = {"widths": "learned", "C": 10}
    assert coverage(fit(frame[:80], model="l2", kernel="matern", params=params), frame[80:]) > 0.83


def test_new_groups_are_covered_if_rows_come_in_groups():
    def shops(count, seed):
        rng, own = np.random.default_rng(seed), table(count, seed)
        frame = own.loc[own.index.repeat(8)].rename_axis("shop").reset_index()
        return frame + rng.normal(0, 0.01, frame.shape) * [0, 1, 1, 1]

    options, new = {"params": {"C": 100, "gamma": 5}, "drop": "shop"}, shops(500, 1)
    assert coverage(fit(shops(120, 0), **options), new) < 0.6
    assert coverage(fit(shops(120, 0), group="shop", **options), new) > 0.83


def test_each_series_gets_intervals_of_its_own_size():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=600)
    sizes = 10, 100, 1000, 10_000
    parts = [{"day": days, "s": f"s{n}", "y": n * rng.normal(1, 0.1, 600)} for n in sizes]
    frame = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    model = fit(frame[frame.day < days[300]], time="day", group="s", horizon="1d")
    lower, upper = model.predict_interval(frame).T
    new = frame.assign(held=(lower <= frame.y) & (frame.y <= upper))[frame.day >= days[300]]
    assert new.groupby("s").held.mean().min() > 0.75  # one width for all would give 0.6


def test_one_heavy_row_cannot_stand_for_many_errors():
    model = fit(table(300, 0).assign(w=[1000] + [1] * 299), weights="w")
    with pytest.raises(svrbench.InputError, match="weights make worth"):
        model.predict_interval([[0, 0]])


def test_a_weight_counts_as_copies_of_an_error():
    quiet, loud = table(500, 0, lambda _: 0.1), table(500, 1, lambda _: 2)
    data = pd.concat([quiet.assign(w=1.0), loud.assign(w=0.01), loud.assign(w=0.0, y=1e6)])
    model = fit(data, weights="w", params={"C": 10, "epsilon": 0.01})
    assert coverage(model, table(2000, 2, lambda _: 0.1)) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("params", [{"cell_size": 150}, {}])
def test_a_large_table_is_calibrated_on_a_sample(params):
    model = fit(table(6000, 0), params=params)
    assert len(model.model.calibration.actual) <= 2000
    assert coverage(model, table(4000, 1)) == pytest.approx(0.9, abs=0.04)


def test_tune_prints_its_coverage_and_predict_writes_the_ends():
    table(400, 0).to_csv("t.csv", index=False)
    tuned = call("tune --data t.csv --target y --model l2 --kernel rbf --trials 3 --save m.svr")
    assert "of the 80 test rows" in " ".join(tuned.output.split())
    assert call("predict m.svr t.csv --out p.csv --interval 0.8").exit_code == 0
    written = pd.read_csv("p.csv")
    assert list(written) == ["a", "b", "y", "prediction", "lower", "upper"]
    expected = svrbench.load("m.svr").predict_interval("t.csv", 0.8)
    assert written[["lower", "upper"]].to_numpy() == pytest.approx(expected)


def test_python_is_told_the_winners_coverage_and_where_it_was_logged(capsys):
    import mlflow

    options = {"data": table(200, 0), "target": "y", "models": "l2", "kernels": "rbf", "trials": 2}
    model = svrbench.tune(**options, jobs=1).winner
    (coverage,) = re.findall("Its 90% intervals covered .*", capsys.readouterr().err)
    svrbench.tune(**options, jobs=1, save="m.svr")
    printed = capsys.readouterr().err
    assert coverage in printed
    (uri,) = re.findall(r"mlflow models serve -m (\S+)", printed)
    (folder,) = Path("mlruns").rglob(uri.removeprefix("models:/"))
    new = table(5, 1).drop(columns="y")
    served = mlflow.pyfunc.load_model(str(folder / "artifacts"))
    assert served.predict(new) == pytest.approx(model.predict(new))


def test_a_logged_model_gives_intervals_when_asked():
    import mlflow

    model = fit(table(100, 0), save="m.svr")
    (folder,) = (path.parent for path in Path("mlruns").rglob("MLmodel"))
    served, new = mlflow.pyfunc.load_model(str(folder)), table(5, 1).drop(columns="y")
    assert served.predict(new) == pytest.approx(model.predict(new))
    ends = served.predict(new, params={"interval": 0.8})[["lower", "upper"]]
    assert ends.to_numpy() == pytest.approx(model.predict_interval(new, 0.8))


@pytest.mark.parametrize(("level", "words"), [(90, "below 1"), (0, "above 0"), (0.999, "at most")])
def test_an_impossible_level_is_refused(level, words):
    fit(table(30, 0)).save("m.svr")
    table(3, 1).to_csv("new.csv", index=False)
    result = call("predict m.svr new.csv --out p.csv --interval", level)
    assert (result.exit_code, words in result.output, Path("p.csv").exists()) == (2, True, False)


def test_an_early_file_says_how_to_get_intervals():
    model = svrbench.load(Path(__file__).with_name("format-1.svr"))
    with pytest.raises(svrbench.InputError, match="Fit it again"):
        model.model.bounds(model.rows, np.zeros(len(model.rows)), 0.9)
