import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import oracle
from commands import SMALL_FLAGS, call, start, stored_runs, wait_for


def test_a_bare_sweep_ends_in_a_leaderboard_that_fits_the_terminal():
    result = call("sweep --out all.csv")
    table = pd.read_csv("all.csv")
    assert result.exit_code == 0
    assert max(map(len, result.stdout.splitlines())) <= 80
    ranked = [
        line.split()
        for line in result.stdout.splitlines()
        if line[:2].strip().isdigit() and "combinations" not in line
    ]
    assert len({(row[1], row[2]) for row in ranked}) == len(ranked) == 24
    assert float(ranked[0][4]) == pytest.approx(table.r2.max(), abs=1e-4)
    assert "one split" in result.stdout
    assert "svrbench ui" in result.stdout
    assert len(stored_runs()) == len(table)


def test_the_backends_agree_on_the_daily_bike_data(public_file):
    flags = "--target cnt --drop instant,dteday,casual,registered --out bike.csv --data"
    assert call(f"sweep {flags}", public_file("bike_day.csv")).exit_code == 0
    table = pd.read_csv("bike.csv").query("model != 'sklearn' and status != 'skipped'")
    entries = table.groupby(["model", "kernel"])
    assert len(entries) == 18
    assert set(table.backend) == set(oracle.available()) - {"libsvm"}
    assert set(table.status) == {"optimal"}
    assert entries.n_support.nunique().max() == 1
    assert entries.r2.agg(np.ptp).max() < 1e-4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model glm", "Did you mean 'glmm'"),
        ("--kernel rfb", "Did you mean 'rbf'"),
        ("--backend osq", "Did you mean 'osqp'"),
        ("--data diabetis", "Did you mean 'diabetes'"),
        ("--data missing.csv --target y", "missing.csv"),
        ("--data . --target y", "is a folder"),
        ("--param gama=1", "Did you mean 'gamma'"),
        ("--param osqp.ro=1", "Did you mean 'osqp.rho'"),
        ("--param C=1,-1", "C of l1 must be a number above 0, not '-1'"),
        ("--param C", "NAME=VALUES"),
        ("--param C=log:0:1:3", "both ends above 0"),
        ("--model l1 --param lam=1", "It belongs to glmm"),
        ("--kernel rbf --param gamma=1 --param sigma=1", "Give only one"),
        ("--param C=log:1:9:999 --param epsilon=lin:0:1:99", "the limit is 100,000"),
        ("--test-size 1.5", "below 1"),
        ("--folds 3 --test-size 0.5", "Give only one"),
        ("--scale y", "'both' or 'x' or 'none'"),
        ("--target y", "Give the table with --data"),
        ("--out results.xlsx", "End it in .csv"),
        ("--out nowhere/results.csv", "Cannot write"),
        ("missing.toml", "Cannot read the spec"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(flags, message):
    result = call(f"sweep {flags}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("mlruns").exists()


def test_the_data_cannot_be_overwritten():
    Path("t.csv").write_text("x,y\n1,2\n3,4\n5,7\n")
    assert "would overwrite" in call("sweep --data t.csv --target y --out ./t.csv").stderr


def test_a_dry_run_lists_the_combinations():
    result = call(f"sweep {SMALL_FLAGS} --param C=1,10 --folds 3 --dry-run")
    assert "C=10" in result.stdout
    assert "2 combinations on 3 splits: 6 fits" in result.stdout
    assert not Path("mlruns").exists()


def test_a_failed_combination_gives_status_one():
    result = call(f"sweep {SMALL_FLAGS} --kernel poly --param poly.gamma=1e200")
    assert result.exit_code == 1
    assert "l1-poly-native, failed" in result.stdout


def test_a_constant_target_is_explained_and_not_ranked():
    pd.DataFrame({"x": range(20), "y": 0.1}).to_csv("t.csv", index=False)
    result = call(
        "sweep --data t.csv --target y --model l1 --kernel rbf --backend native --out r.csv"
    )
    said = " ".join(result.stdout.split())
    assert "has the same target, so the model is a constant" in said
    assert "R² is undefined" in said
    assert pd.read_csv("r.csv").r2.isna().all()
    assert "r2" not in stored_runs()[0].data.metrics


def test_odd_and_many_column_names_stay_text():
    names = ["a, b", "[bold]°C (%)", "<script>", *(f"feature number {i}" for i in range(2000))]
    values = np.random.default_rng(0).normal(size=(12, len(names)))
    pd.DataFrame(values, columns=names).to_csv("=1+1.csv", index=False)
    flags = "--data =1+1.csv --model l1 --kernel rbf --backend native --out r.csv --target"
    result = call(f"sweep {flags}", "[bold]°C (%)", "--drop", '"a, b"')
    assert "2,001 feature columns, target [bold]°C (%)" in result.stdout
    assert next(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))["dataset"] == "'=1+1"
    (run,) = stored_runs()
    assert (run.data.params["dataset"], run.data.tags["svrbench.target"]) == ("=1+1", names[1])


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_ctrl_c_ends_a_stuck_fit_and_keeps_the_finished_ones():
    flags = "--data quadratic --model sklearn --kernel rbf,poly --param poly.gamma=1000 --jobs 1"
    process = start(f"sweep {flags}", start_new_session=True)
    try:
        wait_for(lambda: Path("mlruns/mlflow.db").exists() and _has_a_run())
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 130
    assert "Traceback" not in err
    wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 30)
    assert "1 fit came from the journal" in call(f"sweep {flags} --timeout 0.5").stdout


def _has_a_run():
    try:
        return any(run.info.status == "FINISHED" for run in stored_runs())
    except AttributeError:  # the experiment is not there yet
        return False


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import svrbench.cli", "numpy"),
        ("from svrbench import SVR", "mlflow cvxpy"),
        ("from svrbench.registry import installed; installed()", "cvxpy osqp sklearn numba"),
    ],
)
def test_nothing_heavy_is_imported_early(code, absent):
    check = f"{code}; import sys; print(*sys.modules.keys() & {set(absent.split())})"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""
