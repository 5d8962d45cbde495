"""Repeated scans, flags that apply to no table, and scores that have no value are refused."""

import numpy as np
import pandas as pd
import pytest

import svrbench
from series_tables import ONE
from svrbench import InputError
from tables import combination_of

RNG = np.random.default_rng(0)
SCANS = pd.DataFrame(RNG.normal(size=(75, 25)), columns=range(800, 850, 2)).assign(
    sample=np.repeat([f"S{n}" for n in range(25)], 3), y=np.repeat(RNG.permutation(25), 3)
)


def test_repeated_scans_of_a_sample_need_a_group():
    with pytest.raises(InputError, match="add group='sample'"):
        combination_of(SCANS, target="y")
    notes = combination_of(SCANS, target="y", group="sample").source.table.notes
    assert "features: 800 to 848 (25 columns)" in notes
    assert combination_of(SCANS.assign(y=RNG.integers(3, size=75)), target="y")


@pytest.mark.parametrize(
    ("rows", "split"),
    [(SCANS[:63], {"test_data": SCANS[63:]}), (SCANS, {"cv": [(range(63), range(63, 75))]})],
)
def test_repeated_scans_in_the_users_own_split_get_a_warning_whose_advice_works(rows, split):
    assert "add --drop sample" in combination_of(rows, target="y", **split).source.leak
    assert not combination_of(rows, target="y", drop="sample", **split).source.leak


def test_a_sheet_that_no_table_has_is_refused():
    SCANS.drop(columns="sample").to_csv("t.csv", index=False)
    for tables in {"data": ["t.csv", "t.csv"]}, {"data": "t.csv", "test_data": "t.csv"}:
        with pytest.raises(InputError, match="Leave out sheet="):
            svrbench.sweep(**tables, target="y", sheet="2", dry_run=True)
    with pytest.raises(InputError, match="Leave out sheet="):
        svrbench.sweep(data="diabetes", sheet="2", dry_run=True)


def test_a_report_refuses_a_relative_error_on_zeros():
    svrbench.sweep(data=SCANS, target="y", group="sample", folds=2, **ONE)
    with pytest.raises(InputError, match="MAPE is undefined for the target 'y', which has zeros"):
        svrbench.report(score="mape")
