"""The forms into which rows are put once, so that a kernel compares them faster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from svrbench.arrays import Index, Rows

Layout = Callable[[Rows, Rows], tuple[Rows, Rows]]
"""Puts two sets of rows into one form, in which they can be compared with each other."""


class LaidOut(ABC):
    """Rows that a `Layout` has converted. Any two selections of them can be compared."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The number of rows, and of the values that are stored for each."""

    @abstractmethod
    def __getitem__(self, rows: slice | Index) -> Self: ...


def as_they_are(a: Rows, b: Rows) -> tuple[Rows, Rows]:
    """The layout that changes nothing."""
    return a, b


@dataclass(frozen=True, eq=False)
class PerPart(LaidOut):
    """The same rows in one form for each part of a sum or a product."""

    forms: Sequence[Rows]

    @classmethod
    def of(cls, layouts: Sequence[Layout], a: Rows, b: Rows) -> tuple[Self, Self]:
        """Both sets of rows in each of these layouts. One that recurs is computed once."""
        done = {layout: layout(a, b) for layout in dict.fromkeys(layouts)}
        left, right = zip(*(done[layout] for layout in layouts), strict=True)
        return cls(left), cls(right)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.forms[0].shape)

    def __getitem__(self, rows: slice | Index) -> Self:
        distinct = {id(form): form for form in self.forms}
        taken = {key: form[rows] for key, form in distinct.items()}
        return type(self)([taken[id(form)] for form in self.forms])


def forms_of(rows: Rows, parts: int) -> Sequence[Rows]:
    """The rows for each of that many parts, whether or not they have been laid out."""
    return rows.forms if isinstance(rows, PerPart) else [rows] * parts
