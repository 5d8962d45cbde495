"""Read further rows of a table, to test on or to predict, just as its training rows were read."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from svrbench.data.options import ReadOptions
from svrbench.data.read import Sheet, examine, refuse
from svrbench.data.schema import Schema
from svrbench.data.sniff import sniff
from svrbench.data.source import TableSource
from svrbench.errors import InputError, listed

_LARGEST_SHARE = 2  # beside larger plain numbers, 5% may well be their 5, and not 0.05


def read_like(
    source: TableSource, options: ReadOptions, training: Schema, needed: Mapping[str, float]
) -> Sheet:
    """Read the `needed` columns, each given with the size of its largest value in training."""
    schema = sniff(source, options, training)
    if absent := [name for name in needed if not schema.names.find(name)]:
        raise InputError(
            f"The model needs the column{'s' * (len(absent) > 1)} {listed(map(repr, absent))}, and "
            f"{source.title} has only {listed(filter(None, schema.names.all))}. Add or rename them."
        )
    positions = {schema.names.position(name, source.title): name for name in needed}
    columns = (
        c if at in positions else replace(c, role="ignore") for at, c in enumerate(schema.columns)
    )
    sheet = examine(source, replace(schema, columns=tuple(columns)))
    problems = [*sheet.problems]
    for at, name in positions.items():
        had_unit = training.columns[training.names.find(name)[0]].unit
        if schema.columns[at].unit == "%" and not had_unit and needed[name] > _LARGEST_SHARE:
            cell = sheet.cell(at, int(np.isnan(sheet.columns[at].values).argmin()))
            problems.append(
                f"In {source.title}, {cell} is a percentage, and the training rows were not. "
                "Write it as they were."
            )
    refuse(source.title, problems)
    return sheet
