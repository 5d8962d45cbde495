"""Files that are easy to misread give the right values, or an error that says how to settle it."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import svrbench
from commands import call
from svrbench import InputError, read_table
from svrbench.training import preparation
from tables import column_of, combination_of, table_of


def saved(text, name="t.csv", encoding="utf-8"):
    """A file whose lines are set apart by " / "."""
    Path(name).write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
    return Path(name)


def opening(*flags):
    result = call("sweep --model l1 --kernel rbf --backend native --dry-run", *flags)
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def days(*dates):
    return list(np.array(dates, "datetime64[D]").astype(float))


def fitted(data, **options):
    return svrbench.fit(data=data, kernel="linear", progress=False, **{"target": "y"} | options)


@pytest.mark.parametrize("step", [1, -1])
def test_thousands_far_down_a_sorted_file_are_asked_about(step):
    rows = [f"{row % 7}\t{y:,}".replace(",", ".") for row, y in enumerate(range(400, 1200, 2))]
    path = saved(" / ".join(["a\ty", *rows[::step]]))
    with pytest.raises(InputError, match=r"column 'y' can be read in two ways.*decimal"):
        table_of(path, "y")
    assert sorted(table_of(path, "y", decimal=",").y) == list(range(400, 1200, 2))


def test_another_column_does_not_settle_a_comma():
    path = saved('floors,area,y / "1,2",50,"1,200" / 1,60,950 / "2,3",70,"2,500"')
    with pytest.raises(InputError, match="column 'y' can be read in two ways"):
        table_of(path, "y")
    schema = {"columns": {"y": {"decimal": "."}}}
    assert list(table_of(path, "y", schema=schema).y) == [1200, 950, 2500]


def test_test_rows_are_read_as_in_training():
    train = saved("a\ty / 1,5\t1.200 / 2,5\t2.400 / 3,5\t2.700")
    test = saved("a\ty / 2\t1.900", "test.csv")
    with pytest.raises(InputError, match="column 'y' can be read in two ways"):
        table_of(train, "y", test_data=test)
    schema = {"columns": {"y": {"decimal": ","}}}
    assert list(table_of(train, "y", test_data=test, schema=schema).y) == [1200, 2400, 2700, 1900]
    with pytest.raises(InputError, match=r"'2 kg'.*another unit than g"):
        table_of(
            saved("a,y / 1,1200 g / 2,900 g / 4,700 g"),
            "y",
            test_data=saved("a,y / 2,2 kg", "test.csv"),
        )


@pytest.mark.parametrize("last", ["Average", "Total", "mean", "Sum"])
def test_no_row_is_left_out_for_its_word(last):
    path = saved(f"cond,a,y / Good,1,10 / Poor,2,20 / Good,3,30 / {last},4,40")
    assert list(read_table(path).y) == list(table_of(path, "y").y) == [10, 20, 30, 40]


def test_a_brand_called_total_stays_though_one_of_its_rows_adds_up():
    path = saved("brand,y / Shell,1 / BP,2 / Total,3 / Shell,5 / Total,4 / BP,7")
    assert list(table_of(path, "y").y) == [1, 2, 3, 5, 4, 7]


@pytest.mark.parametrize("words", [("Subtotal", "Subtotal", "Total"), ("north", "south", "all")])
def test_subtotals_and_their_total_are_left_out_with_a_note(words):
    text = "shop,a,y / p,1,10 / q,5,25 / p,2,11 / {},8,46 / q,4,30 / p,7,12 / {},11,42 / {},19,88"
    path = saved(text.format(*words))
    assert list(table_of(path, "y").y) == [10, 25, 11, 30, 12]
    assert "totals or notes: 5, 8, 9" in opening("--data", path, "--target", "y")
    with pytest.warns(UserWarning, match="totals or notes: 5, 8, 9"):
        assert len(read_table(path)) == 5


def test_a_total_that_does_not_add_up_is_asked_about():
    path = saved("shop,y / " + " / ".join(f"{'pq'[i % 2]},{i}" for i in range(9)) + " / Total,50")
    with pytest.raises(InputError, match=r"Row 11 .* looks like a total"):
        table_of(path, "y")
    assert [len(table_of(path, "y", schema={"skip_rows": rows}).y) for rows in ([11], [])] == [
        9,
        10,
    ]


def test_typed_input_is_never_reinterpreted():
    y = np.append(np.arange(1.0, 21), 210)
    x = np.column_stack([np.sin(y), np.where(y < 5, -999, y % 3)])
    assert list(table_of((x, y), None).y) == list(y)
    frame = pd.DataFrame({"zip": ["007", "010"] * 3, "to": pd.Categorical(["NA", "EU"] * 3)})
    table = table_of(frame.assign(y=range(6)), "y")
    assert [column.labels for column in table.columns] == [("007", "010"), ("EU", "NA")]


@pytest.mark.parametrize("code", ["-200", "-999", "-9999"])
def test_a_code_for_missing_values_is_asked_about(code):
    cells = [code if row % 5 == 0 else f"{row * 7 % 40}.5" for row in range(40)]
    with pytest.raises(InputError, match=f"{code} recurs .* 'c'.*na_values"):
        column_of(*cells)
    assert np.isnan(column_of(*cells, na_values=code).values).sum() == 8
    real = {"columns": {"c": {"not_missing": [code]}}}
    assert column_of(*cells, schema=real).values.min() == float(code)


@pytest.mark.parametrize("mark", ["-", "none"])
def test_a_dash_is_reported_as_missing_and_can_be_zero(mark):
    path = saved(f"debt,y / {mark},1 / 500,2 / 700,3 / {mark},4")
    assert f"median: debt (2, as '{mark}')" in opening("--data", path, "--target", "y")
    Path("s.toml").write_text(f'[columns]\ndebt = {{ zero = ["{mark}"] }}')
    assert list(read_table(path, schema="s.toml").debt) == [0, 500, 700, 0]


def test_none_among_words_is_a_category():
    path = saved("finish,y / None,1 / Brick,2 / NA,3 / None,4")
    assert fitted(path).preprocessor.encodings[0].levels == (None, "brick", "none")
    assert fitted(path, na_values="None").preprocessor.encodings[0].levels == (None, "brick")


@pytest.mark.parametrize(
    "cells", [["10²", "10³"], ["1A", "2A", "3A"], ["mPa", "MPa"], ["1.2.10", "1.3.11", "2.0.14"]]
)
def test_words_that_look_like_values_stay_distinct_words(cells):
    column = column_of(*cells * 3)
    assert (column.kind, len(column.labels)) == ("category", len(cells))


def test_dates_of_two_digit_years_are_asked_about_and_take_any_format():
    cells = ["24/01/15", "24/01/16", "25/01/03"]
    with pytest.raises(InputError, match=r"two ways.*year-first"):
        column_of(*cells)
    expected = days("2024-01-15", "2024-01-16", "2025-01-03")
    for dates in "year-first", "%y/%m/%d":
        assert list(column_of(*cells, dates=dates).values) == expected
    assert list(column_of("20240115", "20240116", "20250103", dates="%Y%m%d").values) == expected


def test_wavelengths_are_a_header():
    frame = read_table(saved("sample,400,402 / s1,0.1,0.2 / s2,0.3,0.4"))
    assert (list(frame), len(frame)) == (["sample", "400", "402"], 2)


def test_a_shifted_numeric_header_is_an_error_that_names_the_columns():
    x = np.random.default_rng(0).random((20, 6))
    spectra = pd.DataFrame(x, columns=range(400, 412, 2))
    model = fitted(spectra.assign(y=np.sin(9 * x[:, 0])))
    spectra.rename(columns=lambda nm: nm + 1).to_csv("new.csv", index=False)
    with pytest.raises(InputError, match="needs the columns '400', '402'"):
        model.predict("new.csv")
    assert list(model.predict(spectra.rename(columns=float))) == list(model.predict(spectra))


def test_a_header_that_starts_with_an_empty_cell():
    frame = read_table(saved(",price,size / ann,$1,5 kg / bob,$2,6 kg"))
    assert frame[["price", "size"]].to_numpy().tolist() == [[1, 5], [2, 6]]


def test_an_unnamed_column_of_years_can_be_brought_back():
    path = saved(",a,y / 1990,5,1 / 1991,3,4 / 1992,4,2")
    assert "left out as row labels: 1" in opening("--data", path, "--target", "y")
    assert list(table_of(path, "y", features="1,a").columns[0].values) == [1990, 1991, 1992]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("цена,y\n1,2\n2,5\n3,1\n".encode("cp1251"), "cp1251"),
        ("цена,y,c\n1,2,p\n2,5,p\n3,1,q".encode() + b"\xe9\n", "utf-8"),
    ],
)
def test_the_encoding_is_shown_and_can_be_given(content, encoding):
    Path("t.csv").write_bytes(content)
    assert "text in cp1252" in opening("--data", "t.csv", "--target", "y")
    assert next(iter(read_table("t.csv", encoding=encoding))) == "цена"


def test_a_quote_that_opens_a_cell_takes_no_row_away():
    path = saved('size\tname\ty / 1\t"big\t10 / 2\tsmall\t20 / 3\t"odd\t30 / 4\tsmall\t40')
    with pytest.raises(InputError, match=r"Row 2 .* opens a quote"):
        table_of(path, "y")
    assert list(table_of(path, "y", schema={"quoted": False}).y) == [10, 20, 30, 40]


def test_arff_is_read_as_it_is_declared():
    path = saved(
        "@relation r / @attribute n integer / @attribute 'due date' date \"yy-MM-dd\" / "
        "@attribute code string / @attribute y real / @data / "
        "2.9,24-01-15,'1',1 / 3,24-01-16,'1',2 / ?,25-01-03,'2',3"
    )
    n, due, code = table_of(path, "y").columns
    np.testing.assert_array_equal(n.values, [2.9, 3, np.nan])
    assert (due.name, list(due.values)) == (
        "due date",
        days("2024-01-15", "2024-01-16", "2025-01-03"),
    )
    assert code.labels == ("1", "2")


@pytest.mark.parametrize(
    "data",
    [
        "1 a 2 / 0\tb\t4",
        "1,a,2, / 0,b,4,",
        "1,a,2 % one / % a comment / 0,'b',4",
        "1,a,2,{5} / 0,b,4, {0.5}",
        "{0 1, 2 2} / {1 b, 2 4}, {3}",
    ],
    ids=["spaces", "last commas", "comments", "weights", "sparse"],
)
def test_arff_as_weka_allows_it(data):
    header = "@relation r / @attribute x real / @attribute c {a, b} / @attribute y real / @data / "
    assert read_table(saved(header + data)).to_numpy().tolist() == [[1, "a", 2], [0, "b", 4]]


def test_the_date_index_of_a_parquet_file_is_its_time():
    newest_first = pd.date_range("2024-01-01", periods=50)[::-1]
    frame = pd.DataFrame({"a": np.sin(range(50)), "y": np.arange(50.0)[::-1]}, newest_first)
    frame.to_parquet("t.parquet")
    combination = combination_of(Path("t.parquet"), target="y", split="time")
    assert sorted(
        preparation.prepare(combination.source.table, combination.splitter, 0).y_test
    ) == list(range(40, 50))
    assert combination.source.table.features == ("a",)


def test_parquet_with_old_timestamps_and_string_views():
    can_write_views = int(pa.__version__.partition(".")[0]) >= 21
    table = {
        "end": pa.array([datetime.datetime(9999, 12, 31)] * 2, pa.timestamp("us")),
        "kind": pa.array(["p", "p"], pa.string_view() if can_write_views else pa.string()),
        "y": [1, 2],
    }
    pq.write_table(pa.table(table), "t.parquet", use_deprecated_int96_timestamps=True)
    frame = read_table("t.parquet")
    assert (frame.end[0].year, list(frame.kind)) == (9999, ["p", "p"])


def test_a_workbook_with_a_hidden_sheet_and_long_durations():
    book = openpyxl.Workbook()
    hidden, shown = book.active, book.create_sheet("shown")
    for sheet, name in (hidden, "old"), (shown, "took"):
        sheet.append([name, "y"])
        for hours in 3, 24, 30, 100:
            sheet.append([datetime.timedelta(hours=hours), hours % 7])
    hidden.sheet_state = "hidden"
    book.save("t.xlsx")
    assert list(read_table("t.xlsx").took / 3600) == [3, 24, 30, 100]


def test_libsvm_honours_another_target():
    path = saved("1 1:0.5 2:7 / 2 1:0.1 2:9 / 3 1:0.2 2:8")
    assert list(table_of(path, "2").y) == [7, 9, 8]


@pytest.mark.parametrize(
    ("text", "rows"),
    [("5 1:12 2:34 / 6 1:45 2:10", [[12, 34, 5], [45, 10, 6]]), ("5 1:0.5", [[0.5, 5]])],
)
def test_libsvm_that_is_short_or_looks_like_times(text, rows):
    assert read_table(saved(text)).to_numpy().tolist() == rows


@pytest.mark.filterwarnings("ignore:.*left out above")
@pytest.mark.parametrize(
    "top", ["Price,Close,Open / Ticker,AAA,AAA / Date,,", "Date,Close,Open / ,AAA,AAA"]
)
def test_a_header_of_several_rows_is_read_by_every_command(top):
    path = saved(top + " / 2024-01-02,1.5,1.4 / 2024-01-03,1.7,1.5 / 2024-01-04,1.6,1.8")
    assert call("fit --target Close --save m.svr --data", path).exit_code == 0
    assert call("predict m.svr --out out.csv", path).exit_code == 0
    assert list(pd.read_csv("out.csv").Close) == list(read_table(path).Close) == [1.5, 1.7, 1.6]


def test_one_word_under_the_header_is_no_row():
    assert list(read_table(saved("Date,Close / ,AAA / 2024-01-02,1.5")).Close) == [1.5]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("# made by us / # in a year / # /", ["1", "2", "3"]),
        ("# 1 note / " * 300 + "# a b y /", ["a", "b", "y"]),
        ("A long title of very many words / a  b  y /", ["a", "b", "y"]),
        ("A long title of very many words /", ["1", "2", "3"]),
    ],
    ids=["comments", "a header in a comment", "a title", "a title and no header"],
)
def test_runs_of_spaces_under_other_text(top, names):
    frame = read_table(saved(top + "  1  2.5   3 /  4  5.5   9"))
    assert (list(frame), frame.to_numpy().tolist()) == (names, [[1, 2.5, 3], [4, 5.5, 9]])


def test_the_row_names_of_r_are_left_out():
    table = table_of(saved('"a","y" / "p",1,2 / "q",2,3 / "r",4,1'), "y")
    assert (table.features, list(table.y)) == (("a",), [2, 3, 1])


def test_multipliers_and_months():
    assert list(column_of("900K", "1.2M", "3B").values) == [9e5, 1.2e6, 3e9]
    expected = days("1990-01-01", "1990-02-01", "1990-12-01")
    assert list(column_of("1/1990", "2/1990", "12/1990").values) == expected


def test_a_quoted_cell_with_a_line_break_and_a_comma():
    path = saved('y,note / 1,"so\nthen, this" / 2,plain / 3,plain')
    assert list(read_table(path).note) == ["so\nthen, this", "plain", "plain"]


def test_predict_reads_its_own_output():
    fitted(saved("t,y / -3 °C,1 / 5 °C,4 / 9 °C,3")).save("m.svr")
    for data, out in ("t.csv", "one.csv"), ("one.csv", "two.csv"):
        assert call("predict m.svr", data, "--out", out).exit_code == 0
    again = pd.read_csv("two.csv")
    assert (again.t[0], list(again.prediction)) == ("'-3 °C", list(again.prediction_new))


def test_every_problem_comes_in_one_message():
    rows = [f'{i},"1,20{i}",0{i}/02/2024,{-999 if i > 5 else i},{i % 4}' for i in range(1, 10)]
    path = saved(" / ".join(["a,b,c,d,y", "oops" + rows[0][1:], *rows[1:]]))
    result = call("sweep --target y --data", path)
    assert result.exit_code == 2
    assert [result.stderr.count(f"'{name}'") for name in "abcd"] == [1, 1, 1, 1]
    assert not Path("mlruns").exists()


def test_a_column_of_very_many_names_is_left_out_with_a_note():
    rows = (f"shop {row % 2000},{row % 13},{row % 7}" for row in range(6000))
    path = saved(" / ".join(["shop,a,y", *rows]))
    assert "free text: shop" in opening("--data", path, "--target", "y")
