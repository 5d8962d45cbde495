"""What a user may say about a table, where svrbench cannot tell or should be overruled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from svrbench.api.parameters import param, read_fields
from svrbench.errors import unknown

_OF_FILES = (
    *("sheet", "header", "separator", "encoding"),
    *("decimal", "dates", "categorical", "na_values"),
)


@dataclass(frozen=True)
class Reading:
    """How to read a table, and what to take from it. docs/data.md describes the fields."""

    target: str | None = None
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    na_values: tuple[str, ...] = ()
    sheet: str | None = None
    header: int | Literal["none"] | None = param(None, at_least=1)
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    split: Literal["random", "time", "group"] | None = None
    time: str | None = None
    group: str | None = None
    max_rows: int | None = param(None, at_least=3)
    seed: int = param(0, at_least=0)

    def __post_init__(self) -> None:
        read_fields(self)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """How to read a file, from a caller's keywords. A list may be one text with commas."""
        for name in options.keys() - set(_OF_FILES):
            raise unknown("option", name, _OF_FILES)
        return cls(**{k: shaped(k, value) for k, value in options.items() if value is not None})

    @property
    def split_kind(self) -> Literal["random", "time", "group"]:
        """The kind of split. Naming a time or a group column implies it."""
        return self.split or ("group" if self.group else "time" if self.time else "random")


def shaped(name: str, value: Any) -> Any:
    """An option of `Reading` in its one shape. Any other is returned as it is."""
    if name in ("features", "drop", "categorical", "na_values"):
        return tuple(map(str, items(value)))
    return str(value) if name in ("target", "sheet", "time", "group") else value


def items(value: Any) -> tuple[Any, ...]:
    """The items of a list, or of a text with commas; or the one item that `value` is."""
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    is_many = isinstance(value, Iterable) and not isinstance(value, Mapping)
    return tuple(value) if is_many else (value,)
