import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

import oracle
import svrbench
from commands import call
from sample_plugins import Cauchy, Lazy, Mean
from svrbench import FitError, InputError
from svrbench.tracking.location import sqlite_uri

FORMAT_1 = Path(__file__).with_name("format-1.svr")


def houses(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"H{seed}-{row}" for row in range(rows)],
            "Size": rng.uniform(30, 200, rows).round(1),
            "zone": rng.choice(["north", "south", "east"], rows),
            "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )
    frame["price"] = 2 * frame.Size + 50 * (frame.zone == "east") + rng.normal(0, 5, rows)
    frame.loc[::7, "Size"] = frame.loc[3::11, "zone"] = None
    return frame


def fitted(**options):
    return svrbench.fit(**{"data": houses(), "target": "price", "progress": False} | options)


def rewritten(change):
    """The file of format 1, with `change` applied to its members."""
    with zipfile.ZipFile(FORMAT_1) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members.pop("model.json"))
    change(header, members)
    with zipfile.ZipFile("changed.svr", "w") as archive:
        for name, content in {"model.json": json.dumps(header), **members}.items():
            archive.writestr(name, content)
    return "changed.svr"


def test_every_model_and_kernel_predicts_the_same_in_another_process():
    new, expected = houses(20, seed=1), {}
    new.to_parquet("new.parquet")
    for name in [*oracle.MODELS, "quantile", "sklearn", "sklearn-nu"]:
        for kernel in oracle.KERNELS:
            model = fitted(model=name, kernel=kernel)
            model.save(f"{name}-{kernel}.svr")
            expected[f"{name}-{kernel}.svr"] = model.predict(new).tolist()
    script = """if True:
        import glob, json, svrbench
        files = glob.glob("*.svr")
        print(json.dumps({f: svrbench.load(f).predict("new.parquet").tolist() for f in files}))
    """
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == expected


@pytest.mark.parametrize(("model", "atol"), [("l1", 0.01), ("sklearn", 0.5)])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_it_predicts_as_a_scikit_learn_pipeline_does(model, kernel, atol):
    train, new = houses(), houses(20, seed=1)
    new.loc[0, "zone"] = "west"
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["Size"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["zone"]),
    )
    svr = TransformedTargetRegressor(SVR(kernel=kernel, tol=1e-9), transformer=StandardScaler())
    expected = make_pipeline(columns, svr).fit(train, train.price).predict(new)
    ours = fitted(model=model, kernel=kernel, drop="sold", tol=1e-10)
    np.testing.assert_allclose(ours.predict(new), expected, atol=atol)


def test_a_file_of_format_1_still_predicts():
    new = pd.DataFrame({"sold": ["2024-03-01", None], "zone": ["East", None], "size": [None, 80]})
    np.testing.assert_allclose(
        svrbench.load(FORMAT_1).predict(new), [290.51778477, 175.07919296], rtol=1e-9
    )


def test_predict_matches_columns_by_name_and_keeps_the_users_cells():
    houses().to_csv("train.csv", index=False)
    assert call("fit --data train.csv --target price --save m.svr").exit_code == 0
    Path("new.csv").write_text(
        "ZONE;=code;size;sold;prediction\nwest;007;80,5;25.12.2024;NA\n\n;=1+1;?;01.02.2024;-5\n"
    )
    result = call("predict m.svr new.csv --out out.csv")
    assert "zone (west)" in result.stdout
    out = pd.read_csv("out.csv", sep=";", dtype=str, keep_default_na=False)
    assert list(out) == ["ZONE", "'=code", "size", "sold", "prediction", "prediction_new"]
    assert out.to_numpy()[:, :5].tolist() == [
        ["west", "007", "80,5", "25.12.2024", "NA"],
        ["", "'=1+1", "?", "01.02.2024", "-5"],
    ]
    clean = {"Size": [80.5, None], "zone": ["west", None], "sold": ["2024-12-25", "2024-02-01"]}
    expected = svrbench.load("m.svr").predict(pd.DataFrame(clean))
    np.testing.assert_allclose(
        out.prediction_new.str.replace(",", ".").astype(float), expected, rtol=1e-12
    )


def test_a_missing_column_is_named_and_the_input_is_never_overwritten():
    Path("new.csv").write_text("Size,sold\n80,2024-01-01\n")
    missing = call("predict", FORMAT_1, "new.csv", "--out", "out.csv")
    assert (missing.exit_code, "needs the column 'zone'" in missing.stderr) == (2, True)
    assert "would overwrite" in call("predict", FORMAT_1, "new.csv", "--out", "new.csv").stderr
    assert not Path("out.csv").exists()


def test_columns_without_names_are_placed_by_their_count():
    x, y = oracle.wave()
    np.savetxt("train.txt", np.column_stack([y, x]))
    np.savetxt("new.txt", x)
    model = svrbench.fit(data="train.txt", target=1, progress=False)
    expected = svrbench.fit(data=(x, y)).predict(x)
    for data in "train.txt", "new.txt", x:
        np.testing.assert_allclose(model.predict(data), expected, atol=1e-9)
    with pytest.raises(InputError, match="the model takes 3"):
        model.predict(x[:, :2])


def test_one_feature_and_one_row_are_enough():
    model = fitted(features="Size")
    Path("new.csv").write_text("size\n80\n")
    assert model.predict("new.csv") == model.predict([[80]])


def test_mlflow_loads_the_logged_model(monkeypatch):
    Path("uv.lock").touch()
    Path("pyproject.toml").touch()
    houses().to_csv("train.csv", index=False)
    out = call("tune --data train.csv --target price --model l1 --kernel rbf --trials 3 --save m")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(Path("mlruns/mlflow.db").absolute()))
    logged = mlflow.pyfunc.load_model(next(w for w in out.stdout.split() if "models:/" in w))
    new = houses(5, seed=1)
    np.testing.assert_array_equal(logged.predict(new), svrbench.load("m").predict(new))
    assert not list(Path("mlruns").rglob("uv.lock"))


def test_a_kernel_of_ones_own_is_saved_and_named_when_absent():
    model = fitted(kernel=Cauchy(width=2))
    model.save("m.svr")
    with pytest.raises(InputError, match="needs the kernel 'cauchy'"):
        svrbench.load("m.svr")
    again = svrbench.load("m.svr", plugins=[Cauchy])
    np.testing.assert_array_equal(again.predict(houses()), model.predict(houses()))


@dataclass(frozen=True)
class Opaque(Cauchy):
    name = "opaque"
    link: object = np.tanh


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": Mean}, InputError, "baseline 'mean' cannot be saved"),
        ({"kernel": Opaque}, InputError, "kernel 'opaque' cannot be saved"),
        ({"params": {"C": [1, 2]}}, InputError, "Give one C"),
        ({"backend": Lazy}, FitError, "could not be certified"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(options, error, message):
    Path("m.svr").write_text("old")
    with pytest.raises(error, match=message):
        fitted(**options, save="m.svr")
    assert Path("m.svr").read_text() == "old"


def test_a_cut_off_or_foreign_file_is_refused():
    whole = FORMAT_1.read_bytes()
    flipped = whole.replace(b'"intercept": ', b'"intercept":1')
    for content in b"", whole[: len(whole) // 2], whole[:-5], flipped, pickle.dumps(SVR()):
        Path("bad.svr").write_bytes(content)
        with pytest.raises(InputError, match="not a svrbench model, or is cut off"):
            svrbench.load("bad.svr")


def test_a_newer_file_and_an_absent_package_are_explained():
    with pytest.raises(InputError, match=r"has format 99.*Upgrade"):
        svrbench.load(rewritten(lambda header, _: header.update(version=99)))
    with pytest.raises(InputError, match="Install the package svrbench-far"):
        svrbench.load(
            rewritten(lambda h, _: h["kernel"].update(name="far", package="svrbench-far"))
        )


def test_loading_runs_no_code():
    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    np.save(content := io.BytesIO(), np.array([Trap()]))
    path = rewritten(lambda _, members: members.update({"rows.npy": content.getvalue()}))
    with pytest.raises(InputError, match="not a svrbench model"):
        svrbench.load(path)
    assert not Path("sprung").exists()
