from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import clone

import svrbench
from commands import call
from svrbench import SVR
from svrbench.training import several_targets

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 3))
Y = np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2], X.sum(axis=1)]) + RNG.normal(
    0, 0.1, X.shape
)
TABLE = pd.DataFrame(X, columns=[*"abc"]).assign(**{"p, net": Y[:, 0], "q": Y[:, 1]})
TARGETS = ["p, net", "q"]
ONE = {"models": "l1", "kernels": "rbf", "backends": "native", "jobs": 1, "progress": False}


class Counted(svrbench.Kernel):
    name = "counted"
    definite = True
    entries = 0

    def __call__(self, a, b):
        Counted.entries += len(a) * len(b)
        return np.exp(-np.abs(a[:, None] - b).sum(axis=2) / 3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_each_column_of_y_is_fitted_as_by_libsvm(kernel):
    weights = np.arange(150) % 3
    ours = SVR(kernel=kernel, gamma=0.3, tol=1e-9).fit(X, Y, weights)
    theirs = [svm.SVR(kernel=kernel, gamma=0.3, tol=1e-6).fit(X, y, weights) for y in Y.T]
    assert ours.predict(X) == pytest.approx(
        np.column_stack([s.predict(X) for s in theirs]), abs=1e-3
    )
    assert ours.dual_coef_.shape == (3, len(ours.support_))
    if kernel == "linear":
        assert ours.coef_ == pytest.approx(np.vstack([s.coef_ for s in theirs]), abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"widths": "learned"},
        {"cell_size": 40},
        {"kernel": "sigmoid"},
        {"kernel": "precomputed"},
        {"kernel": lambda a, b: (a @ b.T + 1) ** 2},
        {"model": "l2", "backend": "osqp"},
    ],
)
@pytest.mark.parametrize("rows_for_threads", [0, 800])
def test_they_are_the_separate_fits(options, rows_for_threads, monkeypatch):
    monkeypatch.setattr(several_targets, "_WORTH_THREADS", rows_for_threads)
    x = np.exp(X @ X.T / 9) if options.get("kernel") == "precomputed" else X
    separate = np.column_stack([SVR(**options).fit(x, y).predict(x) for y in Y.T])
    svr = SVR(**options).fit(x, Y)
    assert svr.predict(x) == pytest.approx(separate, abs=1e-6)
    assert svr.fit(x, Y[:, 0]).predict(x) == pytest.approx(separate[:, 0])


def test_the_kernel_is_computed_once_for_all_targets():
    def entries(y):
        Counted.entries = 0
        SVR(kernel=Counted).fit(X, y).predict(X)
        return Counted.entries

    assert entries(Y) < 1.3 * entries(Y[:, 0])


def test_one_file_predicts_all_as_separate_fits_do():
    table = TABLE.assign(q=TABLE.q.mask(TABLE.index < 20))
    svrbench.fit(data=table, target=TARGETS, progress=False).save("m.svr")
    model = svrbench.load("m.svr")
    assert (model.features, model.targets) == ([*"abc"], TARGETS)
    for at, target in enumerate(TARGETS):
        alone = svrbench.fit(data=table[[*"abc", target]], target=target, progress=False)
        assert model.predict(X)[:, at] == pytest.approx(alone.predict(X))
        assert model.predict_interval(X)[:, at] == pytest.approx(alone.predict_interval(X))
        assert model.for_target(target).intercept == pytest.approx(alone.intercept)
    assert clone(model).fit(X, Y[:, :2]).score(X, Y[:, :2]) > 0.7


def test_a_sweep_scores_each_as_its_own_sweep_does():
    both = svrbench.sweep(data=TABLE, target=TARGETS, **ONE)
    assert list(both.dataset) == ["data:p, net", "data:q"]
    alone = [svrbench.sweep(data=TABLE[[*"abc", t]], target=t, force=True, **ONE) for t in TARGETS]
    assert list(both.r2) == pytest.approx([table.r2[0] for table in alone])


def test_the_commands_tune_predict_and_explain_them():
    TABLE.to_csv("t.csv", index=False)
    flags = "--data t.csv --model l2 --kernel rbf,linear --trials 3 --jobs 1 --save m.svr"
    assert call(f"tune {flags} --target q --target", "p, net").output.count("test rows") >= 2
    assert call("predict m.svr t.csv --out p.csv --interval 0.8").exit_code == 0
    added = [f"{kind}_{t}" for t in ("q", "p, net") for kind in ("prediction", "lower", "upper")]
    assert list(pd.read_csv("p.csv"))[5:] == added
    assert call("explain m.svr t.csv --out e.csv").exit_code == 0
    first = pd.read_csv("e.csv").groupby("target").column.first()
    assert (first["p, net"], first["q"] in "bc") == ("a", True)


def test_a_target_cannot_be_a_feature_of_another():
    with pytest.raises(svrbench.InputError, match="'q' is a target"):
        svrbench.fit(data=TABLE, target=TARGETS, features=["a", "q"])


@pytest.mark.parametrize(("in_schema", "in_flags"), [(TARGETS, None), ("q", TARGETS)])
def test_a_schema_may_name_them(in_schema, in_flags):
    TABLE.to_csv("t.csv", index=False)
    Path("s.toml").write_text(svrbench.schema("t.csv", target=in_schema), "utf-8")
    model = svrbench.fit(data="t.csv", schema="s.toml", target=in_flags, progress=False)
    assert (model.features, model.targets) == ([*"abc"], TARGETS)


@pytest.mark.parametrize(("y", "names"), [(Y[:, :2], ["y1", "y2"]), (TABLE[TARGETS], TARGETS)])
def test_each_column_of_a_pairs_y_is_a_target(y, names, capsys):
    model = svrbench.fit(data=(X[:100], y[:100]), test_data=(X[100:], y[100:]))
    assert model.targets == names
    printed = capsys.readouterr().err
    for at, name in enumerate(names):
        alone = svrbench.fit(data=(X[:100], Y[:100, at]))
        assert model.predict(X)[:, at] == pytest.approx(alone.predict(X))
        assert f"of {name}: R² {alone.score(X[100:], Y[100:, at]):.4g}" in printed
    with pytest.raises(svrbench.InputError, match="2 targets, and test_data has 3"):
        svrbench.fit(data=(X, y), test_data=(X, Y))


def test_the_table_is_described_once_with_what_differs_by_target():
    TABLE.assign(q=TABLE.q.mask(TABLE.index < 20)).to_csv("t.csv", index=False)
    printed = call("tune --data t.csv --dry-run --target q --target", "p, net").output
    assert printed.splitlines()[:4] == [
        "t: up to 150 rows, 3 feature columns, targets q, p, net",
        "- text in utf-8, separated by commas",
        "- features: a, b, c",
        "- for 'q', left out 20 rows with no target",
    ]
    assert (printed.count("features:"), printed.count("left out")) == (1, 1)
