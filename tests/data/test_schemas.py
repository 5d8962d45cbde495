"""A schema is printed, edited, given back, logged with the run and kept in the saved model."""

import json
import tomllib
import zipfile
from pathlib import Path

import pytest

import svrbench
from commands import SMALL, call, client, stored_runs
from svrbench import InputError
from tables import table_of

TEXT = "Shops\nsize;zip;price\n1,5 m;101;1.200\n2,5 m;102;950\n4 m;101;2.500\n3 m;102;700\n"
PLAN = "sweep --model l1 --kernel rbf --backend native --dry-run"


@pytest.fixture(autouse=True)
def shops(empty_folder):
    Path("t.csv").write_text(TEXT)


def edited():
    printed = call("schema t.csv --target price").stdout
    printed = printed.replace('"target", kind = "number"', '"target", decimal = ","')
    zips = 'zip = { role = "feature", kind = "%s" }'
    Path("s.toml").write_text(printed.replace(zips % "number", zips % "category"))
    return "s.toml"


def test_the_printed_schema_has_what_was_decided_and_names_what_was_not():
    printed = call("schema t.csv --target price").stdout
    schema = tomllib.loads(printed)
    assert (schema["separator"], schema["header"], schema["first_row"]) == (";", 2, 3)
    size = {"role": "feature", "kind": "number", "decimal": ",", "unit": "m"}
    assert schema["columns"]["size"] == size
    assert printed.startswith("# To settle: In t.csv, '1.200' in row 3")
    Path("s.toml").write_text(printed)
    assert "two ways" in call(PLAN, "--data", "t.csv", "--schema", "s.toml").stderr


def test_an_edited_schema_is_taken_from_a_flag_or_a_spec():
    table = table_of(Path("t.csv"), None, schema=edited())
    assert (list(table.y), table.columns[1].labels) == ([1200, 950, 2500, 700], ("101", "102"))
    Path("study").mkdir()
    Path("study/spec.toml").write_text('data = "../t.csv"\nschema = "../s.toml"')
    said = " ".join(call(PLAN, "study/spec.toml").stdout.split())
    for note in "features: size, zip", "decimal comma: size, price", "taken off: size (m)":
        assert note in said


def test_the_run_and_the_saved_model_hold_the_schema():
    options = {"data": "t.csv", "schema": edited(), "progress": False}
    svrbench.sweep(**SMALL | options)
    logged = client().download_artifacts(stored_runs()[0].info.run_id, "schema.toml", ".")
    assert list(table_of(Path("t.csv"), None, schema=logged).y) == [1200, 950, 2500, 700]

    svrbench.fit(**options).save("m.svr")
    header = json.loads(zipfile.ZipFile("m.svr").read("model.json"))
    assert [c["unit"] for c in header["recipe"]["schema"]["columns"]] == ["m", "", ""]


@pytest.mark.parametrize("name", ['a "b"', "a.b = 1", "\x1b[0m\x7f", "größe\\", "#"])
def test_any_name_survives_the_printing(name):
    Path("t.csv").write_text(f"{name};y\n1;2\n3;5\n", "utf-8")
    assert list(tomllib.loads(call("schema t.csv").stdout)["columns"]) == [name, "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seperator = ';'", "Did you mean 'separator'"),
        ("[columns]\nsise = { unit = 'm' }", "Did you mean 'size'"),
        ("[columns]\nsize = { kind = 'float' }", "kind of column 'size' must be"),
        ("[columns]\nsize = { dates = 'soon' }", "dates must be"),
        ("[columns]\nsize = { role = 'target' }", "several targets"),
        ("[columns]\nsize = 3", "write lines such as"),
        ("skip_rows = ['last']", "list of row numbers"),
        ("encoding = 'klingon'", "Unknown"),
        ("version = 2", "Upgrade"),
        ("size;price", "Cannot read the schema"),
    ],
)
def test_a_wrong_schema_is_explained(text, message):
    Path("s.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        table_of(Path("t.csv"), schema="s.toml")


def test_an_empty_cell_can_stand_for_zero():
    Path("gaps.csv").write_text("debt,y\n,1\n500,2\nNA,3\n")
    frame = svrbench.read_table("gaps.csv", schema={"columns": {"debt": {"zero": [""]}}})
    assert frame.debt.fillna(-1).tolist() == [0, 500, -1]


def test_a_file_with_no_column_to_show_is_refused():
    Path("odd.txt").write_bytes(b'"a" "b""3 2\n"q" 2 3\n"r" 26"  "74"63,79z\n')
    with pytest.raises(InputError, match="No column of data"):
        svrbench.read_table("odd.txt")
