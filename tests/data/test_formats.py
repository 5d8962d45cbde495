import datetime
import gzip
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from sklearn.datasets import dump_svmlight_file

from commands import call
from svrbench import InputError, read_table, unpacking
from tables import ROWS, as_text, assert_is_the_sample, table_of

CLEAN = as_text()
FRAME = pd.read_csv(io.StringIO(CLEAN), parse_dates=["day"])
CELLS = [ROWS[0], *([s, k, d.date(), p] for s, k, d, p in FRAME.itertuples(index=False))]

UNTIDY = {
    "clean": CLEAN,
    "semicolons": as_text(separator=";"),
    "tabs": as_text(separator="\t"),
    "bars": as_text(separator="|"),
    "runs of spaces": "  " + as_text(separator="   ", end=" \n  "),
    "spaces after commas": as_text([[f'"{cell}"' for cell in row] for row in ROWS], ", "),
    "decimal commas": as_text(separator=";").replace(".", ","),
    "thousands points": as_text(separator=";").replace(".", ",").replace("10500", "10.500"),
    "thousands commas": CLEAN.replace("10500", '"10,500"'),
    "crlf": as_text(end="\r\n"),
    "cr": as_text(end="\r"),
    "no last newline": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": as_text(separator="\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Shop prices\n\n" + CLEAN,
    "padded title": "Shop prices,,,\nExported,2024-06-01,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + as_text(separator=";"),
    "group names": "Shop,,When,\n" + CLEAN,
    "units": as_text([ROWS[0], ["m2", "", "", "EUR"], *ROWS[1:]]),
    "empty rows": CLEAN.replace("950\n", "950\n\n  \n,,,\n") + "\n,,,\n",
    "empty columns": as_text([["", *row[:2], "", *row[2:], ""] for row in ROWS]),
    "separator after rows": as_text([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "spaced names": CLEAN.replace("price", " PRICE "),
    "total": CLEAN + "Total,,,15670.75\n",
    "footnote": CLEAN + "\nSource: our own survey\n",
    "row labels": FRAME.to_csv(),
    "no target": CLEAN + "9,Pub,soon,n/a\n",
    "spellings": CLEAN.replace("Bar", " BAR.", 1).replace("Café", "Cafe\u0301", 1),
    "padded with a null": CLEAN.replace("4.5,Bar", "4.5,Bar\0").replace("size", "size" + " " * 100),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_gives_the_clean_table(name):
    assert_is_the_sample(table_of(UNTIDY[name]))


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
def test_without_a_header_the_columns_are_numbered(separator):
    assert_is_the_sample(table_of(as_text(ROWS[1:], separator), target="4"))


@pytest.mark.parametrize("separator", [";", " "])
def test_decimal_commas_are_not_taken_for_separators(separator):
    table = table_of(as_text([["5,73", "24,28"], ["1,5", "2,5"], ["7,25", "8,5"]], separator), "2")
    np.testing.assert_array_equal(table.y, [24.28, 2.5, 8.5])


def test_numbers_as_names_are_a_header_if_the_target_is_one_of_them():
    table = table_of("2019,2020\n1,2\n3,4\n5,7\n", target="2020")
    np.testing.assert_array_equal(table.y, [2, 4, 7])


def test_flags_overrule_what_is_detected():
    text = ("цены\n" + as_text(separator="~")).replace("Café", "CAFE").encode("cp1251")
    table = table_of(text, separator="~", header=2, encoding="cp1251")
    assert table.features == ("size", "kind", "day")
    assert len(table_of("a,b\n1,2\n3,4\n5,6\n", "2", header="none", na_values="a,b").y) == 3


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return Path("t.xlsx")


def test_a_workbook_with_notes_a_title_and_a_total():
    offset = [
        [],
        [None, "Shop prices"],
        [],
        *([None, *row] for row in CELLS),
        [None, "Total", None, None, 15670.75],
    ]
    path = workbook(notes=[["Read me"], ["Prices are in euros."]], data=offset, old=CELLS[:4])
    table = table_of(path)
    assert_is_the_sample(table)
    assert table.notes[0].startswith("sheet: data")
    assert len(table_of(path, sheet="OLD").y) == len(table_of(path, sheet=3).y) == 3
    with pytest.raises(InputError, match="Did you mean 'data'"):
        table_of(path, sheet="date")


def test_a_flag_that_does_not_apply_to_the_only_file_is_refused():
    with pytest.raises(InputError, match=r"format of t\.csv is text\. Leave out sheet="):
        table_of(CLEAN, sheet="data")
    book = workbook(old=CELLS[:4], data=CELLS)
    with pytest.raises(InputError, match=r"format of t\.xlsx is workbook\. Leave out separator="):
        read_table(book, separator=";")
    assert len(table_of(book, sheet="data", test_data="t.csv").y) == 10
    assert len(table_of([book, "t.csv"], sheet="data").y) == 5


def test_an_old_workbook():
    book = xlwt.Workbook()
    sheet, dated = book.add_sheet("one"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for i, row in enumerate(CELLS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, *[dated] * isinstance(cell, datetime.date))
    book.save("t.xls")
    assert_is_the_sample(table_of(Path("t.xls")))


def test_parquet_and_python_objects():
    FRAME.set_axis([7, 3, 9, 1, 4]).astype({"kind": "category"}).to_parquet("t.parquet")
    assert_is_the_sample(table_of(Path("t.parquet")))
    assert_is_the_sample(table_of(FRAME))
    assert_is_the_sample(table_of((FRAME.iloc[:, :3].astype(object), list(FRAME.price)), None))


def test_columns_of_unusual_types_are_read_or_left_out_with_a_note():
    bins, halves = pd.cut(FRAME["size"], [-9, 2, 9]), FRAME["size"].astype("float16")
    frame = FRAME.assign(bins=bins, halves=halves, tags=[[1, 2]] * 5, blob=b"\xff")
    table = table_of(frame)
    assert table.columns[3].labels == ("(-9, 2]", "(2, 9]")
    np.testing.assert_array_equal(table.columns[4].values, FRAME["size"])
    assert "left out as identifiers or free text: tags, blob" in table.notes
    with pytest.raises(InputError, match=r"column 'tags' is not a number.* must hold numbers"):
        table_of(frame, "tags")


def test_arff():
    header = """% A comment
        @RELATION shops
        @attribute size numeric
        @attribute kind {Café,Bar}
        @attribute 'day' DATE "yyyy-MM-dd"
        @attribute price real
        @data
    """
    assert_is_the_sample(table_of(re.sub(r"\n +", "\n", header) + as_text(ROWS[1:])))


@pytest.mark.parametrize("row", ["{-1 5}", "{2 5}", "{x 5}", "{0 1, 1}"])
def test_a_sparse_arff_row_with_a_wrong_index_is_named(row):
    with pytest.raises(InputError, match=r"Row 5 of t\.csv must hold pairs of an index below 2"):
        table_of(f"@relation r\n@attribute a real\n@attribute price real\n@data\n{row}\n")


def test_libsvm_defines_its_target_and_leaves_out_zeros():
    x, y = np.array([[1.5, 0, 2], [0, 3, 0], [4, 0, 5.0]]), [1, 2, 3.5]
    dump_svmlight_file(x, y, "train.txt", zero_based=False)
    dump_svmlight_file(x[:2] * [1, 1, 0], y[:2], "test.txt", zero_based=False)
    table = table_of(Path("train.txt"), None, test_data="test.txt")
    found = np.column_stack([column.values for column in table.columns])
    np.testing.assert_array_equal(found, np.vstack([x, x[:2] * [1, 1, 0]]))
    assert list(table.y) == y + y[:2]


def test_read_table_gives_a_typed_frame():
    Path("t.csv").write_text(UNTIDY["decimal commas"], "cp1252")
    frame = read_table("t.csv")
    pd.testing.assert_frame_equal(
        frame.drop(columns="kind"), FRAME.drop(columns="kind"), check_dtype=False
    )
    assert frame.kind.dtype == "category"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"size,price\n", "no rows below it"),
        (CLEAN.replace(",950", ""), "Row 3 of t.csv has 3 cells, where the others have 4"),
        (CLEAN.replace(",950", ",9,50"), "Row 3 of t.csv has 5 cells"),
        (CLEAN + "7.5", "Row 7 of t.csv has 1 cell,"),
        (as_text(separator=" ").replace(" 950", ""), "Row 3 of t.csv has 3 cells"),
        (as_text(separator=" ").replace(" 950", " 9 5 0"), "Row 3 of t.csv has"),
        (CLEAN.replace("size,", ""), "has 3 names, but its rows have 4 cells"),
        ('price,note\n1,a\n2,b\n3,c\n4,d\n5,"e\n6,f\n7,g\n', "opens a quote"),
        (np.random.default_rng(0).bytes(3000), "not a text table"),
        (b"PK\x03\x04 cut short", "Cannot read t.csv"),
        (gzip.compress(CLEAN.encode())[:-12], "Cannot read t.csv"),
        (CLEAN.replace("kind", "price").replace("day,price", "day,cost"), "must hold numbers"),
        (CLEAN.replace("size", "price"), "2 columns called 'price'"),
        (CLEAN.replace("price", "prize"), "Did you mean 'prize'"),
        ("price\n1\n2\n3\n", "only one column"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unusable_file_gets_one_line_and_status_two(content, message):
    Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    result = call("sweep --data t.csv --target price")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr


def test_a_file_that_unpacks_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="holds more than"):
        table_of(gzip.compress(CLEAN.encode() * 100))


@pytest.mark.parametrize(
    ("file", "target", "rows", "kinds"),
    [
        ("SeoulBikeData.csv", "rented bike count", 8760, "d" + "n" * 9 + "ccc"),
        ("abalone.data", "9", 4177, "c" + "n" * 7),
        ("airfoil_self_noise.dat", "6", 1503, "n" * 5),
        ("auto-mpg.data", "1", 398, "n" * 7),
        ("bike_day.csv", "cnt", 731, "nd" + "n" * 11),
        ("bike_hour.csv", "cnt", 17379, "nd" + "n" * 12),
        ("casp.csv", "rmsd", 45730, "n" * 9),
        ("ccpp.csv", "PE", 9568, "n" * 4),
        ("concrete.csv", "Concrete compressive strength(MPa, megapascals)", 1030, "n" * 8),
        ("energy_efficiency.xlsx", "Y1", 768, "n" * 9),
        ("winequality-red.csv", "quality", 1599, "n" * 11),
        ("winequality-white.csv", "quality", 4898, "n" * 11),
    ],
)
def test_a_published_file_needs_only_its_target(public_file, file, target, rows, kinds):
    table = table_of(public_file(file), target, drop="casual,registered" * (target == "cnt"))
    own = [column.kind[0] for column in table.columns if not column.source]
    assert (len(table.y), "".join(own)) == (rows, kinds)


def test_a_cell_merged_downwards_holds_for_each_row():
    book = openpyxl.load_workbook(workbook(data=CELLS))
    book.active.merge_cells("B3:B5")
    book.save("t.xlsx")
    assert list(table_of(Path("t.xlsx")).columns[1].values) == [1, 0, 0, 0, 1]


def test_a_frame_keeps_its_own_integer_labels():
    frame = pd.DataFrame(np.arange(20.0).reshape(5, 4) ** 2)
    table = table_of(frame, target=2, drop=[1])
    assert (table.features, list(table.y)) == (("0", "3"), list(frame[2]))


@pytest.mark.parametrize(("late", "value"), [("7", 7), ("n/A", np.nan), ('"1,250.5"', 1250.5)])
def test_a_long_file_may_change_its_ways_far_down(late, value):
    rows = [f"{i}.5,order {i},{i % 7}\n" for i in range(60_000)]
    table = table_of("".join(["size,id,price\n", *rows, f"{late},last,3\n"]))
    assert table.features == ("size",)
    np.testing.assert_array_equal(table.columns[0].values[-2:], [59_999.5, value])


def test_numeric_cells_of_a_workbook_keep_their_value_beside_decimal_commas():
    cells = {"a": [1.125, "n/a", 2.375], "b": ["0,5", "1,5", "2,5"], "c": [1.125, "7", 2.375]}
    pd.DataFrame(cells).to_excel("book.xlsx", index=False)
    assert read_table("book.xlsx").iloc[0].tolist() == [1.125, 0.5, 1.125]


@pytest.mark.parametrize(
    ("text", "first_row"),
    [
        ('"a" "b"\n"1" 1.5 2\n"2" 2.5 3\n"3" 3.5 4\n', {"a": 1.5, "b": 2}),
        ("0,1\n1.5,2.0\n2.5,3.0\n3.5,4.0\n", {"0": 1.5, "1": 2}),
        ("a,b\n$ -,5%\n$ 2.50,7.5%\n$ 3.00,0\n", {"a": 0, "b": 0.05}),
        ('a,b\n1,"so, ""hi"""\n2,"so, ""hi"""\n3,no\n', {"a": 1, "b": 'so, "hi"'}),
    ],
    ids=["R's row names", "pandas' numbers", "accounting", "quotes in quotes"],
)
def test_what_other_programs_write(text, first_row):
    Path("table.txt").write_text(text)
    assert read_table("table.txt").iloc[0].to_dict() == first_row


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["€", "ÅÄÖ", "-3 °C or so"])
def test_a_rare_character_in_a_small_file_is_kept(word, encoding):
    Path("t.csv").write_text(f"p,t\n1,{word}\n2,x\n3,x\n", encoding)
    assert list(read_table("t.csv").t) == [word, "x", "x"]


def test_every_row_of_a_summary_is_left_out():
    summary = [["Total", "", "", "15670.75"], ["Average", "", "", "3134"], ["SD", "", "", "4250"]]
    assert_is_the_sample(table_of(as_text(ROWS + summary)))
    assert list(table_of("state,a,price\nND,1,1\nNE,4,2\nSD,2,3\nTotal,7,6\n").y) == [1, 2, 3]


def test_a_cell_with_the_targets_name_is_no_header():
    table = table_of(",listing,area,rent\n0,rent,5,50\n1,sale,6,70\n2,rent,7,90\n", "rent")
    assert list(table.y) == [50, 70, 90]


def test_numbers_with_units_show_the_separator():
    table = table_of("area;price\n50,5 m2;900 €\n60,5 m2;950 €\n70,5 m2;990 €\n")
    assert list(table.columns[0].values) == [50.5, 60.5, 70.5]


def test_read_table_keeps_spellings_and_takes_only_options_that_it_heeds():
    Path("t.csv").write_text("city,y\nNew York,1\nNEW YORK,2\n,3\nOslo,4\n")
    assert list(read_table("t.csv").city.dropna()) == ["New York", "New York", "Oslo"]
    with pytest.raises(InputError, match="Unknown option 'drop'"):
        read_table("t.csv", drop="city")
