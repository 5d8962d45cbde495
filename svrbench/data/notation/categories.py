"""Categories: one label for all the spellings of each."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from svrbench.dual.arrays import Array


def label(text: str, match_case: bool) -> str:
    """One spelling for "Yes" and "YES.", or 2 and 2.0. In codes such as "Aa", case matters."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())
    text = re.sub(r"^(-?\d+)\.0*$", r"\1", text).removesuffix(".")
    is_code = len(text) <= 2 and text.casefold() != "no"
    return text if match_case or is_code else text.casefold()


def encoded(spellings: Sequence[str | None]) -> tuple[tuple[str, ...], Array]:
    """The distinct labels in order, and each spelling's index among them, or NaN for None."""
    labels = tuple(sorted({spelling for spelling in spellings if spelling is not None}))
    codes: dict[str | None, float] = {name: code for code, name in enumerate(labels)}
    return labels, np.array([codes.get(spelling, np.nan) for spelling in spellings], float)
