"""Printed commands, as the shells of each platform read them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from svrbench import shell
from svrbench.messages import printable

WORDS = ["plain", "", "two words", "a,b", "it's", '"net, kg",x', "a&b|c>d^e", "(1,2)", "*", "Größe"]
WORDS += ["C:\\My data\\", "C:\\x\\y.csv", 'a\\"b', "price$", "50%", "-x.y", "@a", "#1", "a;b"]
SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)


def received(line):
    """The arguments and the environment that show.py gets from this platform's shell."""
    Path("show.py").write_text(SHOW)
    return json.loads(subprocess.check_output(line, shell=True))


def test_the_shell_reads_back_every_word():
    assert received(shell.command_line([sys.executable, "show.py", *WORDS]))[0] == WORDS


def test_the_shell_sets_variables_and_the_path_for_one_command(monkeypatch):
    monkeypatch.setenv("KEPT", "a&b")
    python, uri = Path(sys.executable), "sqlite:///C:/My%20data/x.db?a=1&b=2"
    variables = {"URI": uri, "KEPT": shell.Variable("KEPT")}
    line = shell.with_environment(
        [python.name, "show.py", "x"], variables, str(python.parent), "z z"
    )
    arguments, environment = received(line)
    assert (arguments, environment["URI"], environment["KEPT"]) == (["x"], uri, "a&b")
    assert environment["PATH"] == os.pathsep.join([str(python.parent), os.environ["PATH"], "z z"])


@pytest.mark.parametrize(
    ("word", "spelling"),
    [
        ("C:/runs/a.db", "C:/runs/a.db"),
        ("--drop", "--drop"),
        ("it's, too", '"it\'s, too"'),
        ("C:\\My data\\", '"C:\\My data\\\\"'),
        ('"a,b",c', '"""a,b"",c"'),
        ("price in $", '"price in $"'),
        ("$(command)", '"`$(command)"'),
        ("a`b\n“c”", '"a``b`n`“c`”"'),
    ],
)
def test_windows_words_follow_the_rules_of_cmd_and_powershell(windows, word, spelling):
    assert shell.quoted(word) == spelling


@pytest.mark.parametrize("is_windows", [True, False])
def test_a_quoted_word_is_recognised_and_read_back(monkeypatch, is_windows):
    monkeypatch.setattr(shell, "IS_WINDOWS", is_windows)
    for word in *WORDS, "$a `n\n", "\\\\server\\c$\\":
        spelling = shell.quoted(word)
        assert spelling == word or re.fullmatch(shell.QUOTED, spelling)
        assert shell.unquoted(spelling) == word


def test_windows_sets_variables_in_a_new_cmd(windows):
    line = shell.with_environment(["mlflow", "ui"], {"URI": "x?a&b"}, "C:\\My env")
    assert line == 'cmd /c "set PATH=C:\\My env;%PATH%&& set URI=x?a^&b&& mlflow ui"'


def test_advice_on_windows_has_double_quotes_and_python_gets_a_keyword(windows):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["x", "net kg"])
    table.assign(y=2 * table["net kg"]).to_csv("t.csv", index=False)
    assert '--drop "net kg"' in " ".join(
        call("sweep --dry-run --data t.csv --target y").output.split()
    )
    with pytest.raises(svrbench.InputError, match="drop='net kg'"):
        svrbench.sweep(data="t.csv", target="y")


def test_a_token_is_hidden_in_a_windows_command(windows):
    line = shell.command_line(["svrbench", "--param", "api_key=Zq 1", "--seed", "1"])
    assert printable(line) == 'svrbench --param "api_key=***" --seed 1'
