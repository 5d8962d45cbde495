"""What a user may say about a table, where svrbench cannot tell or should be overruled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from svrbench.api.parameters import param, read_fields
from svrbench.errors import unknown

_OF_LAYOUT = ("sheet", "header", "separator", "encoding")
_OF_FILES = (*_OF_LAYOUT, "decimal", "dates", "categorical", "na_values", "schema")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table, and what to take from it. docs/data.md describes the fields."""

    target: str | None = None
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    na_values: tuple[str, ...] = ()
    schema: str | Path | Mapping[str, Any] | None = None
    sheet: str | None = None
    header: int | Literal["none"] | None = param(None, at_least=1)
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: str | None = None
    split: Literal["random", "time", "group"] | None = None
    time: str | None = None
    group: str | None = None
    max_rows: int | None = param(None, at_least=3)
    seed: int = param(0, at_least=0)

    def __post_init__(self) -> None:
        read_fields(self)

    @classmethod
    def of(cls, options: Mapping[str, Any], also: Iterable[str] = ()) -> Self:
        """How to read a file, from a caller's keywords. A list may be one text with commas."""
        for name in options.keys() - (known := {*_OF_FILES, *also}):
            raise unknown("option", name, sorted(known))
        return cls(**{k: shaped(k, value) for k, value in options.items() if value is not None})

    @property
    def layout(self) -> dict[str, Any]:
        """The fields of a `Layout` that it sets."""
        return {name: value for name in _OF_LAYOUT if (value := getattr(self, name))}

    @property
    def split_kind(self) -> Literal["random", "time", "group"]:
        """The kind of split. Naming a time or a group column implies it."""
        return self.split or ("group" if self.group else "time" if self.time else "random")


def shaped(name: str, value: Any) -> Any:
    """An option of `ReadOptions` in its one shape. Any other is returned as it is."""
    if name in ("features", "drop", "categorical", "na_values"):
        return tuple(map(str, items(value)))
    return str(value) if name in ("target", "sheet", "time", "group") else value


def items(value: Any) -> tuple[Any, ...]:
    """The items of a list, or of a text with commas; or the one item that `value` is."""
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    is_many = isinstance(value, Iterable) and not isinstance(value, Mapping)
    return tuple(value) if is_many else (value,)
