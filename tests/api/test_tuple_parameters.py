import json
import random
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import svrbench
from svrbench import InputError, param
from svrbench.planning.values import read_params


@dataclass(frozen=True)
class Tuples(svrbench.Dataset):
    name = "tuples"
    widths: Literal["equal"] | tuple[float, ...] = param("equal", above=0)
    either: float | tuple[float, ...] | None = param(None, at_most=9)
    pair: tuple[int, Literal["up", "down"]] = (1, "up")
    names: tuple[str, ...] = ()
    blocks: tuple[tuple[int, ...], ...] = ()
    free: tuple = ()

    def load(self):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("widths", " (1, 2,5e-1) ", (1.0, 2.0, 0.5)),
        ("widths", "[1,2]", (1.0, 2.0)),
        ("widths", "(3)", (3.0,)),
        ("widths", "(3,)", (3.0,)),
        ("widths", [1, "2"], (1.0, 2.0)),
        ("widths", np.array([1, 2]), (1.0, 2.0)),
        ("widths", "Equal", "equal"),
        ("either", "2", 2.0),
        ("either", "()", ()),
        ("pair", "(2.0, DOWN)", (2, "down")),
        ("names", "(a b, 'c,)', 7)", ("a b", "c,)", "7")),
        ("blocks", "((1,2),(3))", ((1, 2), (3,))),
        ("free", "(1, 2.5, a, (None,))", (1, 2.5, "a", (None,))),
        ("free", ("1", 2), ("1", 2)),
    ],
)
def test_a_tuple_gets_its_declared_types(name, given, expected):
    assert repr(getattr(Tuples(**{name: given}), name)) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("widths", "(1,-2)", "item 2 of widths of tuples must be a number above 0, not '-2'"),
        ("widths", (1, np.nan), "item 2 of widths"),
        ("widths", "2", "a tuple (a number above 0, …) or 'equal', not '2'. Put each tuple in"),
        ("widths", "(1,2", "not '(1,2'"),
        ("widths", "(1,,2)", "not '(1,,2)'"),
        ("either", 10, "a number at most 9 or a tuple"),
        ("pair", (1, "up", 2), "a tuple (a whole number, 'up' or 'down')"),
        ("blocks", "((1,2.5))", "item 2 of item 1 of blocks of tuples must be a whole number"),
    ],
)
def test_a_bad_tuple_is_told_what_would_do(name, given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Tuples(**{name: given})


def test_tuples_are_read_back_as_python_and_json_write_them():
    rng = random.Random(0)

    def text():
        return "".join(rng.choices("a1 ,()[]'\"\\:é", k=rng.randrange(4)))

    for _ in range(300):
        tuples = [tuple(text() for _ in range(rng.randrange(3))) for _ in range(3)]
        for write in str, json.dumps:
            values = read_params({"names": ",".join(map(write, tuples))})["names"]
            assert [Tuples(names=value).names for value in values] == tuples


def test_brackets_and_quotes_inside_other_text_do_not_hold_values_together():
    assert read_params({"label": "f(x,it's,y's)"})["label"] == ("f(x", "it's", "y's)")
