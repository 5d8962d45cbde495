"""Columns that only rise together over time do not stop a command, and true leaks still do."""

import numpy as np
import pandas as pd
import pytest

import svrbench


def yearly():
    rng = np.random.default_rng(0)
    people = rng.uniform(1, 3, 60).cumsum()
    return pd.DataFrame({"year": range(1960, 2020), "rain": rng.normal(size=60), "people": people})


@pytest.mark.parametrize("direction", [1, -1])
def test_a_target_that_grows_every_year_gets_only_a_warning(direction):
    with pytest.warns(UserWarning, match="moves in step with year"):
        svrbench.sweep(data=yearly()[::direction], target="people", dry_run=True)


def test_a_multiple_of_such_a_target_is_still_refused():
    data = yearly().assign(thousands=lambda frame: frame.people / 1000)
    with pytest.raises(ValueError, match=r"follows exactly from .*thousands"):
        svrbench.sweep(data=data, target="people", dry_run=True)
