from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import r2_score

import svrbench
from commands import call
from svrbench.training import preparation


def table(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["idle", "strong", "spare", "weak"])
    frame["zone"], frame["same"] = rng.choice([*"abc", "<b>$x$"], rows), 1.0
    effect = 3 * np.sin(frame.strong) + 2.5 * (frame.zone == "a") + 0.5 * frame.weak
    return frame.assign(y=effect + rng.normal(0, 0.2, rows))


NEW = table(400, 1)


@pytest.fixture(scope="module")
def model():
    return svrbench.fit(data=table(600, 0), target="y", params={"C": 10}, progress=False)


@pytest.mark.parametrize(("score", "scoring"), [(None, "r2"), ("mae", "neg_mean_absolute_error")])
def test_importance_is_scikit_learns(model, score, scoring):
    x = NEW.drop(columns="y")
    theirs = permutation_importance(model, x, NEW.y, scoring=scoring, n_repeats=12, random_state=0)
    ours = svrbench.explain(model, NEW, score=score, repeats=12).table.set_index("column")
    assert list(ours.index[:3]) == ["strong", "zone", "weak"]
    ours = ours.loc[x.columns]
    assert (abs(ours.importance - theirs.importances_mean) <= 1.5 * theirs.importances_std).all()
    assert list(ours.spread) == pytest.approx(theirs.importances_std, rel=0.8)


def test_effects_are_scikit_learns_partial_dependence(model):
    rows = NEW[:200]
    found = svrbench.explain(model, rows)
    effect = found._explainers[0].effects(found.parts[0].importances)[0]
    grid = {"strong": effect.values}
    theirs = partial_dependence(model, rows.drop(columns="y"), ["strong"], custom_values=grid)
    assert effect.means == pytest.approx(theirs["average"][0])


def test_sparse_rows_give_the_same(model, monkeypatch):
    expected = svrbench.explain(model, NEW).table
    monkeypatch.setattr(preparation, "is_sparse", lambda *size: True)
    pd.testing.assert_frame_equal(svrbench.explain(model, NEW).table, expected)


def test_it_scores_the_labelled_rows_and_knows_the_training_rows(model):
    rows = NEW.assign(y=NEW.y.mask(NEW.index < 100))
    r2 = r2_score(NEW.y[100:], model.predict(NEW[100:]))
    findings = svrbench.explain(model, rows).findings
    assert f"300 labelled rows of the table: R² {r2:.4g}" in findings[0]
    assert findings[1:] == ["The prediction of y depends most on strong, zone, weak."]
    assert "fitted on these rows" in svrbench.explain(model, table(600, 0)[:300]).findings[1]
    mixed = pd.concat([table(600, 0)[:100], NEW])
    assert "fitted on about 20% of these rows" in svrbench.explain(model, mixed).findings[1]


@pytest.mark.parametrize("options", [{}, {"group": "shop"}, {"weights": "shop"}, {"time": "day"}])
def test_on_its_training_table_it_scores_as_a_sweep_does_on_test_rows(options):
    rows = table(200, 0).assign(shop=np.arange(200) // 10 + 1, day=np.arange(200)[::-1])
    given = {"data": rows, "target": "y", "params": {"C": 100}, "progress": False, **options}
    (r2,) = svrbench.sweep(models="l1", kernels="rbf", backends="native", jobs=1, **given).r2
    found = svrbench.explain(svrbench.fit(**given), rows, weights=options.get("weights"))
    assert float(found.findings[0].split("R² ")[1].split(",")[0]) == pytest.approx(r2, abs=2e-3)
    assert "fitted on 160 other rows" in found.findings[1]


def test_the_command_writes_the_table_and_a_page(model, page):
    model.save("m.svr")
    NEW.to_csv("new.csv", index=False)
    printed = call("explain m.svr new.csv --out t.csv").output
    assert printed.index("strong") < printed.index("zone") < printed.index("weak")
    pd.testing.assert_frame_equal(pd.read_csv("t.csv"), svrbench.explain(model, NEW).table)
    assert call("explain m.svr new.csv --out page.html").exit_code == 0
    page.goto(Path("page.html").resolve().as_uri())
    assert page.locator("svg:visible").count() == 1 + 6 + 2
    assert page.locator("svg:visible text", has_text="<b>$x$").count() == 1


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (NEW.drop(columns="y"), "", "needs the column 'y'"),
        (NEW.assign(y=np.nan), "", "0 rows with a value"),
        (NEW.assign(y=1.0), "", "undefined"),
        (NEW, "--out new.csv", "overwrite"),
        (NEW, "--repeats 0", "at least 2"),
    ],
)
def test_bad_input_is_refused(model, rows, flags, words):
    model.save("m.svr")
    rows.to_csv("new.csv", index=False)
    result = call(f"explain m.svr new.csv {flags}")
    assert result.exit_code == 2
    assert words in result.output


def test_weights_count_as_copies(model):
    rows = NEW.assign(w=NEW.index % 3)
    r2 = r2_score(rows.y, model.predict(NEW), sample_weight=rows.w)
    assert f"R² {r2:.4g}" in svrbench.explain(model, rows, weights="w").findings[0]


def test_new_rows_with_the_same_few_values_are_not_taken_for_training_rows():
    def rounded(rows):
        return rows[["zone", "y"]].assign(strong=np.sign(rows.strong))

    model = svrbench.fit(data=rounded(table(400, 0)), target="y", progress=False)
    assert "fitted on" not in str(svrbench.explain(model, rounded(NEW)))


def test_a_forecast_is_judged_on_later_rows_with_their_history():
    days = pd.date_range("2024-01-01", periods=300)
    noise = np.random.default_rng(0).normal(size=300)
    series = pd.DataFrame({"day": days, "y": 10 * np.sin(np.arange(300) / 3) + noise})
    model = svrbench.fit(data=series[:250], target="y", lags="1d,5d", progress=False)
    r2 = r2_score(series.y[250:], model.predict(series)[250:])
    findings = svrbench.explain(model, series).findings
    assert f"50 labelled rows of the table: R² {r2:.4g}" in findings[0]
    assert findings[-1].startswith("The prediction of y depends most on earlier values of y")
    assert "45 labelled rows" in svrbench.explain(model, series[250:]).findings[0]
    with pytest.raises(svrbench.InputError, match="reaching back 5d"):
        svrbench.explain(model, series[296:])
