"""Changing any value after a forecast's origin, unless it is declared known, changes nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import svrbench
from commands import run_table
from series_tables import ONE, shops

NUMBERS = make_column_transformer((SimpleImputer(), make_column_selector(dtype_include="number")))
OWN = make_pipeline(NUMBERS, LinearRegression())


def drawn(seed):
    """A trending table with gaps of every kind, its options, and its horizon."""
    rng = np.random.default_rng(seed)
    freq, steps = ("D", "6h", "7D")[seed % 3], int(rng.integers(1, 5))
    frame = shops(seed, days=70, freq=freq, missing=0.15, count=2)
    frame["y"] += frame.day.rank() / 3
    frame["part"] = frame.y - frame.rain
    for name in "y", "rain", "sky":
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.05)
    horizon = steps * pd.Timedelta(freq if freq != "D" else "1D")
    options = {"target": "y", "group": "shop", "horizon": horizon, "known": "promo"}
    options |= {"lags": [horizon, 3 * horizon]} if seed % 2 else {}
    options |= (
        {"target_transform": "log", "params": {"feature_transform": "log"}} if seed % 4 > 1 else {}
    )
    return frame, options, horizon


def changed_after(frame, origin, seed):
    """The table with wild values, new categories and new gaps in all rows after `origin`."""
    rng, later = np.random.default_rng(seed), frame.day > origin
    wild = {name: frame[name] * rng.uniform(2, 1e6, len(frame)) for name in ("y", "rain", "part")}
    wild["rain"] = wild["rain"].mask(rng.random(len(frame)) < 0.3)
    wild["sky"] = pd.Series(rng.choice(["a new sky", "clear", None], len(frame)))
    return frame.assign(**{name: frame[name].mask(later, values) for name, values in wild.items()})


def forecasts(command, frame, **options):
    table = command(data=frame, **ONE | options, predictions="p.csv")
    found = pd.read_csv("p.csv")
    return table, found.assign(day=frame.day[found.row].to_numpy())


@pytest.mark.parametrize("seed", [1, 2])
def test_the_test_rows_of_every_fold_and_model(seed):
    frame, options, horizon = drawn(seed)
    options |= {"models": ["l2", "naive", OWN], "folds": 3}
    _, before = forecasts(svrbench.sweep, frame, **options)
    own = before.day[before.split == seed % 3]
    time = own.min() if seed < 2 else own.sample(random_state=seed).item()
    _, after = forecasts(svrbench.sweep, changed_after(frame, time - horizon, seed), **options)
    is_safe = before.day <= time
    assert before.model[is_safe].nunique() == 3
    np.testing.assert_allclose(after.prediction[is_safe], before.prediction[is_safe], rtol=1e-9)
    assert not np.allclose(after.prediction[~is_safe], before.prediction[~is_safe])


def test_a_search_and_its_inner_folds():
    frame, options, horizon = drawn(4)
    options |= {"trials": 3, "inner_folds": 2, "warm_start": False}
    table, before = forecasts(svrbench.tune, frame, **options)
    trials = [run_table(run, "trials.csv").inner_score for run in table.run_id]
    changed = changed_after(frame, before.day.min() - horizon, 0)
    table, after = forecasts(svrbench.tune, changed, **options)
    for run, scores in zip(table.run_id, trials, strict=True):
        np.testing.assert_allclose(run_table(run, "trials.csv").inner_score, scores, rtol=1e-9)
    is_first = before.day == before.day.min()
    np.testing.assert_allclose(after.prediction[is_first], before.prediction[is_first], rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_each_inner_fold_is_prepared_without_its_future(seed):
    from svrbench.planning.splitting import inner_splits
    from svrbench.training.history_split import prepare_history
    from svrbench.training.preparation import prepare
    from tables import combination_of

    def fold(frame):
        combination = combination_of(frame, **options)
        table, splitter = inner_splits(combination.source.table, combination.splitter, 0, 4)
        days = frame.day[table.positions[splitter.rows(table, seed % 4)[1]]]
        splits = (
            prepare(table, splitter, seed % 4, combination.options),
            prepare_history(table, splitter, seed % 4),
        )
        is_first = (days == days.min()).to_numpy()
        seen = [
            (s.x_train, s.y_train, s.x_test[is_first], s.target.own(np.zeros(len(days)))[is_first])
            for s in splits
        ]
        return days.min(), seen

    frame, options, horizon = drawn(seed)
    first, before = fold(frame)
    np.testing.assert_equal(fold(changed_after(frame, first - horizon, seed))[1], before)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("ignore:In the table")
def test_predict(seed):
    frame, options, horizon = drawn(seed)
    model = svrbench.fit(data=frame, **options, progress=False)
    frame = frame.dropna(subset="y").reset_index(drop=True)
    before = model.predict(frame)
    for time in frame.day[frame.day < frame.day.max() - horizon].sample(4, random_state=seed):
        after = model.predict(changed_after(frame, time - horizon, seed))
        np.testing.assert_allclose(after[frame.day <= time], before[frame.day <= time], rtol=1e-9)
        assert not np.allclose(after, before, equal_nan=True)
