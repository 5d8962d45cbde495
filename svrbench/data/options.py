"""What a user may say about a table, where svrbench cannot tell or should be overruled."""

from dataclasses import dataclass
from typing import Literal

from svrbench.api.parameters import param, read_fields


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

    @property
    def split_kind(self) -> Literal["random", "time", "group"]:
        """The kind of split. Naming a time or a group column implies it."""
        return self.split or ("group" if self.group else "time" if self.time else "random")
