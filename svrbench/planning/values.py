"""The values that a sweep gives to each parameter."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench.api.value_text import split_values
from svrbench.errors import InputError

_SPACINGS: dict[str, Any] = {"log": np.geomspace, "lin": np.linspace}
_MOST_POINTS = 10_000


@dataclass(frozen=True)
class Range:
    """Every value from `low` to `high`, for a search. `spacing` is "log", "lin" or unsaid."""

    low: float
    high: float
    spacing: str = ""

    def __str__(self) -> str:
        return f"{self.spacing}:{self.low:.12g}:{self.high:.12g}".removeprefix(":")


class GivenTuple(tuple[Any, ...]):
    """Values that the caller wrote as a tuple. `read_tuples` settles what they mean."""


def read_params(params: Any, prefix: str = "") -> dict[str, tuple[Any, ...]]:
    """Each name with its values. TOML nests `osqp.rho`, so nested names are joined again."""
    if not isinstance(params, Mapping):
        raise InputError(
            f'params must map names to values, as in {{"C": [1, 10]}}, not {params!r}.'
        )
    flat: dict[str, tuple[Any, ...]] = {}
    for name, given in params.items():
        key = f"{prefix}{name}"
        is_nested = isinstance(given, Mapping)
        read = read_params(given, f"{key}.") if is_nested else {key: _values(key, given)}
        if twice := read.keys() & flat.keys():
            raise InputError(f"The parameter {min(twice)!r} is set twice. Give it one list.")
        flat |= read
    return flat


def _values(name: str, given: Any) -> tuple[Any, ...]:
    """Return the values in a list, a tuple or a text with commas; or the one value `given`."""
    if isinstance(given, str):
        given = list(filter(None, split_values(given)))
    given = given.tolist() if isinstance(given, np.ndarray) else given
    items = list(given) if isinstance(given, Iterable) else [given]
    if not items:
        raise InputError(f"The parameter {name!r} has no values. Give some, as in {name}=1,10.")
    values = tuple(value for item in items for value in _expanded(item))
    return GivenTuple(values) if isinstance(given, tuple) else values


def _expanded(item: Any) -> list[Any]:
    """The points of `log:FIRST:LAST:COUNT` or `lin:…`; a `Range` without a count; or the item."""
    if isinstance(item, np.generic):
        return [item.item()]
    if not isinstance(item, str) or not re.match(r"(log|lin|[-+.\deE]+):", item):
        return [item]
    spacing, _, rest = item.partition(":") if item[:3] in _SPACINGS else ("", "", item)
    try:
        first, last, *count = map(float, rest.split(":"))
        if not np.isfinite([first, last]).all() or (spacing == "log" and min(first, last) <= 0):
            raise ValueError(item)
        if not count and first < last:
            return [Range(first, last, spacing)]
        (number,) = count
        if not (number.is_integer() and 1 <= number <= _MOST_POINTS):
            raise ValueError(item)
        points = _SPACINGS[spacing](first, last, int(number))
    except (ValueError, KeyError) as error:
        raise InputError(
            f"Cannot read the range {item!r}. Write log:FIRST:LAST:COUNT, with both ends above 0, "
            f"or lin:FIRST:LAST:COUNT, with up to {_MOST_POINTS:,} points. To tune, write "
            "LOW:HIGH, with LOW below HIGH."
        ) from error
    return [float(f"{point:.12g}") for point in points]  # 0.1, not 0.10000000000000002
