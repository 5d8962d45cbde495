"""One column's cells as its source gave them, with the views of them that reading needs."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svrbench.data.schema import USUAL_MISSING, Mark
from svrbench.dual.arrays import Array, Index

Mask = NDArray[np.bool_]

FORMULA_GUARD = r"^'([=+\-@])"
"""The quote that a CSV file puts before text which a spreadsheet would take for a formula."""

_Parsed = TypeVar("_Parsed")
_FIRST = 50  # cells. They settle most questions about a column at no cost.
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


@dataclass(frozen=True, eq=False)
class Words:
    """A column's distinct texts, trimmed, and for each row its text's index, or −1 if empty."""

    texts: Any
    codes: Index
    _parsed: dict[Hashable, Any] = field(default_factory=dict)

    def parsed(self, parse: Callable[..., _Parsed], *arguments: Hashable) -> _Parsed:
        """`parse(texts, *arguments)`, which is computed once for both sniffing and reading."""
        if (key := (parse, *arguments)) not in self._parsed:
            self._parsed[key] = parse(self.texts, *arguments)
        return cast("_Parsed", self._parsed[key])

    @cached_property
    def counts(self) -> Index:
        """How many rows have each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def among(self, marks: Collection[str]) -> Mask:
        """Which texts are among `marks`, which are in lower case."""
        return _mask(pc.is_in(pc.utf8_lower(self.texts), pa.array([*marks], self.texts.type)))

    def spread(self, values: NDArray[Any], empty: Any = np.nan) -> NDArray[Any]:
        """From a value for each text to a value for each row."""
        return np.append(values, empty)[self.codes]


@dataclass(frozen=True, eq=False)
class Bare:
    """Text that is nothing but bare numbers under one decimal `mark`, and the usual missing marks.

    Arrow converts such `texts` at once, which spares a look at each distinct one.
    """

    texts: Any
    mark: Mark
    values: Array
    missing: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Cells:
    """An Arrow column of any type.

    Attributes
    ----------
    numerals
        For a workbook's column that mixes text and numbers: the same cells, with each number
        written so that it has no decimal mark, as in 1125e-3.
    is_wording
        Whether the source declares that the text is words, and so never numbers or dates.
    """

    array: Any
    numerals: "Cells | None" = None
    is_wording: bool = False

    @property
    def is_dated(self) -> bool:
        """Whether their type is one of dates or timestamps."""
        return bool(pa.types.is_timestamp(self.array.type) or pa.types.is_date(self.array.type))

    @property
    def is_text(self) -> bool:
        """Whether the cells are text, whose meaning their type does not give."""
        return bool(self.array.type in (pa.string(), pa.large_string()))

    def take(self, rows: Index) -> "Cells":
        """Some of the cells, in ascending order of `rows`."""
        is_start = not len(rows) or rows[-1] == len(rows) - 1
        array = self.array[: len(rows)] if is_start else self.array.take(rows)
        return replace(self, array=array, numerals=self.numerals and self.numerals.take(rows))

    @cached_property
    def words(self) -> Words:
        """The cells as text, with each distinct one held once."""
        text = self.array if self.is_text else self.array.cast(pa.large_string())
        encoded = pc.dictionary_encode(text).combine_chunks()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        texts = pc.replace_substring_regex(texts, FORMULA_GUARD, r"\1")
        return Words(texts, encoded.indices.fill_null(-1).to_numpy())

    @cached_property
    def bare(self) -> Bare | None:
        """The cells as bare numbers, or None if they are anything else."""
        for tidy in False, True:
            for mark in ".", ",":
                with suppress(pa.ArrowInvalid):
                    _as_bare(self.array[:_FIRST], mark, tidy)  # a long cast is slow to fail
                    return _as_bare(self.array, mark, tidy)
        return None


def matches(texts: Any, pattern: str) -> Mask:
    """Which of `texts` match all of the regular expression."""
    return _mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def any_matches(texts: Any, pattern: str) -> bool:
    """Whether any of `texts` matches all of the regular expression."""
    return any(matches(part, pattern).any() for part in (texts[:_FIRST], texts))


def _mask(flags: Any) -> Mask:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False), bool)


def _as_bare(texts: Any, mark: Any, tidy: bool) -> Bare:
    found = []
    if tidy:
        texts = pc.ascii_trim_whitespace(texts)
        is_missing = pc.is_in(pc.ascii_lower(texts), pa.array(USUAL_MISSING, texts.type))
        found = pc.unique(texts.filter(is_missing)).to_pylist()
        texts = pc.if_else(is_missing, None, texts) if found else texts
    chunks = texts.chunks if mark == "." else map(_with_marks_swapped, texts.chunks)
    values = pa.chunked_array([chunk.cast(pa.float64()) for chunk in chunks], pa.float64())
    return Bare(texts, mark, values.to_numpy(), tuple(found))


def _with_marks_swapped(chunk: Any) -> Any:
    """Points for commas, and commas for points. On the bytes, it is six times as fast."""
    *structure, data = chunk.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(_SWAP_MARKS))
    return pa.Array.from_buffers(chunk.type, len(chunk), [*structure, swapped], -1, chunk.offset)
