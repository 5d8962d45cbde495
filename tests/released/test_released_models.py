"""Models that f7a287f saved give the predictions that they gave then."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from commands import call
from released.new_rows import NEW_ROWS

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "predictions.json").read_text("utf-8"))
INPUTS = [(name, key) for name, inputs in NEW_ROWS.items() for key in inputs]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of new categories, for example


def path_of(name):
    return HERE / "models" / f"{name}.svr"


def new_rows(name, key):
    if not isinstance(rows := NEW_ROWS[name][key], str):
        return rows
    Path("new.csv").write_text(rows, "utf-8")
    return "new.csv"


def assert_predicts_as_released(model, name, key):
    if (expected := RELEASED[name]["predictions"][key]) is None:
        with pytest.raises(svrbench.InputError):
            model.predict(new_rows(name, key))
    else:
        np.testing.assert_allclose(model.predict(new_rows(name, key)), expected, rtol=1e-9)


@pytest.mark.parametrize(("name", "key"), INPUTS)
def test_a_model_predicts_the_same(name, key):
    assert_predicts_as_released(svrbench.load(path_of(name)), name, key)


@pytest.mark.parametrize("name", NEW_ROWS)
def test_a_model_that_is_saved_again_loses_nothing(name):
    svrbench.load(path_of(name)).save("again.svr")
    model = svrbench.load("again.svr")
    assert (model.features, model.about) == (RELEASED[name]["features"], RELEASED[name]["about"])
    for key in NEW_ROWS[name]:
        assert_predicts_as_released(model, name, key)


@pytest.mark.parametrize("name", [name for name, key in INPUTS if key == "file"])
def test_the_command_predicts_the_same(name):
    result = call("predict", path_of(name), new_rows(name, "file"), "--out", "out.parquet")
    assert result.exit_code == 0, result.output
    np.testing.assert_allclose(
        pd.read_parquet("out.parquet").prediction, RELEASED[name]["predictions"]["file"], rtol=1e-9
    )
