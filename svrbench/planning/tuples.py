"""What a tuple in `params` means, which depends on the parameter and on the command."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from svrbench.api.parameters import Parameter
from svrbench.api.plugin import Plugin
from svrbench.api.training_options import settable
from svrbench.errors import InputError
from svrbench.planning.choices import Params, keys_for
from svrbench.planning.values import GivenTuple, Range


def read_tuples(params: Params, plugins: Sequence[type[Plugin]], *, is_search: bool) -> Params:
    """Return `params` with the meaning of each `GivenTuple` settled for the selected `plugins`.

    For a parameter whose type is a tuple, it is one value. In a search, two numbers are the ends
    of a range, as in `param(search=)`. Any other tuple lists values, as a list does.
    """
    return {
        key: _meaning(key, values, plugins, is_search) if isinstance(values, GivenTuple) else values
        for key, values in params.items()
    }


def _meaning(
    key: str, given: GivenTuple, plugins: Sequence[type[Plugin]], is_search: bool
) -> tuple[Any, ...]:
    values = tuple(given)
    owners = [(cls, settable(cls)[name]) for cls in plugins for name in keys_for(cls, {key: ()})]
    if all(_holds_tuple(parameter, values) for _, parameter in owners):
        return (values,)
    is_searched = is_search and all(_can_range(*owner) for owner in owners)
    if not (is_searched and len(values) == 2 and all(map(_is_number, values))):
        return values
    low, high = values
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"A pair of numbers is a range, so {key}={values} needs finite ends, the lower first. "
            f"To try just these two values, write {list(values)}."
        )
    return (Range(low, high),)


def _holds_tuple(parameter: Parameter, values: tuple[Any, ...]) -> bool:
    """Whether `values` is one value of `parameter`, and not several tuples or words of its own."""
    are_several = all(
        isinstance(value, tuple) or (isinstance(value, str) and value in parameter.words)
        for value in values
    )
    return bool(parameter.tuple_kinds) and not are_several


def _can_range(plugin: type[Plugin], parameter: Parameter) -> bool:
    is_numeric = float in parameter.kinds or int in parameter.kinds
    return is_numeric and plugin.kind in ("model", "kernel")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
