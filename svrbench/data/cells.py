"""One column's cells as its source gave them, with the views of them that reading needs."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svrbench.arrays import Array, Index
from svrbench.data.schema import USUAL_MISSING, Mark
from svrbench.threads import cached_in_threads
from svrbench.writing import FORMULA_GUARD

Mask = NDArray[np.bool_]
_Parsed = TypeVar("_Parsed")
_FIRST = 50  # cells. They settle most questions about a column at no cost.


class Words:
    """A column's distinct `texts`, trimmed, and how many rows have each."""

    def __init__(self, array: Any) -> None:
        encoded = pc.dictionary_encode(array).combine_chunks()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        self.texts = pc.replace_substring_regex(texts, FORMULA_GUARD, r"\1")
        self._codes = encoded.indices.fill_null(len(texts)).to_numpy()
        self.counts: Index = np.bincount(self._codes, minlength=len(texts) + 1)[:-1]
        self._parsed: dict[Hashable, Any] = {}

    def parsed(self, parse: Callable[..., _Parsed], *arguments: Hashable) -> _Parsed:
        """`parse(texts, *arguments)`, which is computed once for both sniffing and reading."""
        if (key := (parse, *arguments)) not in self._parsed:
            self._parsed[key] = parse(self.texts, *arguments)
        return cast("_Parsed", self._parsed[key])

    def marked(self, marks: Collection[str]) -> Mask:
        """Which texts are among `marks`, which are in lower case."""
        return among(pc.utf8_lower(self.texts), marks)

    def spread(self, values: NDArray[Any], empty: Any = np.nan) -> NDArray[Any]:
        """From a value for each text to a value for each row."""
        return np.asarray(np.append(values, empty)[self._codes])


@dataclass(frozen=True, eq=False)
class Bare:
    """Plain numbers as `texts` and as `values`, their decimal `mark`, and the `missing` marks."""

    texts: Any
    mark: Mark | None
    values: Array
    missing: list[str]


@dataclass(frozen=True, eq=False)
class Cells:
    """An Arrow column of any type.

    One that mixes text with typed numbers has `numerals`: itself, with those numbers written free
    of any decimal mark. `is_wording` if its source declares that its text is no number or date.
    """

    array: Any
    numerals: "Cells | None" = None
    is_wording: bool = False
    _bare: dict[frozenset[str], Bare | None] = field(default_factory=dict, init=False)

    @property
    def is_text(self) -> bool:
        """Whether the cells are text, whose meaning their type does not give."""
        return self.array.type in (pa.string(), pa.large_string())

    @property
    def is_dated(self) -> bool:
        """Whether their type is one of dates or timestamps."""
        return bool(pa.types.is_timestamp(self.array.type) or pa.types.is_date(self.array.type))

    def take(self, rows: Index) -> "Cells":
        """The cells in `rows`, which ascend."""
        is_start = not len(rows) or rows[-1] == len(rows) - 1
        array = self.array[: len(rows)] if is_start else self.array.take(rows)
        return replace(self, array=array, numerals=self.numerals and self.numerals.take(rows))

    @cached_in_threads
    def words(self) -> Words:
        """The cells as text, with each distinct one held once."""
        return Words(self.array if self.is_text else self.array.cast(pa.large_string()))

    def bare(self, marks: Collection[str] = USUAL_MISSING) -> Bare | None:
        """The text as plain numbers and `marks`, if it is. Arrow converts those all at once."""
        if (key := frozenset(marks)) not in self._bare:
            self._bare[key] = _bare(self.array, key) if self.is_text else None
        return self._bare[key]


def matches(texts: Any, pattern: str) -> Mask:
    """Which of `texts` match all of the regular expression."""
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False), bool)


def any_matches(texts: Any, pattern: str) -> bool:
    """Whether any of `texts` matches all of the regular expression."""
    return any(matches(part, pattern).any() for part in (texts[:_FIRST], texts))


def among(texts: Any, others: Collection[str]) -> Mask:
    """Which of `texts` are among `others`."""
    return np.array(pc.is_in(texts, pa.array([*others], texts.type)), bool)


def _bare(texts: Any, marks: Collection[str]) -> Bare | None:
    for gaps, mark in ((), "."), ((), ","), (marks, "."), (marks, ","):  # the cheapest first
        with suppress(pa.ArrowInvalid):
            _as_bare(texts[:_FIRST], mark, gaps)  # a long cast is slow to fail
            return _as_bare(texts, mark, gaps)
    return None


def _as_bare(texts: Any, mark: Any, gaps: Collection[str]) -> Bare:
    found = []
    if gaps:
        texts = pc.ascii_trim_whitespace(texts)
        is_missing = among(pc.ascii_lower(texts), gaps)
        found = pc.unique(texts.filter(is_missing)).to_pylist()
        texts = pc.if_else(is_missing, None, texts) if found else texts
    chunks = texts.chunks if mark == "." else map(_with_marks_swapped, texts.chunks)
    values = pa.chunked_array([chunk.cast(pa.float64()) for chunk in chunks], pa.float64())
    parts = texts[:_FIRST], texts
    has_mark = any(pc.any(pc.match_substring(part, mark)).as_py() for part in parts)
    return Bare(texts, mark if has_mark else None, values.to_numpy(), found)


def _with_marks_swapped(chunk: Any) -> Any:
    """Points for commas, and commas for points. It is done on the bytes, for speed."""
    *structure, data = chunk.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(chunk.type, len(chunk), [*structure, swapped], -1, chunk.offset)
