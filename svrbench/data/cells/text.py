"""Text cells, tidied once for each distinct value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svrbench.dual.arrays import Array, Index

MISSING = (
    *("", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null"),
    *("none", "missing", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
"""The usual marks for a missing value, in lower case."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Distinct:
    """A column's distinct `words`, and for each row its word's index, or -1 where it is missing."""

    words: Any
    codes: Index

    @classmethod
    def of(cls, cells: Any, marks: Sequence[str]) -> Self:
        """Tidy the text `cells`, taking the usual marks and `marks` for missing values."""
        encoded = pc.dictionary_encode(cells.cast(pa.large_string())).combine_chunks()
        words = pc.utf8_trim_whitespace(pc.utf8_normalize(encoded.dictionary, "NFKC"))
        missing = pa.array([*MISSING, *(mark.lower() for mark in marks)], words.type)
        kept = ~_mask(pc.is_in(pc.utf8_lower(words), missing))
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return cls(words.filter(kept), renumbered[encoded.indices.fill_null(-1).to_numpy()])

    def spread(self, values: Array) -> Array:
        """From a value for each word to one for each row, with NaN where it is missing."""
        return np.append(values, np.nan)[self.codes]

    def share(self, chosen: Mask) -> float:
        """The share of the filled rows whose word is `chosen`."""
        count = np.count_nonzero(np.append(chosen, False)[self.codes]) if chosen.any() else 0
        return float(count / (np.count_nonzero(self.codes >= 0) or 1))

    def first_row(self, chosen: Mask) -> int:
        """The position of the first row whose word is `chosen`."""
        return int(np.append(chosen, False)[self.codes].argmax())


def matches(words: Any, pattern: str) -> Mask:
    """Which of `words` match all of `pattern`."""
    return _mask(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def _mask(flags: Any) -> Mask:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False), bool)
