"""What was learnt about a table's columns, to prepare new rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from svrbench.arrays import Array, Rows
from svrbench.data import notes
from svrbench.data.cells import Mask
from svrbench.data.columns import Column
from svrbench.data.formats.typed import INDEX, of_new_rows
from svrbench.data.loading import read_like
from svrbench.data.options import ReadOptions
from svrbench.data.read import ParsedTable
from svrbench.data.schema import Schema
from svrbench.data.series.new_rows import new_clock, new_columns
from svrbench.data.series.settings import Series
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
        One for each column that the model takes: the table's own, and any that `series` derives.
    series
        How the table's times become features, if they do.
    sources
        For each derived column, the table's column that it comes from.
    """

    schema: Schema
    encodings: tuple[Encoding, ...]
    series: Series | None = None
    sources: Mapping[str, str] = field(default_factory=dict)

    @property
    def needed(self) -> list[str]:
        """The columns that new rows must have, but for an index."""
        names = [self.source_of(encoding) for encoding in self.encodings]
        if (series := self.series) and (series.horizon or series.cycles):
            group = [series.group] if series.horizon and series.group else []
            names = [*series.time, *group, *names]
        order = self.schema.names.all.index
        names = sorted(set(names), key=order) if self.sources else names
        return [name for name in names if not name.startswith(INDEX)]

    @classmethod
    def learn(
        cls,
        schema: Schema,
        columns: Sequence[Column],
        weights: Array | None,
        scaling: Scaling,
        series: Series | None = None,
    ) -> tuple[Self, Rows]:
        """The preprocessor that all rows of these columns give, and their features."""
        every = np.arange(len(columns[0].values))
        found = learn(columns, TrainingRows(every, weights), scaling, for_any_rows=True)
        sources = {column.name: column.source for column in columns if column.source}
        return cls(schema, tuple(filter(None, found)), series, sources), encode(
            found, columns, every
        )

    def source_of(self, encoding: Encoding) -> str:
        """The table's column that an encoding's values come from."""
        return self.sources.get(encoding.name, encoding.name)

    def read(
        self, source: TableSource, options: Mapping[str, Any], *, labelled: bool = False
    ) -> "NewRows":
        """New rows, by the `options` of `read_table`. If `labelled`, their target is read too."""
        return self.rows_of(self.parse(source, options, labelled=labelled))

    def parse(
        self, source: TableSource, options: Mapping[str, Any], *, labelled: bool = False
    ) -> ParsedTable:
        """The columns that it needs from a table, read as they were in training."""
        names = [*self.needed, *self.schema.named("target") * labelled]
        largest = dict.fromkeys(names, 0.0)
        for each in self.encodings:
            if (name := self.source_of(each)) in largest:
                largest[name] = max([largest[name], *map(abs, each.span)])
        levels = {label for e in self.encodings for label in e.labels if label}
        given = ReadOptions.of(options)
        return read_like(source, given, self.schema, largest, levels, every_row=True)

    def rows_of(self, parsed: ParsedTable) -> "NewRows":
        """The rows of a table that `parse` has read."""
        series = self.series
        own = {name: parsed.column(name) for name in self.needed if name in self._features}
        columns, warnings = [replace(c, name=name) for name, c in own.items()], list[str]()
        if series:
            columns, warnings = new_columns(parsed, series, self.schema.named("target")[0], columns)
        named = {column.name: column for column in columns}
        columns = [_respelt(named[e.name], e) for e in self.encodings]
        level = named[str(series.trend)] if series and series.horizon else None
        has_past = None if level is None else ~np.isnan(level.values)
        return NewRows(parsed, self.encodings, columns, has_past, warnings)

    def times(self, rows: "NewRows") -> Array | None:
        """The time of each of these rows, if the model is of a series that has a column for it."""
        if not (self.series and self.series.time and (self.series.horizon or self.series.trend)):
            return None
        return new_clock(rows.parsed, self.series).ordered_times

    @cached_property
    def _features(self) -> set[str]:
        return {e.name for e in self.encodings} | set(self.series.lagged if self.series else ())


def new_source(data: Any) -> TableSource:
    """The source of the new rows in a path, a DataFrame or an array."""
    title = "the table"
    if isinstance(data, str | Path):
        return TableSource.of(title, data)
    return TableSource(title, frame=of_new_rows(title, data))


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table that was read, and the column that it has for each of a model's encodings.

    For a forecast, `has_past` says which rows have any history at their origin. The others have a
    target, and get no prediction.
    """

    parsed: ParsedTable
    encodings: Sequence[Encoding]
    columns: Sequence[Column]
    has_past: Mask | None = None
    warnings: Sequence[str] = ()

    def where_known(self, predicted: Array) -> Array:
        """The predictions, one row for each of its rows, with NaN where a forecast has no past."""
        return (
            predicted if self.has_past is None else np.where(self.has_past, predicted.T, np.nan).T
        )

    def encoded_by(self, encodings: Sequence[Encoding]) -> Self:
        """The same rows for another model, which takes all or some of these columns."""
        named = {column.name: column for column in self.columns}
        return replace(self, encodings=encodings, columns=[named[e.name] for e in encodings])

    def gaps(self) -> list[str]:
        """The table's own features that have missing values, which get the training median."""
        return notes.gaps(column for column in self.columns if not column.source)

    def features(self) -> Rows:
        """The prepared rows."""
        return encode(self.encodings, self.columns, np.arange(len(self.parsed.kept)))

    def surprises(self) -> list[str]:
        """What was left out, and the values that are unlike any in training."""
        new, far, raw = [], [], self.parsed.raw
        for encoding, column in zip(self.encodings, self.columns, strict=True):
            if unseen := sorted(set(column.labels) - encoding.labels):
                new.append(f"{encoding.name} ({listed(unseen)})")
            is_lag = column.source and column.source in self.parsed.schema.named("target")
            if encoding.span and encoding.span[0] < encoding.span[1] and not is_lag:
                low, high = encoding.span
                beyond = np.abs(column.values - (low + high) / 2) > _FAR * (high - low)
                if beyond.any():
                    far.append(f"{encoding.name} (from row {raw.rows[beyond.argmax()]})")
        lists = {
            "empty rows left out": [*map(str, raw.blank)],
            "new categories, taken as none of the known ones": new,
            "far outside the training values, so check the units": far,
        }
        return [*notes.row_notes(self.parsed), *itemised(lists), *self.warnings]


def _respelt(column: Column, encoding: Encoding) -> Column:
    """Take a new label for the one known level that it can only be, such as 1 for True or 007."""

    def essence(label: str) -> str:
        label = {"true": "1", "false": "0"}.get(
            label, label.casefold() if len(label) < 3 else label
        )
        return label.lstrip("0") if label.isdecimal() else label

    if set(column.labels) <= encoding.labels:
        return column
    known: dict[str, list[str]] = {}
    for level in filter(None, encoding.labels):
        known.setdefault(essence(level), []).append(level)
    alike = ((label, known.get(essence(label), [])) for label in column.labels)
    return column.relabelled([levels[0] if len(levels) == 1 else label for label, levels in alike])
