from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svrbench import InputError
from svrbench.data.reading import read_csv
from svrbench.data.table import from_frame, from_pair


def table_of(text, target="y", drop=()):
    Path("t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return from_frame("t", read_csv(Path("t.csv")), target, drop)


def test_columns_are_found_whatever_their_case_and_spaces():
    table = table_of("\ufeffId, Width ,Y\r\na,0.1,2\r\nb,3 ,4\r\nc,5,6\r\n", drop=["id"])
    assert (table.features, table.target) == (("Width",), "Y")
    np.testing.assert_array_equal(np.c_[table.x, table.y], [[0.1, 2], [3, 4], [5, 6]])


def test_the_row_labels_that_pandas_writes_are_not_a_feature():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [2, 4, 7]})
    assert table_of(frame.to_csv()).features == ("x",)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n3,4\n5,6", {"target": None}, "--target: x, y"),
        ("x,yield\n1,2\n3,4\n5,6", {"target": "yeild"}, "Did you mean 'yield'"),
        ("x,y\n1,2\n3,4\n5,6", {"drop": ["y"]}, "is the target"),
        ("x,y\n1,2\n3,4\n5,6", {"drop": ["x"]}, "no column left"),
        ("x,y,y\n1,2,2\n3,4,4\n5,6,6", {}, "2 columns called 'y'"),
        ("x,y\n1,2\nthree,4\n5,6", {}, "'three' in row 2 of column 'x'"),
        ("x,y\n1,2\n3,\n5,6", {}, "missing value .* row 2 of column 'y'"),
        ("x,y\n1,2\n3,inf\n5,6", {}, "inf in row 2 of column 'y'"),
        ("x,y\n1,2\n3,4\n1e200,6", {}, "row 3 of column 'x'"),
        ("x,y\n0,1,2\n1,3,4\n2,5,6", {}, "Expected 2 fields"),
        ("x;y\n1;2\n3;4\n5;6", {}, "only one column"),
        ("x,y\n", {}, "0 rows"),
        ("", {}, "Cannot read"),
        (b"\x89PNG\xff\xfe\x00\x01", {}, "Cannot read"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        table_of(text, **options)


def test_features_and_target_must_match():
    with pytest.raises(InputError, match="one number for each row"):
        from_pair("data", np.ones((5, 2)), np.ones(4), ())
