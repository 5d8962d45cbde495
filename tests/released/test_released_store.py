"""A store that f7a287f wrote opens whole, and can be added to."""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import SMALL, client, stored_runs
from released.new_rows import NEW_ROWS

HERE = Path(__file__).parent
CHANGED = ("MSE", "RMSE", "Time, s", "Ratio", "From the best", "p")


def unpack():
    """Put the store in the current folder, beside the report and the table that it gave."""
    with tarfile.open(HERE / "store.tar.xz") as archive:
        archive.extractall(filter="data")
    for name in "mlflow", "journal":
        script = Path(f"{name}.sql").read_text("utf-8").replace("{FOLDER}", str(Path.cwd()))
        with closing(sqlite3.connect(f"mlruns/{name}.db")) as db:
            db.executescript(script)


def assert_has_the_released_rows(table):
    released = pd.read_json("table.json", orient="table")
    kept = table[table.run_id.isin(released.run_id)].reset_index(drop=True)
    as_json = kept[released.columns].to_json(orient="records", double_precision=15)
    assert json.loads(as_json) == json.loads(Path("table.json").read_text("utf-8"))["data"]


def table_cells(path):
    """The cells of a report's tables, less MSE, which is now RMSE, the backends' times, and the
    intervals and p-values, which runs without predictions no longer have.
    """
    rows, header = [], []
    for line in Path(path).read_text("utf-8").splitlines():
        cells = re.sub(r" ± \S+", "", line).split("|") if line.startswith("|") else []
        header = cells and (header or cells)
        rows += [[c for c, name in zip(cells, header, strict=True) if name.strip() not in CHANGED]]
    return [row for row in rows if row]


def test_the_report_and_the_results_table_are_the_same():
    unpack()
    report = svrbench.report("now.md")
    assert_has_the_released_rows(report.table)
    assert set(report.table.status) == {"optimal", "skipped", "failed"}
    leaders = [
        text for text in json.loads(Path("findings.json").read_text("utf-8")) if text[:3] == "On "
    ]
    assert [text for text in report.findings if "the most accurate of" in text] == leaders
    assert sum("no verdict is possible" in text for text in report.findings) == 2
    assert report.table.level_with_best.isna().all()
    speed = report.findings[-2]
    # Its `solve_time` left out the shared matrix, so only its `fit_time` is on equal terms.
    raced = report.table.query("status == 'optimal' and inner_score.isna()")
    times = raced.pivot_table("fit_time", ["dataset", "model", "kernel", "split"], "backend")
    ratio = np.exp(np.log(times.libsvm / times.native).mean())
    assert speed.startswith("The fastest backend is native: it certified 12 of 12 problems at tol=")
    assert speed.endswith(f"libsvm is next, and takes {ratio:.2f} times as long.")
    now = table_cells("now.md")
    assert [row for row in now if row in table_cells("report.md")] == table_cells("report.md")


def test_a_sweep_adds_to_it_and_keeps_its_runs():
    unpack()
    before = {run.info.run_id: run.to_dictionary() for run in stored_runs()}
    added = svrbench.sweep(**SMALL | {"data": "houses.csv", "models": "glmm"}, target="y")
    after = {run.info.run_id: run.to_dictionary() for run in stored_runs()}
    assert after.keys() - before.keys() == set(added.run_id)
    assert {run_id: after[run_id] for run_id in before} == before
    assert_has_the_released_rows(svrbench.report().table)


def test_every_answer_in_the_journal_is_read(monkeypatch):
    """A record's key holds a hash of the code, so each is first given the key of a present fit."""
    unpack()
    with closing(sqlite3.connect("mlruns/journal.db")) as released:
        records = {n: json.loads(r) for n, r in released.execute("SELECT rowid, result FROM fits")}
        sweep = SMALL | {"params": {"n_samples": 30}, "repeats": len(records)}
        with monkeypatch.context() as patch:
            Path("elsewhere").mkdir()
            patch.chdir("elsewhere")
            svrbench.sweep(**sweep)
        with closing(sqlite3.connect("elsewhere/mlruns/journal.db")) as present:
            keys = [key for (key,) in present.execute("SELECT key FROM fits")]
        with released:
            pairs = zip(keys, records, strict=True)
            released.executemany("UPDATE fits SET key = ? WHERE rowid = ?", pairs)
    table = svrbench.sweep(**sweep).set_index("solve_time", drop=False)
    answers = [record["figures"] for record in records.values() if record["status"] == "optimal"]
    assert len(answers) > 30
    for metrics in answers:
        assert table.loc[metrics["solve_time"], list(metrics)].to_dict() == metrics


def test_the_search_keeps_its_trials():
    unpack()
    (search,) = [run for run in stored_runs() if "best_so_far" in run.data.metrics]
    trials = pd.read_csv(client().download_artifacts(search.info.run_id, "trials.csv", "."))
    assert len(trials) == 3 * 3


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_logged_model_loads_and_predicts_the_same(monkeypatch):
    unpack()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path.cwd()}/mlruns/mlflow.db")
    (logged,) = client().search_logged_models([stored_runs()[0].info.experiment_id])
    predictions = mlflow.pyfunc.load_model(logged.model_uri).predict(NEW_ROWS["tuned"]["frame"])
    released = json.loads((HERE / "predictions.json").read_text("utf-8"))["tuned"]["predictions"]
    np.testing.assert_allclose(predictions, released["frame"], rtol=1e-9)
