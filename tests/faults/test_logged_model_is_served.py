"""A logged model carries its code, has a signature, and is found by the commands that are printed.

These tests use no network. tests/serve_logged_model.py has MLflow build a real environment.
"""

import json
import os
import re
import shlex
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import scoring_server

import svrbench
from commands import SVRBENCH, call
from posix_only import needs_bash

FIT = "fit --data houses.csv --target price --save houses.svr"
KERNEL = """
import svrbench
from bells import bell

class Mine(svrbench.Kernel):
    name = "mine"

    def __call__(self, a, b):
        return bell(((a[:, None] - b) ** 2).sum(axis=2))
"""
BELLS = """
import numpy as np

def bell(value):
    import yaml
    return np.exp(-value)
"""
ROWS = {
    "whole numbers": [{"size": 80, "zone": "east", "sold": "2024-03-01", "load": 5}],
    "missing values": [
        {"size": None, "zone": None, "sold": None, "load": None},
        {"size": 61.5, "zone": "north", "sold": "2024-03-01", "load": 7},
    ],
    "as in training": [{"size": 80, "zone": "East", "sold": "03/04/2024", "load": "5 kg"}],
    "extra columns": [{"note": "x", "load": 5, "sold": "25/12/2024", "zone": "east", "size": 80}],
}


def write_houses():
    rng = np.random.default_rng(0)
    size, load = rng.uniform(30, 200, 40), rng.integers(1, 10, 40)
    houses = {
        "size": size,
        "zone": np.resize(["north", "east", "south"], 40),
        "sold": pd.date_range("2024-01-01", periods=40, freq="9D").strftime("%d/%m/%Y"),
        "load": [f"{kilograms} kg" for kilograms in load],
        "price": size + 9 * load + np.arange(40) ** 1.5,
    }
    pd.DataFrame(houses).to_csv("houses.csv", index=False)


def logged_folder():
    (description,) = Path("mlruns").absolute().rglob("MLmodel")
    return description.parent


def requirements():
    return (logged_folder() / "requirements.txt").read_text().splitlines()


def printed(output, label):
    assert label in output
    return output.partition(label)[2].splitlines()[0].strip()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """One model, from its file and from MLflow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("logged"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        write_houses()
        call(FIT)
        return svrbench.load("houses.svr"), mlflow.pyfunc.load_model(str(logged_folder()))


def post(logged, body):
    """The status and the JSON with which MLflow's server answers a body of CSV text or of JSON."""
    request = (
        (body, "text/csv") if isinstance(body, str) else (json.dumps(body), "application/json")
    )
    try:
        answer = scoring_server.invocations(*request, logged, logged.metadata.get_input_schema())
    except MlflowException as error:
        return error.get_http_status_code(), json.loads(error.serialize_as_json())
    return answer.status, json.loads(answer.response)


def predict_from_the_wheels_alone():
    """Predict in a process that has the libraries, but only the model's svrbench and plugins."""
    assert not [line for line in requirements() if line.startswith(("svrbench", "bells"))]
    unpacked = Path("unpacked").absolute()
    unpacked.mkdir()
    for wheel in (line for line in requirements() if line.endswith(".whl")):
        zipfile.ZipFile(logged_folder() / wheel).extractall(unpacked)
    script = f"""if True:
        import json, sys
        sys.path += {[str(unpacked), *site.getsitepackages()]}
        import mlflow, pandas
        model = mlflow.pyfunc.load_model({str(logged_folder())!r})
        print(json.dumps(model.predict(pandas.read_csv("houses.csv")).tolist()))
        assert sys.modules["svrbench"].__file__.startswith({str(unpacked)!r})
    """
    return json.loads(subprocess.check_output([sys.executable, "-IS", "-c", script]))


@pytest.mark.parametrize("source", ["folder", "file"])
def test_it_carries_svrbench_and_its_kernel_and_asks_no_index_for_them(source):
    write_houses()
    (own := Path("own")).mkdir()
    (own / "bells.py").write_text(BELLS)
    (own / "mine.py").write_text(KERNEL)
    if source == "folder":  # what `pip install -e` leaves
        (about := own / "svrbench_mine-1.0.dist-info").mkdir()
        (about / "METADATA").write_text("Name: svrbench-mine\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text("[svrbench]\nmine = mine\n")
    flags = ["--kernel", "mine", *(["--plugin", "own/mine.py"] if source == "file" else [])]
    environment = os.environ | {"PYTHONPATH": str(own)}
    output = subprocess.check_output([*SVRBENCH, *FIT.split(), *flags], env=environment, text=True)
    Path("NEW.csv").write_text(Path("houses.csv").read_text())
    predict = shlex.split(printed(output, "Use it:"))
    subprocess.run([*SVRBENCH, *predict[1:]], env=environment, check=True)
    own.rename("gone")
    np.testing.assert_allclose(predict_from_the_wheels_alone(), pd.read_csv("FILE.csv").prediction)
    pins = dict(line.lower().split("==") for line in requirements() if not line.endswith(".whl"))
    assert (pins["numpy"], "pyyaml" in pins, "pytest" in pins) == (np.__version__, True, False)


def test_its_requirements_change_with_its_code_and_only_then():
    """MLflow reuses an environment for the same requirements, so it would run the older code."""
    write_houses()
    Path("bells.py").write_text(BELLS)
    Path("mine.py").write_text(KERNEL)
    script = f"""if True:
        from svrbench.cli import main
        for edit in "", "", "# edited":
            open("bells.py", "a").write(edit)
            main({FIT.split()} + ["--kernel=mine", "--plugin=mine.py"], standalone_mode=False)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
    lists = [path.read_text() for path in Path("mlruns").rglob("requirements.txt")]
    assert (len(lists), len(set(lists))) == (3, 2)


def test_its_signature_names_its_columns(models):
    _, logged = models
    assert logged.metadata.signature is not None
    assert logged.metadata.signature.inputs.input_names() == ["size", "zone", "sold", "load"]


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
def test_a_request_is_read_as_predict_reads_it(models, rows):
    saved, logged = models
    frame = pd.DataFrame(rows)
    expected = saved.predict(frame)
    np.testing.assert_array_equal(logged.predict(frame), expected)
    for body in (
        {"dataframe_records": rows},
        {"dataframe_split": json.loads(frame.to_json(orient="split"))},
        {"inputs": rows},
        {"instances": rows},
        frame.to_csv(index=False),
    ):
        assert post(logged, body) == (200, {"predictions": pytest.approx(expected, rel=1e-12)})


def test_a_frame_keeps_the_meaning_of_its_types(models):
    saved, logged = models
    typed = {
        "size": pd.array([80, None], "Int64"),
        "zone": pd.Categorical([None, "east"]),
        "sold": pd.to_datetime(["2024-03-01", None]),
        "load": np.float32([5, 2.5]),
    }
    frame = pd.DataFrame(typed, index=[7, 7])
    np.testing.assert_array_equal(logged.predict(frame), saved.predict(frame))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"size": 80, "sold": "2024-03-01", "load": 5}, r"missing inputs \['zone'\]"),
        ({"size": 80, "zone": "east", "sold": "2024-03-01", "load": "5 lb"}, "Error: .*load.*kg"),
    ],
)
def test_a_bad_request_is_told_which_column(models, row, message):
    status, answer = post(models[1], {"dataframe_records": [row]})
    assert status == 400
    assert re.search(message, answer["message"])


def test_a_model_of_unnamed_columns_takes_arrays_and_counts_their_columns():
    x = np.random.default_rng(0).integers(0, 50, (30, 3))
    saved = svrbench.fit(data=(x, np.sin(x).sum(axis=1)), save="m.svr", progress=False)
    logged = mlflow.pyfunc.load_model(str(logged_folder()))
    np.testing.assert_array_equal(logged.predict(x), saved.predict(x))
    assert post(logged, {"inputs": x.tolist()}) == (200, {"predictions": list(saved.predict(x))})
    assert "takes 3" in post(logged, {"inputs": [[1, 2]]})[1]["message"]


@needs_bash
def test_the_printed_address_and_command_name_the_store(tmp_path, monkeypatch):
    (folder := tmp_path / "ann's $work").mkdir()
    monkeypatch.chdir(folder)
    write_houses()
    output = call(FIT).stdout
    monkeypatch.chdir(tmp_path)
    uri, _, tracking_uri = printed(output, "In MLflow:").partition(" in ")
    assert tracking_uri
    assert mlflow.MlflowClient(tracking_uri).get_logged_model(uri.removeprefix("models:/"))
    # The same command, but that it fetches the model instead of building an environment for it.
    serve, _, _ = printed(output, "Serve it:").partition(" --env-manager")
    fetch = serve.replace("models serve -m", "artifacts download -d fetched -u")
    subprocess.run(["bash", "-c", fetch], env=os.environ | {"PATH": os.defpath}, check=True)
    assert Path("fetched/MLmodel").exists()


@pytest.mark.filterwarnings("ignore:Query string argument")  # SQLite has no use for a password
@pytest.mark.parametrize("in_environment", [False, True])
def test_the_stores_password_is_not_printed(in_environment, monkeypatch):
    write_houses()
    address = f"sqlite:///{Path.cwd()}/team.db?password=hunter2"
    if in_environment:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    output = call(FIT if in_environment else f"{FIT} --tracking-uri {address}").stdout
    assert "hunter2" not in output
    assert "team.db" in printed(output, "In MLflow:")
    assert ('="$MLFLOW_TRACKING_URI"' if in_environment else "in place of ***") in output


def test_the_command_that_fit_suggests_for_several_combinations_accepts_them():
    flags = "--data sinc --model quantile --param quantile=0.2,0.8"
    (advice,) = re.findall(
        "`svrbench (.*?)`", " ".join(call(f"fit {flags} --save m").stderr.split())
    )
    assert call(f"{advice.replace('--save', '--save m')} {flags} --dry-run").exit_code == 0
