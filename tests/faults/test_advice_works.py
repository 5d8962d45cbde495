"""Advice is tested by following it."""

import inspect
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import SMALL, SMALL_FLAGS, call, stored_runs
from posix_only import needs_bash
from svrbench import InputError
from svrbench.registry import installed

QUICK = "--data quadratic --kernel linear --trials 1 --inner-folds 2 --jobs 1"


@pytest.fixture(autouse=True)
def wide_terminal(empty_folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    yield
    installed.cache_clear()


@pytest.mark.parametrize(
    ("flags", "can_be_saved"),
    [
        ("--model l1", True),
        ("--model quantile --param quantile=0.2,0.8", False),
        ("--model l1 --data sinc", False),
    ],
)
def test_keeping_the_winner_is_offered_only_if_it_works(flags, can_be_saved):
    is_offered = "add --save" in call(f"tune {QUICK} {flags}").stdout
    does_work = call(f"tune {QUICK} {flags} --save m.svr").exit_code == 0
    assert is_offered == does_work == can_be_saved


def test_tuning_and_keeping_is_offered_only_for_one_table():
    assert "tune --save" in call(f"sweep {SMALL_FLAGS}").stdout
    assert "tune --save" not in call(f"sweep {SMALL_FLAGS} --data sinc").stdout


@dataclass(frozen=True)
class Shifted(svrbench.Kernel):
    name = "shifted"
    shift: float = 1.0

    def __call__(self, a, b):
        return (a @ b.T + self.shift) ** 2


def test_the_recorded_command_reproduces_a_sweep_of_python_objects():
    x = np.random.default_rng(0).normal(size=(40, 2))
    y = x[:, 0] * x[:, 1] + x[:, 0]
    kernels = [Shifted(shift=0.1), Shifted(shift=5)]
    table = svrbench.sweep(**SMALL | {"data": (x, y), "kernels": kernels})
    recorded = stored_runs()[0].data.tags["svrbench.command"]
    assert "# Define Shifted" in recorded
    header = "from dataclasses import dataclass\nimport svrbench\n"
    Path("YOUR-PLUGINS.py").write_text(header + inspect.getsource(Shifted))
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}).to_csv("YOUR-TABLE", index=False)
    assert call("", *shlex.split(recorded, comments=True)[1:], "--out", "r.csv").exit_code == 0
    again = pd.read_csv("r.csv")
    assert again[["shift", "r2"]].to_numpy() == pytest.approx(table[["shift", "r2"]].to_numpy())


def leaking(first, second):
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(40, 3)), columns=["x", first, second]
    )
    return table.assign(y=table[first] + table[second])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "names", [("a", "b"), ("it's", "net, kg"), ("--drop", "--max-rows"), ("a\x1bb", "c\nd")]
)
def test_a_python_caller_can_paste_the_keyword_that_ends_a_leak(names):
    options = {"data": leaking(*names), "target": "y", "progress": False}
    with pytest.raises((UserWarning, InputError)) as caught:
        svrbench.fit(**options)
    message = str(caught.value)
    advice = re.search(r"""\bdrop=(\[.*?\]|'.*?')""", message)
    assert advice, message
    assert "max_rows" not in message
    assert svrbench.fit(**options, **eval(f"dict({advice[0]})")).features == ["x"]


@needs_bash
def test_a_shell_reads_back_the_flag_for_a_name_that_was_spelt_out():
    leaking("a\x1bb", "c'd").to_parquet("t.parquet")
    line = "sweep --dry-run --data t.parquet --target y"
    advice = re.search(r"--drop \$'(\\.|[^'])*'", call(line).output)
    assert advice
    command = f"{shlex.quote(sys.executable)} -m svrbench {line} {advice[0]}"
    assert "1 feature column," in subprocess.check_output(["bash", "-c", command], text=True)


def test_one_error_names_a_keyword_in_python_and_a_flag_on_the_command_line():
    Path("t.csv").write_text("--drop,y\n1,2\n2,3\n3,5\n")
    assert "predict with --target: " in call("sweep --data t.csv").stderr
    with pytest.raises(InputError, match="predict with target=: '--drop', y"):
        svrbench.sweep(data="t.csv")


def test_a_python_caller_can_paste_the_keyword_in_a_message_column():
    options = SMALL | {"trials": 1, "inner_folds": 2}
    (message,) = svrbench.tune(**options, params={"C": "log:0.01:1"}).message
    advice = re.search(r"params=\{.*?\}", message)
    assert advice, message
    wider = svrbench.tune(**options, **eval(f"dict({advice[0]})"), dry_run=True)
    assert wider.C.tolist() == ["log:0.01:10"]


def test_a_python_caller_can_paste_the_keyword_in_a_skip_column():
    x = np.random.default_rng(0).normal(size=(4000, 2))
    options = {"data": (x, np.sin(x.sum(axis=1))), "models": "l1", "kernels": "rbf"}
    reason = svrbench.sweep(**options, dry_run=True).query("backend == 'osqp'").skip.item()
    advice = re.search(r"insist with (backends='.*?')", reason)
    assert advice, reason
    insisted = svrbench.sweep(**options, **eval(f"dict({advice[1]})"), dry_run=True)
    assert insisted.skip.tolist() == [""]


def test_what_python_stores_keeps_its_flags_for_the_command():
    svrbench.tune(**SMALL, trials=1, inner_folds=2, params={"C": "log:0.01:1"})
    assert call("report --out r.csv").exit_code == 0
    assert "try --param l1.C=0.01:10" in pd.read_csv("r.csv").message[0]


def test_fit_with_two_quantiles_points_to_a_command_that_takes_them():
    flags = "--data quadratic --model quantile --kernel rbf --backend native"
    flags += " --param quantile=0.2,0.8"
    advice = re.search("`svrbench (.*?)`", call(f"fit {flags} --save m.svr").stderr)[1]
    assert call(f"{advice.replace('--save', '--save m.svr')} {flags} --dry-run").exit_code == 0


def test_load_takes_the_keyword_that_it_asks_for():
    svrbench.fit(data="quadratic", kernel=Shifted).save("m.svr")
    with pytest.raises(InputError, match="Give its file to plugin="):
        svrbench.load("m.svr")
    header = "from dataclasses import dataclass\nimport svrbench\n"
    Path("own.py").write_text(header + inspect.getsource(Shifted))
    assert svrbench.load("m.svr", plugin="own.py").kernel.name == "shifted"


def test_a_report_in_python_has_keywords_in_its_table():
    svrbench.tune(**SMALL, trials=1, inner_folds=2, params={"C": "log:0.01:1"})
    assert "try params={" in svrbench.report().table.message[0]


def test_fit_tells_a_python_caller_the_test_score(capsys):
    table = pd.DataFrame({"x": range(30), "y": [n * n % 5 for n in range(30)]})
    svrbench.fit(data=table[:20], test_data=table[20:], target="y")
    assert "On the 10 test rows: R² " in capsys.readouterr().err
