"""Dataclass fields as parameters: their types, their ranges, and reading them from text."""

import dataclasses
import itertools
import math
import operator
import types
import typing
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Real
from typing import Any, Literal

from svrbench.api.value_text import literal, tuple_items, unquoted
from svrbench.errors import InputError

_LIMITS = {
    "above": operator.gt,
    "at least": operator.ge,
    "below": operator.lt,
    "at most": operator.le,
}
_KINDS = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}


def param(
    default: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    search: tuple[float, float] | None = None,
) -> Any:
    """Declare a plugin's parameter: a dataclass field with a range of valid values.

    Parameters
    ----------
    default
        The field's default value.
    above, at_least, below, at_most
        The limits on a number, or on each number of a tuple. Words are limited by a `Literal` in
        the annotation.
    search
        The range that `tune` searches: on a log scale, if it spans a factor of ten. For a
        default such as `gamma="scale"`, the range (0.01, 30) means 0.01 to 30 times that value.
    """
    given = zip(_LIMITS, (above, at_least, below, at_most), strict=True)
    limits = {word: limit for word, limit in given if limit is not None}
    return field(default=default, metadata={"limits": limits, "search": search})


@dataclass(frozen=True)
class Parameter:
    """One field of a plugin or of the spec."""

    name: str
    kinds: tuple[Any, ...]
    default: Any = None
    words: tuple[Any, ...] = ()
    limits: Mapping[str, float] = field(default_factory=dict)
    search: tuple[float, float] | None = None

    @property
    def tuple_kinds(self) -> list[Any]:
        """Those of its types that are tuples, such as `tuple[float, ...]`."""
        return [kind for kind in self.kinds if tuple in (kind, typing.get_origin(kind))]

    @property
    def valid(self) -> str:
        """The valid values, in words."""
        limits = " and ".join(f"{word} {limit:g}" for word, limit in self.limits.items())
        kinds = [
            f"{_KINDS[kind]} {limits if kind in (int, float) else ''}".strip()
            for kind in self.kinds
            if kind in _KINDS
        ]
        kinds += map(self._valid_tuple, self.tuple_kinds)
        return " or ".join(kinds + [repr(word) for word in self.words]) or "anything"

    def read(self, value: Any, owner: str = "") -> Any:
        """`value` in this parameter's own type. Text is read as a command line would give it."""
        word = value.strip().casefold() if isinstance(value, str) else None
        if value is None and types.NoneType in self.kinds:
            return None
        for choice in self.words:
            if str(choice).casefold() == (word or str(value).casefold()):
                return choice
        if word == "none" and types.NoneType in self.kinds and str not in self.kinds:
            return None
        if bool in self.kinds and str(value).casefold() in ("true", "false"):
            return str(value).casefold() == "true"
        number = _number(value)
        if number is not None and all(_LIMITS[w](number, x) for w, x in self.limits.items()):
            if int in self.kinds and number.is_integer():
                return value if isinstance(value, int) else int(number)
            if float in self.kinds:
                return number
        if (items := self._read_tuple(value, owner)) is not None:
            return items
        if str in self.kinds and word is not None:
            return value
        if any(kind not in (*_KINDS, types.NoneType, *self.tuple_kinds) for kind in self.kinds):
            return value  # a type that only its owner can judge
        subject = f"{self.name} of {owner}" if owner else self.name
        advice = " Put each tuple in brackets, as in (1,2),(3,4)." * (
            bool(self.tuple_kinds) and not str(value).isalpha()
        )
        raise InputError(f"{subject} must be {self.valid}, not {value!r}.{advice}")

    def _read_tuple(self, value: Any, owner: str) -> tuple[Any, ...] | None:
        """`value` as the first of its tuple types that fits, or None if none has its shape."""
        if not (kinds := self.tuple_kinds):
            return None
        is_text = isinstance(value, str)
        items = tuple_items(value) if is_text else getattr(value, "tolist", lambda: value)()
        if not isinstance(items, list | tuple):
            return None
        refusals = []
        for hints, is_repeated in map(_item_hints, kinds):
            if is_repeated or len(hints) == len(items):
                pairs = enumerate(zip(itertools.cycle(hints), items), 1)
                try:
                    return tuple(self._read_item(n, *pair, is_text, owner) for n, pair in pairs)
                except InputError as refusal:
                    refusals.append(refusal)
        if refusals:
            raise refusals[0]
        return None

    def _read_item(self, place: int, hint: Any, item: Any, is_text: bool, owner: str) -> Any:
        if hint is Any:
            return literal(item) if is_text else item
        parameter = self._of_type(hint, f"item {place} of {self.name}")
        return parameter.read(unquoted(item) if is_text else item, owner)

    def _valid_tuple(self, kind: Any) -> str:
        hints, is_repeated = _item_hints(kind)
        items = [self._of_type(hint, self.name).valid for hint in hints]
        return f"a tuple ({', '.join(items + ['…'] * is_repeated)})"

    def _of_type(self, hint: Any, name: str) -> "Parameter":
        """A parameter with the same limits and another type."""
        kinds, words = _kinds_and_words(hint)
        return replace(self, name=name, kinds=kinds, words=words)


@cache
def parameters_of(cls: type) -> dict[str, Parameter]:
    """The parameters of a dataclass, by name."""
    hints: dict[str, Any] = {}
    with suppress(NameError):  # annotations in quotes, of names that only a type checker imports
        hints = typing.get_type_hints(cls)
    found = {}
    for item in dataclasses.fields(cls):
        if not item.init:
            continue
        kinds, words = _kinds_and_words(hints.get(item.name, item.type))
        found[item.name] = Parameter(
            name=item.name,
            # Not `is MISSING`: a class that was sent by value has its own copy of that.
            default=item.default_factory() if callable(item.default_factory) else item.default,
            kinds=kinds,
            words=words,
            limits=item.metadata.get("limits", {}),
            search=item.metadata.get("search"),
        )
    return found


def read_fields(instance: Any, owner: str = "") -> None:
    """Check each field of a frozen dataclass, and store it in its declared type."""
    cls: type = type(instance)
    for name, parameter in parameters_of(cls).items():
        value = getattr(instance, name)
        if value is not parameter.default:
            object.__setattr__(instance, name, parameter.read(value, owner))


def _kinds_and_words(hint: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Split an annotation into the types that it allows, and the values of its `Literal`s."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    options = typing.get_args(hint) if is_union else (hint,)
    literals = [option for option in options if typing.get_origin(option) is Literal]
    kinds = tuple(option for option in options if option not in literals)
    return kinds, tuple(word for each in literals for word in typing.get_args(each))


def _item_hints(kind: Any) -> tuple[list[Any], bool]:
    """The annotations of a tuple's items, and whether there is one for any number of items.

    `tuple[float]` counts as `tuple[float, ...]`, for which it is a common slip.
    """
    hints = [hint for hint in typing.get_args(kind) if hint is not ...] or [Any]
    return hints, len(hints) == 1


def _number(value: Any) -> float | None:
    if isinstance(value, Real | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value) if math.isfinite(float(value)) else None
    return None
