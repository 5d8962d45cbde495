"""The values that a sweep gives to each parameter."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from svrbench.errors import InputError

_SPACINGS: dict[str, Any] = {"log": np.geomspace, "lin": np.linspace}
_MOST_POINTS = 10_000


def read_params(params: Any, prefix: str = "") -> dict[str, tuple[Any, ...]]:
    """Each name with its values. TOML nests `osqp.rho`, so nested names are joined again."""
    if not isinstance(params, Mapping):
        raise InputError(
            f'params must map names to values, as in {{"C": [1, 10]}}, not {params!r}.'
        )
    flat = {}
    for name, given in params.items():
        if isinstance(given, Mapping):
            flat.update(read_params(given, f"{prefix}{name}."))
            continue
        if isinstance(given, str):
            given = [item.strip() for item in given.split(",") if item.strip()]
        given = given.tolist() if isinstance(given, np.ndarray) else given
        items = list(given) if isinstance(given, Iterable) else [given]
        if not items:
            raise InputError(f"The parameter {name!r} has no values. Give some, as in {name}=1,10.")
        flat[f"{prefix}{name}"] = tuple(value for item in items for value in _expanded(item))
    return flat


def _expanded(item: Any) -> list[Any]:
    """The points of `log:FIRST:LAST:COUNT` or `lin:FIRST:LAST:COUNT`, or else the item itself."""
    if isinstance(item, np.generic):
        return [item.item()]
    if not isinstance(item, str) or not item.startswith(("log:", "lin:")):
        return [item]
    try:
        spacing, first, last, count = item.split(":")
        with np.errstate(all="raise"):
            if not 1 <= int(count) <= _MOST_POINTS:
                raise ValueError(count)
            points = _SPACINGS[spacing](float(first), float(last), int(count))
    except (ValueError, FloatingPointError) as error:
        raise InputError(
            f"Cannot read the range {item!r}. Write log:FIRST:LAST:COUNT, with both ends above 0, "
            f"or lin:FIRST:LAST:COUNT, with up to {_MOST_POINTS:,} points."
        ) from error
    return [float(f"{point:.12g}") for point in points]  # 0.1, not 0.10000000000000002
