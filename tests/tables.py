"""Small tables, and loading them as a sweep would."""

from pathlib import Path

import numpy as np

from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec

ROWS = [
    ["size", "kind", "day", "price"],
    ["1.5", "Café", "2024-01-13", "1200.5"],
    ["-2.25", "Bar", "2024-02-03", "950"],
    ["3", "Café", "2024-03-04", "10500"],
    ["4.5", "Bar", "2024-04-25", "20"],
    ["5", "Café", "2024-05-06", "3000.25"],
]


def as_text(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def combination_of(data, **options):
    if isinstance(data, str | bytes):
        Path("t.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        data = Path("t.csv")
    return plan(
        build_spec(Spec, data=data, models="l1", kernels="rbf", backends="native", **options)
    )[0]


def table_of(data, target="price", **options):
    return combination_of(data, target=target, **options).source.table


def column_of(*cells, **options):
    """The one column made of `cells`, in a file that says nothing else about its style."""
    lines = [f'"{cell}",{row % 2},{row}\n' for row, cell in enumerate(cells)]
    table = table_of("".join(["c,other,price\n", *lines]), **options)
    return table.columns[0] if table.features[0] == "c" else None


def assert_is_the_sample(table):
    size, kind, day = table.columns
    np.testing.assert_array_equal(table.y, [1200.5, 950, 10500, 20, 3000.25])
    np.testing.assert_array_equal(size.values, [1.5, -2.25, 3, 4.5, 5])
    assert [kind.labels[int(code)] for code in kind.values] == ["café", "bar"] * 2 + ["café"]
    days = np.array([row[2] for row in ROWS[1:]], "datetime64[D]").astype(float)
    np.testing.assert_array_equal(day.values, days)
