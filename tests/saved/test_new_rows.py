"""New rows as people have them are prepared as the training rows were, and none is lost."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from svrbench import InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*follows exactly")
A, B = np.meshgrid([1.0, 2, 3, 4], [500.0, 900, 1500, 2500])
FRAME = pd.DataFrame({"a": A.ravel(), "b": B.ravel(), "y": (10 * A + B / 10).ravel()})


def trained(data, **options):
    """A model that has learnt y = 10 a + b / 10, to rounding."""
    if isinstance(data, str):
        Path("train.txt").write_text(data)
    source = "train.txt" if isinstance(data, str) else data
    options = {"target": "y", "params": {"C": 1e8}, "progress": False} | options
    model = svrbench.fit(data=source, model="ls", kernel="linear", **options)
    model.save("m.svr")
    return svrbench.load("m.svr")


def new(text):
    Path("new.csv").write_text(text)
    return "new.csv"


def close(values):
    return pytest.approx(values, abs=0.01)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,note\n1,500,Good\n2,600,Poor\n3,700,Average\n", [60, 80, 100]),
        ("a,b\nunknown,unknown\n2,600\n3,700\n", [145, 80, 100]),
    ],
)
def test_no_row_is_taken_for_decoration(text, expected):
    assert trained(FRAME, na_values="unknown").predict(new(text)) == close(expected)


@pytest.mark.parametrize(
    ("text", "note", "expected"),
    [
        ("a,b\n1,500\n,\n3,700\n", "empty rows left out: 3", [60, 100]),
        ("a,b\n1,500\n3,700\nSource: me,\n", "totals or notes: 4", [60, 100]),
        ("a,b\n1,500\n3,700\nTotal,1200\n", "totals or notes: 4", [60, 100]),
        (",500\n2,600\n", "no header", [75, 80]),
        ("a,b\n1,500000\n", "far outside.*b", [50010]),
    ],
)
def test_what_is_left_out_or_strange_is_told(text, note, expected):
    with pytest.warns(UserWarning, match=note):
        assert trained(FRAME).predict(new(text)) == close(expected)


def test_a_trained_category_is_no_total_though_its_row_adds_up():
    model = trained(FRAME.assign(brand=["Shell", "Total"] * 8), features="a,b,brand")
    rows = new("brand,a,b\nShell,1,500\nShell,2,700\nTotal,3,1200\n")
    assert model.predict(rows) == close([60, 90, 150])


def test_a_value_in_doubt_is_read_as_in_training():
    grouped = FRAME.assign(b=[f"{b:,.0f}".replace(",", ".") for b in FRAME.b])
    model = trained(grouped.to_csv(sep="\t", decimal=",", index=False), decimal=",")
    assert model.predict(new("a\tb\n3\t1.200\n")) == close([150])
    assert model.predict({"a": ["3"], "b": ["1.200"]}) == close([150])
    assert model.predict(new("a,b\n3.5,1200.000\n")) == close([155])


def test_a_test_file_is_read_as_the_training_file():
    grouped = FRAME.assign(b=[f"{b:,.0f}".replace(",", ".") for b in FRAME.b])
    Path("train.txt").write_text(grouped.to_csv(sep="\t", decimal=",", index=False))
    test = new("a\tb\ty\n3\t1.200\t150\n1\t2.000\t210\n")
    options = {"models": "ls", "kernels": "linear", "backends": "native", "params": {"C": 1e8}}
    options["schema"] = {"columns": {"b": {"decimal": ","}}}
    assert svrbench.sweep(data="train.txt", target="y", test_data=test, **options).mae[0] < 0.01


def test_units_must_agree_and_a_percentage_is_a_fraction():
    model = trained(FRAME.assign(a=FRAME.a / 100, b=FRAME.b.astype(str) + " g"))
    assert model.predict(new("a,b\n3.00%,1200 g\n")) == close([150])
    with pytest.raises(InputError, match=r"'2 kg'.*another unit"):
        model.predict(new("a,b\n0.03,2 kg\n"))


def test_dates_that_show_no_order_leave_it_open():
    model = trained(FRAME.assign(a=[f"01/01/{2000 + int(a)}" for a in FRAME.a]))
    assert model.predict(new("a,b\n07/15/2002,500\n")) == pytest.approx([75.3], abs=0.1)
    with pytest.raises(InputError, match="dates="):
        model.predict(new("a,b\n07/01/2002,500\n"))


def test_columns_without_names_never_shift():
    model = trained(FRAME[["y", "a", "b"]].to_csv(header=False, index=False), target=1)
    assert model.predict(pd.read_csv("train.txt", header=None)) == close(FRAME.y.tolist())
    with pytest.raises(InputError, match="two ways"):
        model.predict(new("60,1,\n80,2,\n"))


def test_a_category_is_known_in_another_spelling():
    flags = pd.DataFrame({"on": [True, False] * 4, "zip": ["012"] * 4 + ["345"] * 4})
    model = trained(flags.assign(y=100.0 * flags.on + (flags.zip == "012")), categorical="zip")
    assert model.predict([{"on": 1, "zip": 12}, {"on": 0, "zip": 345}]) == close([101, 0])
    with pytest.warns(UserWarning, match=r"new categories.*zip \(999\)"):
        model.predict({"on": [1], "zip": [999]})


def test_options_are_checked():
    model = trained(FRAME)
    assert model.predict([[-999, 900]], na_values="-999") == close([115])
    with pytest.raises(InputError, match="Did you mean 'separator'"):
        model.predict(FRAME, seperator=";")
    with pytest.raises(InputError, match="reshape"):
        model.predict([1, 500])


def test_the_output_changes_no_value():
    trained(FRAME)
    text = ';a;b;version;said\n1041;1,5;1.200;1.10;"so; ""hi"""\n77;2,0;900;1.1;no\n'
    for out in "out.csv", "out.json":
        assert call("predict m.svr", new(text), "--out", out, "--decimal", ",").exit_code == 0
    assert [
        line.rpartition(";")[0] for line in Path("out.csv").read_text("utf-8").splitlines()
    ] == text.splitlines()
    first = json.loads(Path("out.json").read_text("utf-8"))[0]
    assert list(first.values()) == [1041, 1.5, 1200, "1.10", 'so; "hi"', close(135)]

    ids = pd.DataFrame({"id": pd.array([2**53 + 1, None], "UInt64"), "a": 1.0, "b": 500.5})
    ids.to_parquet("new.parquet")
    call("predict m.svr new.parquet --out out.csv")
    assert (
        Path("out.csv").read_text("utf-8").splitlines()[1].startswith("9007199254740993,1,500.5,")
    )


def test_a_percentage_is_refused_where_training_had_the_bare_number():
    with pytest.raises(InputError, match="is a percentage"):
        trained(FRAME).predict(new("a,b\n2%,500\n"))


def test_a_header_of_small_numbers_is_no_row():
    model = trained(FRAME.set_axis(["1", "2", "y"], axis=1))
    assert model.predict(new("1,2\n3,900\n")) == close([120])


def test_a_single_column_may_hold_spaces_and_commas():
    model = trained(pd.DataFrame({"city": ["New York", "San Jose"] * 3, "y": [1, 2] * 3}))
    assert model.predict(new("city\nSan Jose\nNew York\n")) == close([2, 1])


def test_columns_of_one_name_are_refused_before_the_fit():
    with pytest.raises(InputError, match="several columns called 'a'"):
        trained(FRAME.set_axis(["a", "a", "y"], axis=1))


def test_a_negative_amount_is_written_as_it_was_read():
    trained(FRAME)
    assert call("predict m.svr --out out.csv", new("a,b\n-$5,500\n")).exit_code == 0
    assert Path("out.csv").read_text("utf-8").splitlines()[1].startswith("-$5,500,")
