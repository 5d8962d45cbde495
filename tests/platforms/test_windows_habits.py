"""What is different on Windows, tried on any platform: encodings, paths and rights."""

import os
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlparse, urlunparse

import click
import numpy as np
import pandas as pd
import pytest
from mlflow.utils.uri import append_to_uri_path, is_local_uri

from commands import SVRBENCH, call
from svrbench import InputError
from svrbench.cli import main
from svrbench.files import writing
from svrbench.toml_file import read_toml
from svrbench.tracking.location import file_uri

NAME = "площадь m² −1"


@pytest.fixture
def table():
    columns = np.random.default_rng(0).normal(size=(30, 3))
    pd.DataFrame(columns, columns=[NAME, "x", "y"]).to_csv("t.csv", index=False)


@pytest.mark.parametrize("code_page", ["cp1252", "cp1251", "cp932"])
def test_a_pipe_gets_utf8_whatever_the_code_page(table, code_page):
    command = [*SVRBENCH, "sweep", "--dry-run", "--data", "t.csv", "--target", "y"]
    environment = os.environ | {"PYTHONIOENCODING": code_page}
    assert NAME in subprocess.check_output(command, env=environment, encoding="utf-8")


def test_wildcards_and_variables_are_not_expanded(monkeypatch, capsys):
    Path("t.csv").write_text("x,y\n1,2\n*,3\n3,5\n")
    monkeypatch.setattr(click.core, "os", type("Windows", (), vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["svrbench", "schema", "t.csv", "--na-values", "*"])
    main(standalone_mode=False)
    assert 'missing = ["*"]' in capsys.readouterr().out


def test_a_schema_is_written_in_utf8_and_read_in_the_utf16_of_powershell(table):
    assert call("schema t.csv --target x --out s.toml").output == ""
    text = Path("s.toml").read_text("utf-8")
    assert NAME in text
    Path("s.toml").write_text(text, "utf-16")
    assert "target x" in call("sweep --dry-run --data t.csv --schema s.toml").output


def test_a_schema_never_replaces_its_table(table):
    before = Path("t.csv").read_bytes()
    assert call("schema t.csv --out t.csv").exit_code == 2
    assert Path("t.csv").read_bytes() == before


@pytest.mark.parametrize("path", [r"C:\Users\me\t.csv", r"tables\new.csv", r"\\server\t\t.xlsx"])
def test_a_windows_path_in_double_quotes_is_explained(path):
    Path("spec.toml").write_text(f'data = ["{path}"]')
    assert f"Write '{path}' in single quotes" in call("sweep spec.toml").stderr


def test_backslashes_that_toml_reads_as_meant_are_left_alone():
    lines = [r"a = 'C:\t.csv'", r'b = "C:\\t.csv"', r'c = "caf\u00e9.csv"', r'# d = "C:\t.csv"']
    Path("spec.toml").write_text("\n".join([*lines, r'"x\ny.kg" = "\t"']), "utf-8")
    read = read_toml(Path("spec.toml"))
    assert read == {"a": r"C:\t.csv", "b": r"C:\t.csv", "c": "café.csv", "x\ny.kg": "\t"}


def test_mlflow_takes_the_uri_of_a_folder_on_a_share():
    folder = PureWindowsPath(r"\\server\share\my runs")
    uri = urlunparse(urlparse(append_to_uri_path(file_uri(folder), "1")))
    assert is_local_uri(uri)
    assert PureWindowsPath(unquote(urlparse(uri).path)) == folder / "1"


def test_other_folders_keep_the_uri_that_stores_have_recorded():
    assert file_uri(PureWindowsPath(r"C:\my runs")) == "file:///C:/my%20runs"
    assert file_uri(PurePosixPath("/my runs")) == "file:///my%20runs"


def test_a_draft_folder_has_the_rights_of_any_new_folder():
    Path("usual").mkdir()
    with writing("out.txt") as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == Path("usual").stat().st_mode


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_a_file_that_is_open_elsewhere_is_kept_and_named():
    Path("out.csv").write_text("old")
    with (
        Path("out.csv").open(),
        pytest.raises(InputError, match="Close any program"),
        writing("out.csv") as draft,
    ):
        draft.write_text("new")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_a_tilde_that_no_shell_has_expanded_is_the_home_folder(table, tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    Path("spec.toml").write_text('data = "t.csv"\ntarget = "x"')
    assert "target x" in call("sweep ~/spec.toml --dry-run").output
