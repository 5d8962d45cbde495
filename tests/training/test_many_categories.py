"""A large table with many categories is kept sparse, and gives what its dense form gives."""

import io
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svrbench
from sample_plugins import Cauchy
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.training import preparation, sparse_rows


def shops(rows, categories):
    rng = np.random.default_rng(0)
    shop, x = rng.integers(categories, size=rows), rng.normal(size=rows)
    y = rng.normal(size=categories)[shop] + x + rng.normal(0, 0.3, rows)
    table = pd.DataFrame({"x": x, "shop": [f"shop{i}" for i in shop], "y": y})
    table.loc[::17, "x"], table.loc[::23, "shop"] = np.nan, None
    return table


SMALL = shops(200, 12)


def combination_on(table):
    return plan(
        build_spec(
            Spec, None, data=table, target="y", models="l1", kernels="rbf", backends="native"
        )
    )[0]


def make_all_sparse(monkeypatch):
    monkeypatch.setattr(preparation, "is_sparse", lambda *size: True)
    monkeypatch.setattr(sparse_rows, "is_very_sparse", lambda *size: True)


@dataclass(frozen=True)
class Squares(svrbench.FeatureKernel):
    name = "squares"

    def features(self, x):
        return np.hstack([x, x**2])


@dataclass(frozen=True)
class Spread(svrbench.ProfileKernel):
    name = "spread"
    width: float = 1.0

    def resolve(self, x, weights=None):
        return replace(self, width=float(x.std()))

    def profile(self, value):
        return np.exp(-value / self.width)


@pytest.mark.parametrize(
    ("rows", "categories", "is_sparse"),
    [(30_000, 900, True), (5_000, 300, False), (200_000, 90, True)],
)
def test_only_a_large_table_with_many_categories_is_sparse(rows, categories, is_sparse):
    combination = combination_on(shops(rows, categories))
    split = preparation.prepare(combination.source.table, combination.splitter, 0)
    assert sparse.issparse(split.x_train) == sparse.issparse(split.x_test) == is_sparse
    assert categories < 900 or combination.memory - 2**30 < 8 * rows * categories


@pytest.mark.parametrize("kernel", ["linear", "rbf", "multiscale", Cauchy, Squares, Spread])
def test_a_saved_model_predicts_as_the_dense_one(kernel, monkeypatch):
    new = SMALL.head(30).assign(shop=lambda table: table.shop.replace("shop3", "unheard of"))
    plugins = [] if isinstance(kernel, str) else [kernel]

    def predicted(model):
        with pytest.warns(UserWarning, match="new categories"):
            return model.predict(new)

    usual = svrbench.fit(data=SMALL, target="y", kernel=kernel, tol=1e-8)
    expected = predicted(usual)
    with monkeypatch.context() as patch:
        make_all_sparse(patch)
        svrbench.fit(data=SMALL, target="y", kernel=kernel, tol=1e-8).save("m.svr")
        loaded = svrbench.load("m.svr", plugins)
        assert predicted(loaded) == pytest.approx(expected, abs=2e-3)
        assert predicted(usual) == pytest.approx(expected)
    assert predicted(loaded) == pytest.approx(expected, abs=2e-3)
    assert sparse.issparse(loaded.model.rows) == (kernel not in (Squares, Spread))


@pytest.mark.parametrize(("kernel", "stays_sparse"), [("rbf", True), ("linear", False)])
def test_a_few_categories_stay_sparse_only_in_bundles(kernel, stays_sparse, monkeypatch):
    monkeypatch.setattr(preparation, "is_sparse", lambda *size: True)
    model = svrbench.fit(data=SMALL, target="y", kernel=kernel).model
    assert sparse.issparse(model.rows) == stays_sparse


def test_a_sweep_scores_as_on_dense_rows(monkeypatch):
    grids = [
        {"models": "l1,sklearn,boosting,pls", "kernels": ["rbf", Squares]},
        {"models": "l2", "kernels": "matern", "params": {"widths": "learned"}},
        {"models": "l2", "kernels": ["rbf", Squares], "params": {"cell_size": 100}},
    ]
    options = {
        "data": SMALL,
        "target": "y",
        "grids": grids,
        "backends": "native",
        "jobs": 1,
    }
    expected = svrbench.sweep(**options)
    make_all_sparse(monkeypatch)
    found = svrbench.sweep(**options, force=True)
    assert set(found.status) == {"optimal", "uncertified"}
    assert list(found.r2) == pytest.approx(list(expected.r2), abs=1e-3)


def test_baselines_take_sparse_rows_and_still_see_rare_levels(monkeypatch):
    options = {"data": shops(3000, 300), "target": "y", "models": "ridge,boosting", "jobs": 1}
    options["params"] = {"n_estimators": 100}
    expected = svrbench.sweep(**options).r2
    monkeypatch.setattr(preparation, "is_sparse", lambda *size: True)
    found = svrbench.sweep(**options, force=True).r2
    assert found[0] == pytest.approx(expected[0], abs=1e-3)
    assert found[1] > expected[1]


def test_a_sparse_linear_fit_bears_a_large_offset():
    table = shops(600, 100).dropna()
    x = np.column_stack([table.x + 1e6, pd.get_dummies(table.shop)])
    fits = [
        svrbench.SVR(kernel="linear", tol=1e-7).fit(r, table.y) for r in (sparse.csr_matrix(x), x)
    ]
    assert fits[0].gap_ <= 1e-7
    assert fits[0].predict(x) == pytest.approx(fits[1].predict(x), abs=2e-3)


def test_a_file_whose_indices_are_out_of_range_is_refused(monkeypatch):
    make_all_sparse(monkeypatch)
    svrbench.fit(data=SMALL, target="y").save("m.svr")
    with zipfile.ZipFile("m.svr") as sound, zipfile.ZipFile("bad.svr", "w") as bad:
        for name in sound.namelist():
            content = io.BytesIO(sound.read(name))
            if name == "rows-indices.npy":
                indices, content = np.load(content), io.BytesIO()
                np.save(content, indices + 1_000)
            bad.writestr(name, content.getvalue())
    with pytest.raises(svrbench.InputError, match="damaged"):
        svrbench.load("bad.svr")
