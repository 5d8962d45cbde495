"""Decide a table's schema. This is the only code that guesses.

The layout comes first (`layout`, `header`), then the columns' names and roles (`roles`) and what
each holds (`kinds`), and last which rows are not data (`rows`). What the user has said is taken as
it is. What the cells leave open stays None, or becomes one of the schema's `doubts`.
"""

from dataclasses import replace

from svrbench.data.options import ReadOptions
from svrbench.data.schema import Layout, Schema, lowered
from svrbench.data.schema_file import read_overrides
from svrbench.data.sniff import kinds, roles, rows
from svrbench.data.sniff.header import Head
from svrbench.data.sniff.layout import sniff_layout
from svrbench.data.source import TableSource

PREDICTION = "prediction"
"""The column that `svrbench predict` adds."""


def sniff(source: TableSource, options: ReadOptions, training: Schema | None = None) -> Schema:
    """The schema of a table.

    For test rows or new rows, give the schema of the `training` table. Its columns keep their role,
    kind, unit and missing marks, and settle any value that could be read in two ways.
    """
    given, keys = read_overrides(options.schema)
    clues = _clues(options, keys, training)
    with source.explained():
        like = training.layout if training else Layout()
        layout = sniff_layout(source, Layout(**given | options.layout), clues, like)

    title, raw = source.title, source.cells(layout)
    names = roles.column_names(title, raw, layout, training)
    priors = roles.priors(names, training)
    stated = roles.stated(title, raw, names, options, keys, priors)
    columns = kinds.sniff_columns(raw, layout, stated, priors)
    doubts = rows.swallowed(title, raw, layout)
    if layout.skip_rows is None and not layout.is_typed:
        skipped, doubt = rows.sniff_rows(title, raw, columns)
        if skipped and not doubt:
            raw = source.cells(layout := replace(layout, skip_rows=skipped))
            columns = kinds.sniff_columns(raw, layout, stated, priors)
        doubts += doubt
    if not training:
        columns = roles.with_roles(raw, columns, stated)
        doubts += roles.doubts(title, raw, layout, columns)
    return Schema(layout, tuple(columns), tuple(doubts))


def _clues(options: ReadOptions, keys: roles.Keys, training: Schema | None) -> Head:
    """What helps to find the header: names that it should have, and marks that are no names."""
    marks = [*options.na_values, *(m for own in keys.values() for m in own.get("missing", ()))]
    if training is None:
        targets = [name for name in keys if keys[name].get("role") == "target"]
        return Head([], [*filter(None, [*targets, options.target])], lowered(marks))
    names = [] if training.layout.header == "none" else training.named("feature", "target")
    marks += [mark for column in training.columns for mark in column.missing]
    return Head([], [PREDICTION, *names], lowered(marks))
