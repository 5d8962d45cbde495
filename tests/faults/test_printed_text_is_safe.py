"""Nothing that svrbench prints can drive the terminal, or gives away a secret."""

import io
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

import svrbench
from commands import SMALL, call, start
from svrbench import InputError
from svrbench.registry import installed

ODD = "\x1b]0;x\x07\x9b\u202e\r"
SPELT = r"\x1b]0;x\x07\x9b\u202e\r"
ADDRESS = "postgresql://bob@127.0.0.1/db?password=hunter2"


def assert_is_text(printed):
    assert SPELT in printed
    assert {c for c in printed if unicodedata.category(c) in ("Cc", "Cf")} <= {"\n"}


@pytest.fixture(autouse=True)
def wide_terminal(empty_folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    yield
    installed.cache_clear()


@pytest.fixture
def odd_file():
    table = pd.DataFrame({"x": range(30), f"a{ODD}b": [*"pq"] * 15})
    table.assign(y=[n * n % 7 for n in range(30)]).to_parquet(f"t{ODD}.parquet")
    return f"t{ODD}.parquet"


@pytest.mark.parametrize("line", ["sweep --dry-run --target y --data", "sweep --data", "sweep a"])
def test_the_command_spells_out_odd_names(odd_file, line):
    assert_is_text(call(line, odd_file).output)


def test_predict_spells_out_a_new_category(odd_file):
    svrbench.fit(data=odd_file, target="y", progress=False).save("m.svr")
    pd.DataFrame({"x": [1], f"a{ODD}b": [f"n{ODD}w"]}).to_parquet("new.parquet")
    assert_is_text(call("predict m.svr new.parquet --out p.csv").output)
    with pytest.warns(UserWarning, match="new categories") as caught:
        svrbench.load("m.svr").predict("new.parquet")
    assert_is_text(str(caught[0].message))


def test_python_spells_out_odd_names(odd_file, capsys):
    svrbench.sweep(data=odd_file, target="y", dry_run=True)
    assert_is_text(capsys.readouterr().err)
    with pytest.raises(InputError) as caught:
        svrbench.sweep(data=odd_file)
    assert_is_text(str(caught.value))


def write_backend(body):
    Path("own.py").write_text(
        "import svrbench\n"
        "class Own(svrbench.Backend):\n"
        "    name = 'own'\n"
        "    def solve(self, problem, *, tol, start=None):\n"
        f"        {body}\n"
    )


def test_a_plugins_message_is_spelt_out_and_loses_its_secret():
    write_backend(f"raise OSError({ODD.strip() + ' at ' + ADDRESS!r})")
    flags = "--data quadratic --model l1 --kernel rbf --backend own --jobs 1 --plugin own.py"
    printed = call(f"sweep {flags}").output
    assert SPELT.removesuffix(r"\r") + " at postgresql://" in printed
    assert "hunter2" not in printed


def test_a_traceback_is_spelt_out_and_loses_its_secret():
    write_backend(
        f"pass\n    @classmethod\n    def unavailable(cls): raise OSError({ODD + ADDRESS!r})"
    )
    printed = start("plugins list --plugin own.py").communicate()[1]
    assert_is_text(printed)
    assert "Traceback" in printed
    assert "hunter2" not in printed


def test_the_progress_bar_spells_out_a_plugins_score(monkeypatch):
    class Titled(svrbench.Model):
        name = "titled"
        C: float = 1.0

        def penalty(self):
            return svrbench.Penalty(tube=0.1, box=1.0)

        def score(self):
            return svrbench.Score("own", lambda y, p: float(abs(y - p).mean()), title="a\u202eb")

    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    svrbench.tune(**SMALL | {"models": Titled}, trials=1, inner_folds=2)
    assert r"inner a\u202eb" in screen.getvalue()


@pytest.mark.parametrize("line", ["sweep", "sweep spec.toml", "sweep --seed", "ui --port"])
def test_an_address_in_the_wrong_place_loses_its_secret(line):
    result = call(line, ADDRESS)
    assert result.exit_code == 2
    assert "password=***" in result.output
    assert "hunter2" not in result.output


def test_an_error_in_python_loses_its_secret():
    with pytest.raises(InputError, match=r"password=\*\*\*") as caught:
        svrbench.sweep(seed=ADDRESS)
    assert "hunter2" not in f"{caught.value} {caught.value!r}"
