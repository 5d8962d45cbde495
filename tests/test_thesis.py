"""The example specs against figures that were measured with other code, on other splits."""

from pathlib import Path

import numpy as np
import pytest

from svrbench import sweep, tune

EXAMPLES = Path(__file__).parents[1] / "examples" / "thesis"


def means(name, figure, by, **options):
    table = sweep(EXAMPLES / f"{name}.toml", backends="native", progress=False, **options)
    assert set(table.status) <= {"optimal", "uncertified"}
    return table.pivot_table(figure, by, "model")


def test_table_5_1():
    found = means("linear-equation", "mse", "kernel", repeats=3, params={"random_state": range(4)})
    np.testing.assert_allclose(found.loc["linear"], [0.773, 0.779, 0.773], atol=0.04)
    assert (abs(found.loc["rbf"] - [1.35, 0.922, 0.858]) < [0.15, 0.064, 0.056]).all()


def test_table_5_2(public_file):
    public_file("bike_day.csv")
    expected = [[0.502, 0.502, 0.497], [0.584, 0.548, 0.582]]
    np.testing.assert_allclose(means("bike-sharing", "r2", "kernel"), expected, atol=0.044)


def test_table_5_3():
    found = means("dispersion", "r2", "noise")
    np.testing.assert_allclose(found.l1, [0.992, 0.804, 0.082, -0.033, -0.050], atol=0.05)
    np.testing.assert_allclose(found.l2, [0.997, 0.827, 0.076, -0.064, -0.116], atol=0.05)
    assert list(found.sklearn) == pytest.approx(list(found.l1), abs=1e-3)


def test_the_fair_comparison_is_a_valid_spec():
    plan = tune(EXAMPLES / "fair-comparison.toml", data="outliers", dry_run=True)
    assert list(plan.model) == ["l1", "l2", "glmm"]


def test_a_flag_can_narrow_a_spec_to_a_model_without_all_its_parameters():
    assert set(sweep(EXAMPLES / "dispersion.toml", models="l1", dry_run=True).model) == {"l1"}
