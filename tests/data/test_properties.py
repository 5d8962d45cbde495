"""What holds for every table, shown on random ones. SVRBENCH_SEEDS sets how many."""

import os
import tomllib

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from random_tables import random_style, random_table, save, settled
from svrbench import InputError, read_table

SEEDS = range(int(os.environ.get("SVRBENCH_SEEDS", "60")))
SPACED_SEEDS = 106, 182, 198  # their rows split as evenly at spaces as at commas
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def drawn(seed):
    rng = np.random.default_rng(seed)
    return rng, random_table(rng), random_style(rng)


def assert_equal(frame, table):
    assert list(frame) == list(table)
    for name, column in table.items():
        found = [None if pd.isna(value) else value for value in frame[name]]
        if "decimal" in column.keys:
            np.testing.assert_allclose(frame[name], np.array(column.values, float), rtol=1e-12)
        else:
            assert found == column.values


def decisions(path):
    return tomllib.loads(svrbench.schema(path))["columns"]


def test_a_table_is_read_back_equal_or_refused_as_ambiguous():
    refused = 0
    for seed in SEEDS:
        _, table, style = drawn(seed)
        try:
            assert_equal(read_table(save(table, style)), table)
        except InputError as error:
            assert all("two ways" in line for line in str(error).splitlines()[-1:]), seed  # noqa: PT017
            refused += 1
    assert refused < 0.5 * len(SEEDS)


@pytest.mark.parametrize("seed", SEEDS)
def test_with_its_doubts_settled_a_table_and_its_printed_schema_are_read_back_equal(seed):
    _, table, style = drawn(seed)
    path = save(table, style)
    assert_equal(read_table(path, schema=settled(table)), table)
    printed = tomllib.loads(svrbench.schema(path, schema=settled(table)))
    assert_equal(read_table(path, schema=printed), table)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_rows_decides_nothing(seed):
    rng, table, style = drawn(seed)
    order = rng.permutation(len(table["y"].cells))
    shuffled = {name: column.take(order) for name, column in table.items()}
    assert decisions(save(table, style)) == decisions(save(shuffled, style))


@pytest.mark.parametrize("seed", sorted({*SEEDS, *SPACED_SEEDS}))
def test_other_columns_never_change_how_one_is_read(seed):
    """They can only turn a decimal mark that the column does not show into a question."""
    _, table, style = drawn(seed)
    together = decisions(save(table, style))
    for name, column in table.items():
        counter = type(column)([str(row) for row in range(len(column.cells))], [], {})
        alone = decisions(save({name: column, "n": counter}, style))[name]
        if "decimal" not in together[name] and all(is_open(cell) for cell in column.cells):
            alone.pop("decimal", None)
        assert together[name] == alone


def is_open(cell):
    digits = "".join(char for char in cell if char in "0123456789.,")
    return "," not in digits and len(digits.partition(".")[2]) in (0, 3)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_predict_reads_what_fit_read_and_its_own_output(seed):
    rng, table, style = drawn(seed)
    path, features = save(table, style), list(table)[:-1]
    options = {"target": "y", "features": features, "kernel": "linear", "progress": False}
    model = svrbench.fit(data=path, schema=settled(table), model="ls", tol=0.5, **options)
    model.save("m.svr")
    expected = model.predict(pd.DataFrame({name: table[name].values for name in features}))
    for data, out in (path, "one.csv"), ("one.csv", "two.csv"), ("two.csv", "three.parquet"):
        assert call("predict m.svr", data, "--out", out).exit_code == 0
        np.testing.assert_allclose(svrbench.load("m.svr").predict(out), expected, rtol=1e-9)
    # One row shows little of its notation, so it leans on the training table's.
    row = int(rng.integers(len(expected)))
    one = save({name: column.take([row]) for name, column in table.items()}, style, "one.dat")
    np.testing.assert_allclose(model.predict(one), expected[[row]], rtol=1e-9)
