"""A column as one number for each row, and what those numbers stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from svrbench.dual.arrays import Array

_ID = re.compile(r"(?i:(^|[\W_])id($|[\W_])|^(index|no\.?|nr\.?|#|row|unnamed: 0)$)|[a-z](Id|ID)$")

FEW = 20  # this many distinct words are categories, whatever they look like


class Kind(StrEnum):
    """What a column holds. The last two are no use as features."""

    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    EMPTY = "empty"


@dataclass(frozen=True)
class Notation:
    """How a column is written, as far as its cells showed it. Later rows are read in its light.

    Attributes
    ----------
    mark, unit
        The decimal mark, and the unit or currency that the numbers share.
    order
        "day-first" or "month-first".
    """

    mark: str | None = None
    unit: str | None = None
    order: str | None = None


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, days since 1970, or indices into `labels`, with NaN where missing."""

    name: str
    kind: Kind
    values: Array
    labels: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)

    @property
    def numbers_rows(self) -> bool:
        """Whether it is called like an identifier, and holds a whole number of each row's own.

        The values alone cannot say: a column of years looks just the same.
        """
        if self.kind is not Kind.NUMBER or len(self.values) <= FEW or not _ID.search(self.name):
            return False
        values = np.sort(self.values)
        return bool((values == values.round()).all() and np.diff(values).all())

    def relabelled(self, spellings: Sequence[str]) -> "Column":
        """The same categories under these labels, of which equal ones become one."""
        labels = sorted(set(spellings))
        values = _recoded(replace(self, labels=tuple(spellings)), labels)
        return replace(self, values=values, labels=tuple(labels))

    def followed_by(self, other: "Column") -> "Column":
        """This column, with the rows of `other` after its own."""
        labels = sorted({*self.labels, *other.labels})
        parts = [_recoded(column, labels) if labels else column.values for column in (self, other)]
        return replace(self, values=np.concatenate(parts), labels=tuple(labels))


def _recoded(column: Column, labels: Sequence[str]) -> Array:
    index = {label: float(i) for i, label in enumerate(labels)}
    codes = np.array([*(index[label] for label in column.labels), np.nan])
    return np.asarray(codes[np.nan_to_num(column.values, nan=-1).astype(np.intp)])
