"""Decide a table's schema. This is the only code that guesses.

The layout comes first (`layout`, `header`), then the columns' names and roles (`roles`) and what
each holds (`kinds`), and last which rows are not data (`rows`). What the user has said is taken as
it is. What the cells leave open stays None, or becomes one of the schema's `doubts`.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from svrbench.data.options import ReadOptions
from svrbench.data.schema import USUAL_MISSING, Layout, Schema, lowered, simplified
from svrbench.data.schema_file import read_overrides
from svrbench.data.sniff import kinds, roles, rows
from svrbench.data.sniff.header import Clues
from svrbench.data.sniff.layout import sniff_layout
from svrbench.data.source import TableSource
from svrbench.errors import InputError

PREDICTION = "prediction"
"""The column that `svrbench predict` adds."""


def sniff(
    source: TableSource,
    options: ReadOptions,
    training: Schema | None = None,
    categories: Collection[str] = (),
) -> Schema:
    """The schema of a table.

    For test rows or new rows, give the schema and the `categories` of the `training` table. Its
    columns keep their role, kind, unit and missing marks, and settle what has two readings.
    """
    given, keys = read_overrides(options.schema)
    clues, like = _clues(options, keys, training), training.layout if training else Layout()
    with source.explained():
        layout = sniff_layout(source, Layout(**given | options.layout), clues, like)
    if source.frame is None and options.is_for_one_table:
        check_layout_flags(options, {source.title: layout})

    raw = source.cells(layout)
    names = roles.column_names(raw, layout, training)
    priors = roles.priors(names, training)
    stated = roles.stated(raw, names, options, keys, priors)
    columns, doubts = kinds.sniff_columns(raw, layout, stated, priors), []
    if layout.separator and layout.quoted is None and b'"' in source.content:
        doubts += rows.swallowed(raw, layout.separator)
    if layout.skip_rows is None and not layout.is_typed:
        skipped, doubt = rows.sniff_rows(raw, columns, categories)
        if skipped and not doubt:
            raw = source.cells(layout := replace(layout, skip_rows=skipped))
            columns = kinds.sniff_columns(raw, layout, stated, priors)
        doubts += doubt
    if not training:
        columns = roles.with_roles(raw, columns, stated)
        doubts += roles.doubts(raw, layout, columns)
    elif raw.is_sparse:  # it leaves out the columns that are all zeros
        columns += [c for c in training.columns if c.role == "feature" and not names.find(c.name)]
    return Schema(layout, tuple(columns), tuple(doubts))


def check_layout_flags(options: ReadOptions, layouts: Mapping[str, Layout]) -> None:
    """Refuse a flag such as --sheet if it applies to none of these tables, given by title."""
    for flag in options.layout:
        if all(getattr(layout, flag) is None for layout in layouts.values()):
            formats = ", and ".join(f"of {title} is {own.format}" for title, own in layouts.items())
            found = f"The format {formats}" if layouts else "No file of yours is read"
            raise InputError(f"{found}. Leave out --{flag}.")


def _clues(options: ReadOptions, keys: roles.Keys, training: Schema | None) -> Clues:
    """What helps to find the header: names that it should have, and marks that are no names."""
    marks = [*options.na_values, *(m for own in keys.values() for m in own.get("missing", ()))]
    names = [options.target, *(name for name in keys if keys[name].get("role") == "target")]
    if training:
        marks += [mark for column in training.columns for mark in column.missing]
        has_header = training.layout.header != "none"
        names = [PREDICTION, *training.named("feature", "target") * has_header]
    return Clues({simplified(name) for name in names if name}, lowered([*USUAL_MISSING, *marks]))
