"""What was learnt about a table's columns, to prepare new rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from svrbench.data.cells.columns import Column, Kind
from svrbench.data.cells.reader import ColumnReader
from svrbench.data.new_rows import read_rows, with_names
from svrbench.data.options import Reading
from svrbench.data.preparation import Encoding, encode, learn
from svrbench.data.raw import Raw
from svrbench.data.table import Table
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array, Index
from svrbench.errors import InputError, itemised, listed

_FAR = 3  # from the middle of the training values, in units of their range


@dataclass(frozen=True)
class Recipe:
    """From a table's cells to a model's features.

    Attributes
    ----------
    encodings
        One for each column that the model needs.
    features, columns
        The names of the feature columns, and of all that the training table had. They place the
        columns of a table that has no names.
    """

    encodings: tuple[Encoding, ...]
    target: str
    features: tuple[str, ...]
    columns: tuple[str, ...]
    na_values: tuple[str, ...]

    @classmethod
    def learn(
        cls, table: Table, rows: Index, standardise: bool, na_values: tuple[str, ...]
    ) -> tuple[Self, Array]:
        """The recipe that `rows` give, and their features."""
        found = learn(table.columns, rows, standardise, for_any_rows=True)
        recipe = cls(
            tuple(filter(None, found)), table.target, table.features, table.header, na_values
        )
        return recipe, encode(found, table.columns, rows)

    def read(self, source: Any, options: Mapping[str, Any]) -> "NewRows":
        """The rows of a path, a DataFrame or an array, with the `options` of `Reading`."""
        reading = Reading.of(options)
        reading = replace(reading, na_values=(*self.na_values, *reading.na_values))
        raw = read_rows(source, reading, self.features)
        if self._starts_with_names(source, raw):
            raw = read_rows(source, replace(reading, header=int(raw.rows[0])), self.features)
        if not raw.has_header:
            without_target = [name for name in self.columns if name != self.target]
            raw = with_names(raw, [self.features, without_target, self.columns])
        reader = ColumnReader(raw.with_zeros(self.features), reading)
        if missing := [e.name for e in self.encodings if not reader.raw.has(e.name)]:
            raise InputError(
                f"The model needs the column{'s' * (len(missing) > 1)} "
                f"{listed(map(repr, missing))}, and {raw.title} has only {listed(raw.names)}. "
                "Add or rename them."
            )

        def read(encoding: Encoding) -> Column:
            position = reader.raw.position(encoding.name)
            largest = max(map(abs, encoding.span), default=0)
            column = reader.read(position, encoding.kind, encoding.notation, largest)
            return _respelt(column, encoding)

        return NewRows(raw, self.encodings, in_threads(read, self.encodings, len(raw.rows)))

    def _starts_with_names(self, source: Any, raw: Raw) -> bool:
        """Whether a file's first row is a header such as 1,2,3, which was taken for data."""
        if raw.has_header or self.target.isdecimal() or not isinstance(source, str | Path):
            return False
        first = {str(cell).strip() for cells in raw.columns for cell in cells[:1].to_pylist()}
        return len(self.features) > 1 and first >= set(self.features)


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table's `raw` cells, and the column that it has for each of a model's encodings."""

    raw: Raw
    encodings: Sequence[Encoding]
    columns: Sequence[Column]

    def features(self) -> Array:
        """The prepared rows."""
        return encode(self.encodings, self.columns, np.arange(len(self.raw.rows)))

    def surprises(self) -> list[str]:
        """What was left out, and the values that are unlike any in training."""
        new, far = [], []
        for encoding, column in zip(self.encodings, self.columns, strict=True):
            if unseen := sorted(set(column.labels) - set(encoding.levels)):
                new.append(f"{encoding.name} ({listed(unseen)})")
            if encoding.span and encoding.span[0] < encoding.span[1]:
                low, high = encoding.span
                beyond = np.abs(column.values - (low + high) / 2) > _FAR * (high - low)
                if beyond.any():
                    far.append(f"{encoding.name} (from row {self.raw.rows[beyond.argmax()]})")
        lists = {
            "new categories, taken as none of the known ones": new,
            "far outside the training values, so check the units": far,
        }
        return [*self.raw.notes, *itemised(lists)]

    def gaps(self) -> list[str]:
        """A note on the missing numbers, if there are any."""
        counts = (
            (c.name, np.isnan(c.values).sum()) for c in self.columns if c.kind is not Kind.CATEGORY
        )
        names = [f"{name} ({count:,})" for name, count in counts if count]
        return itemised({"missing values, set to the training median": names})


def _respelt(column: Column, encoding: Encoding) -> Column:
    """Take a new label for the one known level that it can only be, such as 1 for True or 007."""

    def essence(label: str) -> str:
        label = {"true": "1", "false": "0"}.get(label, label.casefold())
        return label.lstrip("0") if label.isdecimal() else label

    if set(column.labels) <= set(encoding.levels):
        return column
    known: dict[str, list[str]] = {}
    for level in filter(None, encoding.levels):
        known.setdefault(essence(level), []).append(level)
    alike = ((label, known.get(essence(label), [])) for label in column.labels)
    return column.relabelled([levels[0] if len(levels) == 1 else label for label, levels in alike])
