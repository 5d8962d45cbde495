import numpy as np
import pandas as pd
import pytest

from commands import call
from svrbench import InputError
from svrbench.training import preparation
from tables import ROWS, as_text, column_of, combination_of, table_of


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1\u00a0234,5", "1'000", "0,125"], [1234.5, 1000, 0.125]),
        (["1,234,567", "1,000", "12,34,567"], [1234567, 1000, 1234567]),
        (["1.234", "2.000", "3.000"], [1.234, 2, 3]),
        (["USD 13.50", "USD 2", "USD 3"], [13.5, 2, 3]),
        (["R$ 13,50", "R$ 2", "R$ 3"], [13.5, 2, 3]),
        (["−1.5", "(2.5)", "3.5-", "１２"], [-1.5, -2.5, -3.5, 12]),
        (["$1.50", "-$2", "3"], [1.5, -2, 3]),
        (["1.5 kg", "2kg", "3 kg"], [1.5, 2, 3]),
        (["45%", "5%", "1.2E+02%"], [0.45, 0.05, 1.2]),
        (["1", "?", "N/A", " null ", "#DIV/0!", "NaN", "", "2"], [1, *[np.nan] * 6, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(column_of(*cells).values, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["25/12/2023", "01/02/2024", "3/4/2024"],
        ["12/25/2023", "2/1/2024", "04/03/24"],
        ["25.12.2023", "01.02.2024", "03.04.2024"],
        ["2023/12/25", "2024/02/01", "2024/4/3"],
        ["25 Dec 2023", "01-Feb-24", "April 3, 2024"],
        ["2023-12-25T00:00:00Z", "2024-02-01 05:30+05:30", "2024-04-02T20:00:00-0400"],
        ["12/25/2023 12:00 AM", "2/1/2024 0:00", "4/3/2024"],
    ],
)
def test_dates_become_days(cells):
    expected = np.array(["2023-12-25", "2024-02-01", "2024-04-03"], "datetime64[D]").astype(float)
    np.testing.assert_array_equal(column_of(*cells).values, expected)


def test_what_is_ambiguous_names_the_flag_that_settles_it():
    amounts, days = ["1,234", "5", "2,500"], ["03/04/2024", "05/04/2024", "01/04/2024"]
    with pytest.raises(InputError, match=r"'1,234' in row 2 of column 'c' .* decimal="):
        column_of(*amounts)
    assert [column_of(*amounts, decimal=mark).values[0] for mark in ".,"] == [1234, 1.234]
    with pytest.raises(InputError, match=r"column 'c' .* dates="):
        column_of(*days)
    spans = [np.ptp(column_of(*days, dates=order).values) for order in ("day-first", "month-first")]
    assert spans == [4, 121]
    with pytest.raises(InputError, match="decimal="):
        table_of("size;price\n1;1.234\n2;950\n3;10.500\n")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3", "4"], "'about 3' in row 4 of column 'c' is not a number"),
        (["oops", "2", "3", "4"], "'oops' in row 2"),
        (["1.5", "2.5", "3,5", "4"], "'3,5' in row 4"),
        (["1", "2", "inf", "4"], "'inf' in row 4 of column 'c' is beyond"),
        (["1", "1e200", "3"], "'1e200' in row 3"),
        (["25/01/2024", "26/01/2024", "01/27/2024"], "'01/27/2024' in row 4 .* not a date"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "'2024-02-30' in row 3"),
        ([f"{i} {'kg' if i % 2 else 'g'}" for i in range(50)], "is in another unit"),
    ],
)
def test_a_stray_cell_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        column_of(*cells)


def test_a_cell_is_named_by_its_row_in_the_file():
    text = "Title\n\n" + as_text().replace("950\n", "950\n\n  \n").replace("4.5", "x")
    with pytest.raises(InputError, match="'x' in row 9 of column 'size'"):
        table_of(text)


def test_overrides():
    assert column_of("2", "4", "4.0", "5more", categorical="C").labels == ("2", "4", "5more")
    found = column_of("1", "-999", "unknown", "2", na_values="-999,Unknown").values
    np.testing.assert_array_equal(found, [1, np.nan, np.nan, 2])
    assert table_of(as_text(), features="DAY,size").features == ("size", "day")
    assert table_of(as_text(), drop="kind").features == ("size", "day")


def test_identifiers_and_empty_columns_are_left_out_and_short_codes_keep_their_case():
    assert column_of(*(f"order {i}" for i in range(30))) is None
    assert column_of("", "NA", "") is None
    assert column_of("AA", "Aa", "aa", "AA").labels == ("AA", "Aa", "aa")


def test_the_target_is_never_guessed():
    with pytest.raises(InputError, match="target=: size, kind, day, price"):
        table_of(as_text(), None)


def test_the_sweep_says_what_it_decided(tmp_path):
    rows = [
        [*row, f"id-{i}"]
        for i, row in enumerate([*ROWS, ["?", "Bar", "2024-06-01", "5"], ["1", "Bar", "", ""]])
    ]
    (tmp_path / "t.csv").write_text("Shops\n" + as_text(rows), "utf-8")
    said = call("sweep --data t.csv --target price --dry-run").stdout
    said = " ".join(said.split())
    for note in (
        "t: 6 rows, 3 feature columns, target price",
        "header in row 2",
        "left out 1 row with no target",
        "one-hot encoded: kind (2)",
        "dates, as days: day",
        "set to the median: size (1, as '?')",
        "free text: id-0",
    ):
        assert note in said


def test_a_total_is_known_by_its_sum_in_any_language():
    frame = pd.DataFrame({"shop": ["a", "b"] * 10 + ["Summe"], "price": [*range(20), 190]})
    assert list(table_of(frame.to_csv(index=False)).y) == list(range(20))


def test_serial_dates_and_a_constant_word_change_no_feature():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30), "y": np.sin(range(30))})
    exported = frame.assign(day=45292 + np.arange(30), source="export")
    first, second = (combination_of(each, target="y", split="random") for each in (frame, exported))
    found, expected = (
        preparation.prepare(c.source.table, c.splitter, 0).x_train for c in (first, second)
    )
    np.testing.assert_allclose(found, expected, strict=True)


def test_row_numbers_are_left_out_only_under_a_name_that_says_so():
    counters = dict.fromkeys(["Id", "order_id", "houseID", "index", "year", "acid"], range(30))
    frame = pd.DataFrame({**counters, "shop id": [1, 2] * 15, "price": np.sin(range(30))})
    assert table_of(frame).features == ("year", "acid", "shop id")
    assert table_of(frame, features="Id").features == ("Id",)


@pytest.mark.parametrize("prices", [["950", "1.200", "1.455"], ["1.955 €", "1.201 €", "1.455 €"]])
def test_a_point_that_may_group_thousands_is_settled_or_refused(prices):
    def text(*areas):
        return as_text([["area", "price"], *zip(areas, prices, strict=True)], "\t")

    with pytest.raises(InputError, match="can be read in two ways"):
        table_of(text("50", "60", "70"))
    with pytest.raises(InputError, match="can be read in two ways"):
        table_of(text("1.6 TDI", "1.9 TDI", "2.0 TDI"))
    with pytest.raises(InputError, match="can be read in two ways"):
        table_of(text("50,5 €", "60 €", "70 €"))
    assert table_of(text("50,5 €", "60 €", "70 €"), decimal=",").y[2] == 1455
    assert table_of(text("50.5", "60", "70"), decimal=".").y[2] == 1.455


def test_addresses_are_not_numbers_with_units():
    assert column_of(*(f"{i} {'ABCDEFGH'[i % 8]} Street" for i in range(1, 40))) is None


def test_a_given_format_reads_no_date_in_another_order():
    with pytest.raises(InputError, match=r"'25/12/2024' in row 4 .* not a date when read %y/%m/%d"):
        column_of("24/01/15", "99/01/16", "25/12/2024", dates="%y/%m/%d")


def test_codes_that_start_like_a_currency_stay_categories():
    assert column_of("CAD101", "CAD102", "CAD101").labels == ("cad101", "cad102")


def test_a_named_feature_is_never_left_out_in_silence():
    with pytest.raises(InputError, match="most values of c are distinct"):
        column_of("Ann", "Bob", "Cy", features="c,other")
