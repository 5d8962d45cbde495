"""What was learnt about a table's columns, to prepare new rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from svrbench.arrays import Array, Rows
from svrbench.data import notes
from svrbench.data.columns import Column
from svrbench.data.formats.typed import of_new_rows
from svrbench.data.loading import read_like
from svrbench.data.options import ReadOptions
from svrbench.data.read import Sheet
from svrbench.data.schema import Schema
from svrbench.data.source import TableSource
from svrbench.errors import itemised, listed
from svrbench.training.preparation import Encoding, Scaling, TrainingRows, encode, learn

_FAR = 3  # from the middle of the training values, in units of their range


@dataclass(frozen=True)
class Preprocessor:
    """From a table's cells to a model's features.

    Attributes
    ----------
    schema
        How the training table was read.
    encodings
        One for each column that the model needs.
    """

    schema: Schema
    encodings: tuple[Encoding, ...]

    @classmethod
    def learn(
        cls, schema: Schema, columns: Sequence[Column], weights: Array | None, scaling: Scaling
    ) -> tuple[Self, Rows]:
        """The preprocessor that all rows of these columns give, and their features."""
        every = np.arange(len(columns[0].values))
        found = learn(columns, TrainingRows(every, weights), scaling, for_any_rows=True)
        return cls(schema, tuple(filter(None, found))), encode(found, columns, every)

    def read(self, data: Any, options: Mapping[str, Any]) -> "NewRows":
        """The rows of a path, a DataFrame or an array, with the `options` of `read_table`."""
        title, is_file = "the table", isinstance(data, str | Path)
        source = (
            TableSource.of(title, data)
            if is_file
            else TableSource(title, frame=of_new_rows(title, data))
        )
        largest = {e.name: max(map(abs, e.span), default=0) for e in self.encodings}
        levels = {level for e in self.encodings for level in e.levels if level}
        sheet = read_like(source, ReadOptions.of(options), self.schema, largest, levels)
        columns = [_respelt(sheet.column(e.name), e) for e in self.encodings]
        return NewRows(sheet, self.encodings, columns)


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table that was read, and the column that it has for each of a model's encodings."""

    sheet: Sheet
    encodings: Sequence[Encoding]
    columns: Sequence[Column]

    def features(self) -> Rows:
        """The prepared rows."""
        return encode(self.encodings, self.columns, np.arange(len(self.sheet.kept)))

    def surprises(self) -> list[str]:
        """What was left out, and the values that are unlike any in training."""
        new, far, raw = [], [], self.sheet.raw
        for encoding, column in zip(self.encodings, self.columns, strict=True):
            if unseen := sorted(set(column.labels) - set(encoding.levels)):
                new.append(f"{encoding.name} ({listed(unseen)})")
            if encoding.span and encoding.span[0] < encoding.span[1]:
                low, high = encoding.span
                beyond = np.abs(column.values - (low + high) / 2) > _FAR * (high - low)
                if beyond.any():
                    far.append(f"{encoding.name} (from row {raw.rows[beyond.argmax()]})")
        lists = {
            "empty rows left out": [*map(str, raw.blank)],
            "new categories, taken as none of the known ones": new,
            "far outside the training values, so check the units": far,
        }
        return [*notes.row_notes(self.sheet), *itemised(lists)]


def _respelt(column: Column, encoding: Encoding) -> Column:
    """Take a new label for the one known level that it can only be, such as 1 for True or 007."""

    def essence(label: str) -> str:
        label = {"true": "1", "false": "0"}.get(
            label, label.casefold() if len(label) < 3 else label
        )
        return label.lstrip("0") if label.isdecimal() else label

    if set(column.labels) <= set(encoding.levels):
        return column
    known: dict[str, list[str]] = {}
    for level in filter(None, encoding.levels):
        known.setdefault(essence(level), []).append(level)
    alike = ((label, known.get(essence(label), [])) for label in column.labels)
    return column.relabelled([levels[0] if len(levels) == 1 else label for label, levels in alike])
