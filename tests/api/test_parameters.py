from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import svrbench
from svrbench import InputError, param


@dataclass(frozen=True)
class Knobs(svrbench.Dataset):
    name = "knobs"
    width: float | Literal["scale"] = param("scale", above=0)
    count: int = param(3, at_least=1, at_most=9)
    limit: float | None = None
    exact: bool = False
    label: str = ""

    def load(self):
        raise NotImplementedError


def test_text_and_numpy_values_become_the_declared_types():
    found = Knobs(width="1e-2", count=np.int64(4), limit="None", exact="TRUE", label="7").values()
    assert repr(found) == repr(
        {"width": 0.01, "count": 4, "limit": None, "exact": True, "label": "7"}
    )
    assert Knobs(width=" Scale").width == "scale"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"width": 0}, "width of knobs must be a number above 0 or 'scale', not 0"),
        ({"width": "nan"}, "not 'nan'"),
        ({"width": True}, "not True"),
        ({"width": None}, "not None"),
        ({"count": 2.5}, "a whole number at least 1 and at most 9"),
        ({"count": 10}, "at most 9"),
        ({"exact": "yes"}, "true or false"),
    ],
)
def test_a_bad_value_is_told_what_would_do(values, message):
    with pytest.raises(InputError, match=message):
        Knobs(**values)
