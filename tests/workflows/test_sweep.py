import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import oracle
from commands import SMALL, stored_runs
from sample_plugins import Cauchy, Hangs, Huber, Lazy, Mean, NotANumber, Raises, Segfaults
from svrbench import sweep
from tables import combination_of


def test_scores_match_a_scikit_learn_pipeline_in_the_targets_units():
    x, y = oracle.wave(80)
    x, y = x * [1, 10, 100], 50 * y + 1000
    table = sweep(**SMALL | {"data": (x, y), "params": {"C": 3}, "folds": 2, "out": "r.json"})

    for row in table.itertuples():
        combination = combination_of((x, y), folds=2)
        train, test = combination.splitter.rows(combination.source.table, row.split)
        pipeline = make_pipeline(StandardScaler(), SVR(C=3, tol=1e-9))
        peer = TransformedTargetRegressor(pipeline, transformer=StandardScaler())
        predicted = peer.fit(x[train], y[train]).predict(x[test])
        scores = [
            f(y[test], predicted) for f in (r2_score, mean_squared_error, mean_absolute_error)
        ]
        assert [row.r2, row.mse, row.mae] == pytest.approx(scores, rel=1e-4)
        assert row.n_support == len(peer.regressor_[-1].support_)
        assert (row.status, row.n_train, row.n_test, row.box) == ("optimal", 40, 40, 3)
        assert 0 < row.solve_time < row.fit_time
    assert [row["gap"] for row in json.loads(Path("r.json").read_text())] == list(table.gap)

    (run,) = stored_runs()
    assert (run.info.run_name, run.info.status) == ("l1-rbf-native C=3 on data", "FINISHED")
    assert set(table.run_id) == {run.info.run_id}
    assert run.data.params.items() >= {"model": "l1", "C": "3.0", "gamma": "scale"}.items()
    assert run.data.metrics["r2"] == pytest.approx(table.pooled_r2[0])
    assert run.data.metrics["mse_std"] == pytest.approx(table.mse.std())
    assert json.loads(run.data.tags["svrbench.split.1"])["r2"] == table.r2[1]


def test_each_fault_becomes_a_row_and_the_rest_go_on():
    backends = [Hangs, Segfaults, Raises, Lazy, "libsvm"]
    table = sweep(**SMALL | {"backends": backends, "timeout": 2}).set_index("backend")
    assert table.status.to_dict() == {
        "hangs": "timeout",
        "segfaults": "failed",
        "raises": "failed",
        "lazy": "inaccurate",
        "libsvm": "optimal",
    }
    assert "timeout=" in table.message["hangs"]
    assert table.message["raises"].startswith("ZeroDivisionError: on purpose (sample_plugins.py")
    assert {run.data.tags["status"] for run in stored_runs()} == set(table.status)


def test_outside_plugins_run_like_built_in_ones():
    plugins = {"models": [Huber, Mean, "sklearn"], "kernels": [Cauchy, NotANumber]}
    table = sweep(**SMALL | plugins | {"out": "r.parquet"}).set_index(["model", "kernel"])
    assert table.status["huber", "cauchy"] == "optimal"
    assert table.status["sklearn", "cauchy"] == "uncertified"
    assert "'not-a-number'" in table.message["huber", "not-a-number"]
    assert table.mse["mean", "none"] == pytest.approx(table.mse_of_mean["huber", "cauchy"])
    np.testing.assert_array_equal(pd.read_parquet("r.parquet").r2, table.r2)


def test_the_baseline_agrees_with_l1_on_each_definite_kernel():
    table = sweep(**SMALL | {"data": "friedman1", "models": "l1,sklearn", "kernels": "all"})
    r2 = table.pivot(index="kernel", columns="model", values="r2").drop("sigmoid")
    np.testing.assert_allclose(r2.l1, r2.sklearn, atol=1e-3)
    assert table.negative_share.notna().sum() == 1


def test_a_second_sweep_fits_only_what_is_new():
    first = sweep(**SMALL)
    pd.testing.assert_frame_equal(sweep(**SMALL), first)
    more = sweep(**SMALL, repeats=2)
    assert more.solve_time[0] == first.solve_time[0]
    assert sweep(**SMALL).run_id[0] == more.run_id[0]
    forced = sweep(**SMALL, repeats=2, force=True)
    assert forced.solve_time[0] != first.solve_time[0]
    assert [run.info.run_id for run in stored_runs()] == [forced.run_id[0]]


def test_changed_data_or_code_is_fitted_again(tmp_path, monkeypatch):
    source = "import svrbench\nclass Mine(svrbench.Model):\n name = 'mine'\n def penalty(self):\n"
    module = tmp_path / "edited.py"
    module.write_text(f"import helper\n{source}  return svrbench.Penalty(box=helper.BOX)")
    (tmp_path / "helper.py").write_text("BOX = 1")
    monkeypatch.syspath_prepend(tmp_path)
    x, y = oracle.wave()
    options = SMALL | {"models": __import__("edited").Mine, "data": (x, y)}
    first = sweep(**options)
    assert sweep(**options | {"data": (x, y**2)}).r2[0] != first.r2[0]
    (tmp_path / "helper.py").write_text("BOX = 0.5")
    assert sweep(**options).box[0] == 0.5
    module.write_text(f"{source}  return svrbench.Penalty(box=0.25)")
    assert sweep(**options).box[0] == 0.25


def test_an_unguarded_script_runs_once_and_may_define_plugins():
    Path("script.py").write_text(
        "import svrbench\n"
        "print('body')\n"
        "class Mine(svrbench.Model):\n"
        "    name = 'mine'\n"
        "    def penalty(self): return svrbench.Penalty(box=2)\n"
        f"print(*svrbench.sweep(**{SMALL} | dict(models=Mine)).status)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["body", "optimal"], "")


@pytest.mark.parametrize("backend", ["osqp", "libsvm"])
def test_a_named_backend_still_skips_what_cannot_fit_in_memory(backend):
    table = sweep(**SMALL | {"backends": backend, "params": {"n_samples": 2_000_000}})
    assert table.status[0] == "skipped"
    assert "GB" in table.message[0]
