"""The further formulations in sweeps, searches, cells and saved models."""

from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import NuSVR

import oracle
import svrbench
from commands import call
from sample_models import LeastAbsolute
from svrbench.registry import installed

X, NOISY = oracle.wave(80)
X, Y = X + 2, 1000 * np.exp(NOISY / 2)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(price=Y)
DATA = {"data": FRAME, "target": "price"}


def test_warm_starts_reach_the_answers_of_cold_ones():
    params = {"C": [1, 3], "nu": [0.3, 0.4], "expectile": 0.8, "fit_intercept": [True, False]}
    options = {"models": "nu,mape,expectile", "kernels": "rbf", "backends": "native", "jobs": 1}
    warm, cold = (
        svrbench.sweep(**DATA, **options, params=params, warm_start=each, repeats=1)
        .sort_values(["model", "C", "nu", "fit_intercept"])
        .reset_index()
        for each in (True, False)
    )
    assert set(warm.status) == set(cold.status) == {"optimal"}
    np.testing.assert_allclose(warm.objective, cold.objective, rtol=3e-6)
    assert list(warm.n_support) == list(cold.n_support)
    assert warm.iterations.sum() < cold.iterations.sum()
    by_model = warm.groupby("model").count()
    assert (by_model.tube["nu"], by_model.tube["mape"]) == (8, 0)
    assert (by_model.mape["mape"], by_model.expectile_loss["expectile"]) == (4, 4)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_saved_mape_model_is_the_primals_on_scaled_rows(fit_intercept):
    params = {"fit_intercept": fit_intercept}
    svrbench.fit(**DATA, model="mape", kernel="linear", params=params, save="m.svr")
    x, y = (X - fit_intercept * X.mean(axis=0)) / X.std(axis=0), Y / Y.std()
    _, expected = oracle.by_own_loss(
        x, y, lambda r: y.mean() * cp.sum(cp.pos(cp.abs(r) / y - 0.05)), fit_intercept
    )
    model = svrbench.load("m.svr")
    np.testing.assert_allclose(model.predict(FRAME), expected * Y.std(), rtol=2e-3)
    refit = model.fit(FRAME[list("abc")], Y)
    np.testing.assert_allclose(refit.predict(FRAME), expected * Y.std(), rtol=2e-3)


def test_without_an_intercept_a_shift_of_the_features_leaves_rbf_as_it_is():
    frame = FRAME.assign(a=FRAME.a + 100)
    options = {"target": "price", "params": {"fit_intercept": False}}
    x, y = X / X.std(axis=0), Y / Y.std()
    train = oracle.matrix("rbf", x, x, 1 / 3)
    expected = Y.std() * train @ np.linalg.solve(train + np.eye(len(y)), y)
    model = svrbench.fit(data=frame, model="ls", **options, save="m.svr")
    np.testing.assert_allclose(model.predict(frame), expected, rtol=5e-3)
    table = svrbench.sweep(
        data=frame, test_data=frame, models="ls", kernels="rbf", backends="native", **options
    )
    assert table.mae[0] == pytest.approx(np.abs(Y - expected).mean(), rel=5e-3)


def test_mape_of_a_logarithm_is_l1_with_that_tube():
    def predictions(model, epsilon):
        params = {"epsilon": epsilon, "target_transform": "log"}
        return svrbench.fit(**DATA, model=model, params=params, save="m.svr").predict(FRAME)

    expected = predictions("l1", 0.1 / np.log(Y).std())
    np.testing.assert_allclose(predictions("mape", 0.1), expected, rtol=2e-3)


def test_a_zero_target_skips_mape_and_no_other_model():
    frame = FRAME.assign(price=np.append(Y[1:], 0))
    options = {"models": "l1,mape", "kernels": "rbf", "backends": "native", "repeats": 1}
    table = svrbench.sweep(data=frame, target="price", **options).set_index("model")
    assert dict(table.status) == {"l1": "optimal", "mape": "skipped"}
    assert "'price' is 0" in table.message["mape"]


def test_each_cell_has_the_formulations_own_property():
    x, noisy = oracle.wave(1500, features=2)
    y = 100 * np.exp(noisy / 2)

    def errors(**params):
        svr = svrbench.SVR(cell_size=300, **params).fit(x, y)
        assert svr.fit_status_ == 0
        return svr, y - svr.predict(x)

    # A tube around the cells' own residuals would be far narrower, and leave most rows outside.
    svr, r = errors(model="mape", epsilon=0.25, C=100)
    assert np.mean(np.abs(r) / y > 0.26) < 0.05
    assert len(np.unique(svr.support_)) < 0.3 * len(y)
    r = errors(model="expectile", expectile=0.9, C=10)[1]
    assert r[r > 0].sum() / np.abs(r).sum() == pytest.approx(0.1, abs=0.02)
    svr = errors(fit_intercept=False, C=100)[0]
    assert svr.predict(np.full((1, 2), 100.0)) == 0


def test_a_search_tunes_each_formulation_by_its_own_score():
    models = ["nu", "mape", "expectile", LeastAbsolute, "sklearn-nu"]
    table = svrbench.tune(**DATA, models=models, kernels="rbf", trials=4, repeats=1, jobs=1)
    rows = table.set_index("model")
    assert set(rows.status[models[:3]]) == {"optimal"}
    assert rows.status["least-absolute"] == "uncertified"
    assert rows.backend["least-absolute"] == "clarabel"
    assert rows.mape["mape"] < 0.2
    assert rows.r2.drop(["nu", "sklearn-nu"]).min() > 0.4
    assert rows.r2["nu"] == pytest.approx(rows.r2["sklearn-nu"], abs=0.01)


def test_a_program_is_swept_reported_and_saved():
    options = {"kernels": "rbf", "backends": "clarabel,scs,native", "repeats": 2, "jobs": 1}
    table = svrbench.sweep(**DATA, models=["l1", LeastAbsolute], params={"epsilon": 0}, **options)
    own, peer = (table[table.model == name] for name in ("least-absolute", "l1"))
    assert dict(zip(own.backend, own.status, strict=True)) == {
        "clarabel": "uncertified",
        "scs": "uncertified",
        "native": "skipped",
    }
    for column in "r2", "n_support", "objective":
        assert own[column].mean() == pytest.approx(peer[column].mean(), rel=1e-3)
    assert call("report --out report.md").exit_code == 0
    assert "least-absolute" in Path("report.md").read_text("utf-8")
    svrbench.fit(**DATA, model=LeastAbsolute, save="own.svr")
    expected = svrbench.fit(**DATA, params={"epsilon": 0}, save="l1.svr").predict(FRAME)
    np.testing.assert_allclose(svrbench.load("own.svr").predict(FRAME), expected, rtol=2e-3)


def test_a_refit_never_takes_another_model_of_the_same_name():
    Path("mine.py").write_text(
        "import svrbench\n"
        "class Mine(svrbench.Model):\n"
        "    name = 'nu'\n"
        "    def penalty(self): return svrbench.Penalty(ridge=50)\n"
    )
    columns = FRAME[list("abc")]
    svrbench.fit(**DATA, model="nu", scale="none", params={"C": 100}, save="built-in.svr")
    try:
        svrbench.fit(**DATA, model="nu", plugin="mine.py", save="mine.svr")
        refit = svrbench.load("built-in.svr").fit(columns, Y).predict(columns)
    finally:
        installed.cache_clear()
    np.testing.assert_allclose(refit, NuSVR(C=100, tol=1e-9).fit(X, Y).predict(X), rtol=1e-3)
    with pytest.raises(svrbench.InputError, match="not the built-in one"):
        svrbench.load("mine.svr").fit(columns, Y)
