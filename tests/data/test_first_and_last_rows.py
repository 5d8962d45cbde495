"""Near a table's top and bottom, no row of data is lost and no other row is taken for one."""

from pathlib import Path

import numpy as np
import pytest

import svrbench
from svrbench import InputError, read_table
from tables import table_of

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")


def saved(text, name="t.csv"):
    """A file whose lines are set apart by " / "."""
    Path(name).write_text(text.replace(" / ", "\n") + "\n", "utf-8")
    return name


@pytest.mark.parametrize(
    "text",
    [
        "#N/A,5,6 / 2,15,12 / 3,8,9 / 4,1,1",
        "#ff0000,5,6 / #00ff00,15,12 / #ff0000,8,9",
        "red,small,NA / blue,big,4 / red,big,5 / blue,small,1",
        "red,, / blue,2,4 / red,3,5 / blue,7,1",
        "0,100 / 0.5,90.2 / 1.0,81.3 / 1.5,70.1",
        "5%,3 / 7%,2 / 0,1 / 0,2",
    ],
)
def test_without_a_header_the_first_row_is_data(text):
    assert len(read_table(saved(text))) == text.count(" / ") + 1


@pytest.mark.parametrize(
    "header", ["1d,7d,ret", "1st,2nd,3rd", "n,2024-01-01,2024-02-01", "n,08:00,09:00", "# of a,b,y"]
)
def test_names_may_look_like_values_of_another_form(header):
    frame = read_table(saved(f"{header} / 1,5,6 / 2,15,12 / 3,8,9"))
    assert (",".join(frame), len(frame)) == (header, 3)


@pytest.mark.parametrize(
    "text",
    [
        "My data, 2024 / a,y / {}",
        "Station,12 / Height,300 / a,y / {}",
        "# Units: m, kg / a,y / {}",
        "a,y / -,$ / {}",
        "a,y / (1000 t),[kg] / {}",
        "a,y / {} / (4 rows)",
    ],
)
def test_what_surrounds_a_table_is_left_out(text):
    frame = read_table(saved(text.format("1,2 / 3,4 / 5,1 / 7,7")))
    assert frame.to_dict("list") == {"a": [1, 3, 5, 7], "y": [2, 4, 1, 7]}


def test_a_first_row_of_stray_words_is_not_taken_for_units():
    with pytest.raises(InputError, match="'<5' in row 2"):
        read_table(saved("site,a,y / p,<5,<1 / q,15,12 / p,8,9 / q,11,1"))


@pytest.mark.parametrize(
    "text",
    [
        "brand,a,y / Shell,1,5 / BP,2,7 / Total,3,4 / Esso,5,1",
        "cond,year,y / Good,2001,10 / Poor,2003,30 / Good,2010,25 / Average,2005,44",
    ],
)
def test_one_number_that_agrees_by_chance_takes_no_row_away(text):
    assert len(read_table(saved(text))) == 4


def test_a_rounded_average_is_left_out():
    assert list(read_table(saved("s,y / p,10 / q,25 / r,11 / Average,15")).y) == [10, 25, 11]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a b,n / 0 €,0 / -1 €,1 / 2 €,2", [0, -1, 2]),
        ("a,n / 335 170.6,0 / 241 306.5,1", [335170.6, 241306.5]),
        ("a n / 1,5 200,5 / 2,5 310,2", [1.5, 2.5]),
    ],
)
def test_the_header_decides_between_commas_and_spaces(text, values):
    assert list(read_table(saved(text)).iloc[:, 0]) == values


def test_one_column_of_decimal_commas_is_not_split_at_predict():
    train = saved("a;y / 1,5;3 / 2,25;1 / 4,5;9 / 3,5;2")
    model = svrbench.fit(data=train, target="y", kernel="linear", progress=False)
    with pytest.raises(InputError, match="no header, so its commas may be decimal marks"):
        model.predict(saved("1,5 / 2,5", "new.csv"))
    with_header = model.predict(saved("a / 1,5 / 2,5", "new.csv"))
    np.testing.assert_array_equal(with_header, model.predict([[1.5], [2.5]]))


def test_the_advice_for_an_infinite_cell_names_it():
    with pytest.raises(InputError, match="give na_values='inf'"):
        read_table(saved("a,y / inf,1 / 2,2 / 3,5"))
    assert read_table("t.csv", na_values="inf").a.isna().tolist() == [True, False, False]


def test_the_data_cannot_start_at_the_header():
    with pytest.raises(InputError, match="first_row must be below the header"):
        read_table(saved("c,d / p,u / q,v"), schema={"first_row": 1})


SHOPS = "town,kind,y / New York,big,1 / Oslo,small,5 / Rio de Janeiro,big,2 / Oslo,small,7"


@pytest.mark.parametrize("last", ["Oslo,big", "Oslo", "Os", "Rio de Jan", "New York,sm"])
def test_a_last_row_that_is_cut_short_is_no_footnote(last):
    with pytest.raises(InputError, match=r"Row 6 of t\.csv has .* skip_rows"):
        read_table(saved(f"{SHOPS} / {last}"))
    assert len(read_table("t.csv", schema={"skip_rows": [6]})) == 4


@pytest.mark.parametrize(
    "last", [" / Confidential", "Source: us, 2024", "* estimated", "From our own survey", "```"]
)
def test_a_footnote_below_a_column_of_words_is_left_out(last):
    assert list(read_table(saved(f"{SHOPS} / {last}")).y) == [1, 5, 2, 7]


def test_a_test_row_of_a_trained_category_stays_though_it_adds_up():
    train = Path(saved("brand,a,y / Shell,1,5 / BP,2,7 / Total,3,4 / Total,5,1 / BP,1,1"))
    rows = "brand,a,y / Shell,1,5 / BP,2,7 / {},3,12"
    counts = [
        table_of(train, "y", test_data=saved(rows.format(last), "test.csv")).test_rows
        for last in ("Total", "Grand total")
    ]
    assert counts == [3, 2]


@pytest.mark.parametrize("word", ["Total", "all"])
def test_the_total_of_a_long_table_is_left_out(word):
    y = [row % 7 + 1 for row in range(60_000)]
    lines = ["shop,y", *(f"{'pq'[value % 2]},{value}" for value in y), f"{word},{sum(y)}"]
    assert list(read_table(saved("\n".join(lines))).y) == y
