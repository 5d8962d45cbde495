"""Decide a table's schema. This is the only code that guesses.

The layout comes first (`layout`, `header`), then the columns' names and roles (`roles`), then what
each column holds (`kinds`), and last which rows are not data (`rows`). Whatever the user has said
is taken as it is. What the cells leave open stays None, or becomes one of the schema's `doubts`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from svrbench.data.options import ReadOptions
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Layout, Names, Schema, lowered
from svrbench.data.schema_file import read_overrides
from svrbench.data.sniff import kinds, roles
from svrbench.data.sniff.doubts import coded_gaps, swallowed_rows, useless_features
from svrbench.data.sniff.header import Head
from svrbench.data.sniff.layout import sniff_layout
from svrbench.data.sniff.rows import sniff_rows
from svrbench.data.source import TableSource
from svrbench.data.threads import in_threads

PREDICTION = "prediction"
"""The column that `svrbench predict` adds."""


def sniff(source: TableSource, options: ReadOptions, training: Schema | None = None) -> Schema:
    """The schema of a table.

    Parameters
    ----------
    training
        For test rows or new rows, the schema of the training table. Its columns keep their role,
        kind, unit and missing marks, and settle any value that could be read in two ways.
    """
    overrides = read_overrides(options.schema)
    given = Layout(**{**overrides.layout, **options.layout})
    if training is None:
        targets = [name for name, keys in overrides.columns.items() if keys.get("role") == "target"]
        known = [options.target] if options.target else targets
        marks = [mark for keys in overrides.columns.values() for mark in keys.get("missing", ())]
    else:
        was_named = training.layout.header != "none"
        known = [PREDICTION, *training.named("feature", "target") * was_named]
        marks = [mark for column in training.columns for mark in column.missing]
    with source.explained():
        clues = Head([], known, missing=lowered([*options.na_values, *marks]))
        layout = sniff_layout(source, given, clues, training.layout if training else Layout())
    raw = source.cells(layout)

    names = roles.column_names(source.title, raw, layout, training)
    priors = roles.priors(names, training)
    stated = roles.stated(source.title, raw, names, options, overrides, priors)
    columns = _columns(raw, layout, names, stated, priors)
    doubts: list[str] = []
    if layout.skip_rows is None and not layout.is_typed:
        skipped, doubts = sniff_rows(source.title, raw, columns)
        layout = replace(layout, skip_rows=None if doubts else skipped or None)
        if layout.skip_rows:
            raw = source.cells(layout)
            columns = _columns(raw, layout, names, stated, priors)
    if layout.format == "text" and layout.quoted is None:
        doubts += swallowed_rows(source.title, raw, layout)
    if training is None:
        columns = roles.with_roles(raw, columns, stated)
        doubts += useless_features(source.title, columns)
        doubts += [] if layout.is_typed else coded_gaps(source.title, raw, columns)
    return Schema(layout, tuple(columns), tuple(doubts))


def _columns(
    raw: RawTable,
    layout: Layout,
    names: Names,
    stated: Sequence[Mapping[str, Any]],
    priors: Sequence[ColumnSchema | None],
) -> list[ColumnSchema]:
    def decide(at: int) -> ColumnSchema:
        if at >= len(raw.columns):  # one that a sparse file leaves out
            return ColumnSchema(names.all[at], **stated[at])
        return kinds.sniff_column(raw.columns[at], names.all[at], stated[at], priors[at], layout)

    columns = in_threads(decide, range(len(names.all)), len(raw.rows))
    return kinds.without_contradicted_marks(raw.columns, columns, stated, priors)
