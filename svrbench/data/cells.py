"""One column's cells as its source gave them, and the two ways to get their values.

Arrow converts a `Plain` column all at once. Any other is held as its distinct `Words`, each of
which is parsed once.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svrbench.arrays import Array, Index
from svrbench.data.notation import MARKS, ORDERS, WAYS, parse
from svrbench.data.schema import USUAL_MISSING, ColumnSchema, Kind, lowered
from svrbench.threads import cached_in_threads
from svrbench.writing import FORMULA_GUARD

Mask = NDArray[np.bool_]
FIRST = 50  # cells. They settle most questions about a column at no cost.
_PLAIN_TYPES = {".": pa.float64(), ",": pa.float64(), "local": pa.timestamp("us")}
_PLAIN_TYPES["zoned"] = pa.timestamp("us", "UTC")


@dataclass(frozen=True, eq=False)
class Plain:
    """The values of typed cells, or of text that has only bare numbers or ISO dates.

    Of text, it also holds the decimal `mark` that occurs, and the usual marks of `missing` values.
    """

    kind: Literal["number", "date"]
    values: Array
    mark: str | None = None
    missing: Collection[str] = ()

    def stands_under(self, schema: ColumnSchema) -> bool:
        """Whether the schema gives no cell another meaning, by its marks or its format of dates."""
        has_own_rules = schema.zero or "%" in (schema.dates or "")
        return not has_own_rules and lowered(self.missing) <= schema.missing_marks


class Words:
    """A column's distinct `texts`, trimmed, and how many rows have each."""

    def __init__(self, array: Any) -> None:
        encoded = pc.dictionary_encode(array).combine_chunks()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        self.texts: list[str] = pc.replace_substring_regex(texts, FORMULA_GUARD, r"\1").to_pylist()
        self._codes = encoded.indices.fill_null(len(texts)).to_numpy()
        self.counts: Index = np.bincount(self._codes, minlength=len(texts) + 1)[:-1]

    @cached_in_threads
    def _parsed(self) -> tuple[dict[str, Array], list[str]]:
        values, units = defaultdict[str, Array](lambda: np.full(len(self.counts), np.nan)), []
        for at, parsed in enumerate(map(parse, self.texts)):
            units.append(parsed.unit)
            for way, value in parsed.values.items():
                values[way][at] = value
        return dict(values), units

    @property
    def units(self) -> list[str]:
        """The currency and unit beside each text's number."""
        return self._parsed[1]

    def values(self, kind: Kind, way: str | None) -> Array:
        """Each text's value, or NaN. With no `way`, all that can read it must agree on it."""
        if way in (*MARKS, *ORDERS):
            return self._parsed[0].get(way, np.full(len(self.texts), np.nan))
        readings = np.array([self.values(kind, each) for each in WAYS[kind]])
        lowest, highest = np.fmin.reduce(readings), np.fmax.reduce(readings)
        if way is None:
            return np.where(lowest == highest, lowest, np.nan)
        # Beside a format, the dates that every order reads alike may stand too.
        stamps = pd.to_datetime(self.texts, format=way, utc=True, errors="coerce")
        evident = np.where((readings == lowest).all(axis=0), lowest, np.nan)
        return np.where(stamps.isna(), evident, _typed(pa.array(stamps)).values)

    def marked(self, marks: Collection[str]) -> Mask:
        """Which texts are among `marks`, which are in lower case."""
        return np.array([text.lower() in marks for text in self.texts], bool)

    def spread(self, values: NDArray[Any], empty: Any = np.nan) -> NDArray[Any]:
        """From a value for each text to a value for each row."""
        return np.asarray(np.append(values, empty)[self._codes])


@dataclass(frozen=True, eq=False)
class Cells:
    """An Arrow column of any type.

    One that mixes text with typed numbers has `numerals`: itself, with those numbers written free
    of any decimal mark.
    """

    array: Any
    numerals: "Cells | None" = None

    @property
    def is_text(self) -> bool:
        """Whether the cells are text, whose meaning their type does not give."""
        return self.array.type in (pa.string(), pa.large_string())

    def take(self, rows: Index) -> "Cells":
        """The cells in `rows`, which ascend."""
        is_start = not len(rows) or rows[-1] == len(rows) - 1
        array = self.array[: len(rows)] if is_start else self.array.take(rows)
        return Cells(array, self.numerals and self.numerals.take(rows))

    def matches(self, pattern: str) -> Mask:
        """Which cells of text match the regular expression, but for spaces around it."""
        return _matches(self.array, pattern)

    def any_matches(self, pattern: str) -> bool:
        """Whether any cell `matches`."""
        return bool(_matches(self.array[:FIRST], pattern).any() or self.matches(pattern).any())

    @cached_in_threads
    def words(self) -> Words:
        """The cells as text, with each distinct one held once."""
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return Words(self.array if self.is_text else self.array.cast(pa.large_string()))
        shown = [None if cell is None else str(cell) for cell in self.array.to_pylist()]
        return Words(pa.chunked_array([shown], pa.string()))  # of lists, records or raw bytes

    @cached_in_threads
    def plain(self) -> Plain | None:
        """The column's values, if Arrow can convert all its cells."""
        for has_gaps, form in product((False, True), _PLAIN_TYPES):  # the cheapest first
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                if not self.is_text:
                    return None if pa.types.is_dictionary(self.array.type) else _typed(self.array)
                _converted(self.array[:FIRST], form, has_gaps)  # a long cast is slow to fail
                return _converted(self.array, form, has_gaps)
        return None


def _matches(texts: Any, pattern: str) -> Mask:
    found = pc.match_substring_regex(texts, rf"^\s*(?:{pattern})\s*$")
    return np.array(found.fill_null(False), bool)


def _typed(array: Any) -> Plain:
    """Dates as days since 1970, durations as seconds, and any other type as numbers."""
    is_date = pa.types.is_timestamp(array.type) or pa.types.is_date(array.type)
    if is_date or pa.types.is_duration(array.type):
        unit = pa.timestamp("us") if is_date else pa.duration("us")
        microseconds = _typed(array.cast(unit, safe=False).cast(pa.int64())).values
        return (
            Plain("date", microseconds / 86_400e6)
            if is_date
            else Plain("number", microseconds / 1e6)
        )
    return Plain("number", np.asarray(array.cast(pa.float64(), safe=False)))


def _converted(texts: Any, form: str, has_gaps: bool) -> Plain:
    missing = []
    if has_gaps:
        texts = pc.ascii_trim_whitespace(texts)
        is_missing = pc.is_in(pc.ascii_lower(texts), pa.array(USUAL_MISSING, texts.type))
        missing = pc.unique(texts.filter(is_missing)).to_pylist()
        texts = pc.if_else(is_missing, None, texts)
    if form == ",":
        texts = pa.chunked_array(map(_with_marks_swapped, texts.chunks), texts.type)
    typed = _typed(texts.cast(_PLAIN_TYPES[form]))
    parts = (texts[:FIRST], texts) if form in MARKS else ()
    has_mark = any(pc.any(pc.match_substring(part, ".")).as_py() for part in parts)
    return Plain(typed.kind, typed.values, form if has_mark else None, missing)


def _with_marks_swapped(chunk: Any) -> Any:
    """Points for commas, and commas for points. It is done on the bytes, for speed."""
    *structure, data = chunk.buffers()
    codes = np.frombuffer(data or b"", np.uint8)
    is_mark = (codes == ord(".")) | (codes == ord(","))
    swapped = pa.py_buffer(codes ^ (is_mark * np.uint8(ord(".") ^ ord(","))))
    return pa.Array.from_buffers(chunk.type, len(chunk), [*structure, swapped], -1, chunk.offset)
