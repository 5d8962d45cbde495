"""`fit` says why a model predicts the same for every row."""

import pytest

import svrbench
from commands import call


def test_python_warns():
    with pytest.warns(UserWarning, match="constant.*epsilon"):
        model = svrbench.fit(data="sinc", params={"epsilon": 50}, progress=False)
    assert len(set(model.predict([[-2.0], [0.0], [1.0]]))) == 1


def test_the_command_warns_of_that_model_alone():
    assert "constant" in call("fit --data sinc --param epsilon=50 --save m.svr").stdout
    assert "Warning" not in call("fit --data sinc --save m.svr").stdout
