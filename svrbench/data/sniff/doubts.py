"""Find what can be read, but perhaps not as it was meant. The user must then say which it is."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from svrbench.data.columns import read_cells
from svrbench.data.raw import RawTable
from svrbench.data.schema import ColumnSchema, Layout
from svrbench.data.sniff.header import are_values
from svrbench.data.sniff.kinds import MOST_CATEGORIES
from svrbench.data.threads import in_threads
from svrbench.dual.arrays import Array
from svrbench.errors import listed

_CODE = re.compile(r"-200|-9\.99+|-99+(\.9+)?|999+(\.9+)?")
_FEWEST_CODES = _FEWEST_OTHERS = 3


def useless_features(title: str, columns: Sequence[ColumnSchema]) -> list[str]:
    """A doubt if the user has made a feature of free text, which cannot be encoded."""
    names = [column.name for column in columns if (column.role, column.kind) == ("feature", "text")]
    return [
        f"In {title}, most values of {listed(names)} are distinct words, or there are over "
        f"{MOST_CATEGORIES:,}, so they predict nothing. Take them out of the features, or insist "
        "with --categorical."
    ] * bool(names)


def coded_gaps(title: str, raw: RawTable, columns: Sequence[ColumnSchema]) -> list[str]:
    """A doubt for each number such as −999 that recurs far from its columns' other values."""

    def codes(at: int) -> list[str]:
        column = columns[at]
        if column.kind != "number" or column.role not in ("feature", "target"):
            return []
        found = _codes(read_cells(raw.columns[at], column)[0].values)
        return [code for code in found if code not in column.not_missing]

    names: dict[str, list[str]] = {}
    for column, found in zip(
        columns, in_threads(codes, range(len(columns)), len(raw.rows)), strict=True
    ):
        for code in found:
            names.setdefault(code, []).append(repr(column.name))
    return [
        f"In {title}, {code} recurs far from the other values of {listed(owners)}. If it marks a "
        f'missing value, give --na-values {code}. If it is real, set not_missing = ["{code}"] for '
        "each such column in a schema."
        for code, owners in names.items()
    ]


def _codes(values: Array) -> list[str]:
    found = []
    for extreme in np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0):
        if _CODE.fullmatch(code := f"{extreme:.12g}"):
            others = np.unique(values[(values != extreme) & ~np.isnan(values)])
            is_far = len(others) >= _FEWEST_OTHERS and (others / extreme < 0.5).all()
            if is_far and np.count_nonzero(values == extreme) >= _FEWEST_CODES:
                found.append(code)
    return found


def swallowed_rows(title: str, raw: RawTable, layout: Layout) -> list[str]:
    """A doubt if a quoted cell holds what look like whole rows, as when an inch mark opens it."""
    separator, width = str(layout.separator), len(raw.columns)
    for cells in raw.columns if raw.has_quotes else ():
        spans = pc.match_substring_regex(cells.array, r"[\n\r]").fill_null(False)
        for at in np.flatnonzero(spans.to_numpy())[:1000]:
            text = cells.array[at].as_py()
            pieces = re.split(f"[\n\r{re.escape(separator)}]", text)
            if text.count(separator) >= max(width - 1, 1) and any(are_values(pieces[1:])):
                return [
                    f"Row {raw.rows[at]} of {title} opens a quote, which takes in the rows below. "
                    "Close it or remove it. Or, in a schema, set quoted = false if quotes are "
                    "ordinary characters, or quoted = true if this is one cell."
                ]
    return []
