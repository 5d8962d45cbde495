"""What was learnt about a table's columns, to prepare new rows in the same way."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from svrbench.data.cells.columns import Column, ColumnReader, Kind
from svrbench.data.formats import read_file
from svrbench.data.loading import frame_of
from svrbench.data.options import Reading
from svrbench.data.preparation import Encoding, encode, learn
from svrbench.data.raw import Raw
from svrbench.data.table import Table
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array, Index
from svrbench.errors import InputError, listed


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

    def read(self, source: Any, **options: Any) -> Raw:
        """The cells of a path, a DataFrame or an array. A file's text is kept as it is written."""
        if isinstance(source, pd.DataFrame):
            return Raw.of_frame("the table", source)
        if not isinstance(source, str | Path):
            if not hasattr(source, "toarray") and np.ndim(source) != 2:
                raise InputError("An array needs two dimensions: rows and columns. Reshape it.")
            raw = Raw.of_frame("the array", frame_of("the array", source))
            return replace(raw, names=[str(j + 1) for j in range(len(raw.names))], has_header=False)
        reading = Reading(target=self.features[0], **options)  # that name shows the header's row
        raw = read_file(Path(source).expanduser(), reading, verbatim=True)
        filled = np.any([cells.is_valid().to_numpy() for cells in raw.columns], axis=0)
        return raw if np.all(filled) else raw.take(np.flatnonzero(filled))

    def prepare(self, raw: Raw, **options: Any) -> tuple[Array, list[str]]:
        """The features of each row, and notes on values that training never saw."""
        marks = (*self.na_values, *options.pop("na_values", ()))
        raw = self._named(raw).with_zeros(self.features)
        reader = ColumnReader(raw, Reading(na_values=marks, **options))
        if missing := [e.name for e in self.encodings if not raw.has(e.name)]:
            raise InputError(
                f"The model needs the column{'s' * (len(missing) > 1)} "
                f"{listed(map(repr, missing))}, and {raw.title} has only {listed(raw.names)}. "
                "Add or rename them."
            )
        columns = in_threads(
            lambda e: reader.read(raw.position(e.name), e.kind, e.date_order),
            self.encodings,
            len(raw.rows),
        )
        features = encode(self.encodings, columns, np.arange(len(raw.rows)))
        return features, self._notes(columns)

    def _named(self, raw: Raw) -> Raw:
        """Give columns that are only numbered the names that their count implies."""
        if raw.has_header:
            return raw
        places = [int(name) - 1 for name in raw.names]
        width = max(places, default=-1) + 1
        without_target = [name for name in self.columns if name != self.target]
        for names in without_target, self.features, self.columns:
            if len(names) == width:
                return replace(raw, names=[names[place] for place in places])
        raise InputError(
            f"The {width} columns of {raw.title} have no names, and the model takes "
            f"{len(self.features)}: {listed(self.features)}. Give those, in that order or by name."
        )

    def _notes(self, columns: list[Column]) -> list[str]:
        gaps, new = [], []
        for encoding, column in zip(self.encodings, columns, strict=True):
            if encoding.kind is Kind.CATEGORY:
                if unseen := sorted(set(column.labels) - set(encoding.levels)):
                    new.append(f"{encoding.name} ({listed(unseen)})")
            elif count := np.count_nonzero(np.isnan(column.values)):
                gaps.append(f"{encoding.name} ({count:,})")
        lists = {
            "missing values, set to the training median": gaps,
            "new categories, taken as none of the known ones": new,
        }
        return [f"{what}: {listed(names)}" for what, names in lists.items() if names]
