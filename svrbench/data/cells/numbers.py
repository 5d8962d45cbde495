"""Numbers as people write them: either decimal mark, grouped thousands, a sign or unit beside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.data.cells.text import matches
from svrbench.dual.arrays import Array

_SAMPLED_CELLS = 40_000
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD) )"
_UNIT = r"(?:[\pL%°/$€£¥₹][\pL%°/$€£¥₹ .]*|[\pL/]*m[23])"


def _pattern(mark: str, other: str) -> str:
    group = f"[{other} '’]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d+)?|[{mark}]\d+|\d+\.)(?:[eE][-+]?\d+)?"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
"""A number, for each decimal mark."""


class AmbiguousError(Exception):
    """The word at index `args[0]` has two readings, and nothing says which is meant."""


@dataclass(frozen=True)
class Style:
    """How a table writes its numbers.

    Attributes
    ----------
    mark
        The decimal mark, if the user gave it or the table's unambiguous numbers agree on one.
    forced
        The user gave it, so a column cannot show otherwise.
    plain
        "1.234" is a little over one, unless its own column shows otherwise.
    """

    mark: str | None
    forced: bool
    plain: bool

    @classmethod
    def of(
        cls, texts: Sequence[Any], given: str | None, *, may_be_continental: bool = False
    ) -> Self:
        """The style that the first rows of the text columns show.

        With `may_be_continental`, or such signs as a €, "1.234" is in doubt until some other
        number settles it.
        """
        if given:
            return cls(given, True, given == ".")
        shown: set[str] = set()
        for cells in texts:
            head = pc.utf8_trim_whitespace(
                cells[: max(_SAMPLED_CELLS // len(texts), 20)].drop_null()
            )
            unit, worded = None, matches(head, r".*[^\d.,+-].*")
            if 2 * worded.sum() > len(head) and 2 * are_quantities(head).sum() > len(head):
                head, unit = _bare(head)
            fits = {mark: matches(head, pattern) for mark, pattern in PATTERNS.items()}
            if 2 * (fits["."] | fits[","]).sum() > len(head):
                own = _marks_shown(fits)
                # A name such as "1.6 TDI" speaks for no other column, though "0,5 m" casts doubt.
                if unit is None or re.fullmatch(f"%|{_CURRENCY}", unit):
                    shown |= own
                may_be_continental |= "," in own or _may_group_by_points(head, unit)
        mark = next(iter(shown)) if len(shown) == 1 else None
        return cls(mark, False, mark == "." or not (shown or may_be_continental))

    def with_default(self, mark: str | None) -> Self:
        """With `mark`, if the table shows none and could well use this one."""
        if self.mark is None and mark and (self.plain or mark == ","):
            return replace(self, mark=mark, plain=mark == ".")
        return self


def read_plain(cells: Any, style: Style) -> Array | None:
    """The quick way, for a column of nothing but bare numbers. None if it holds anything else."""
    for part in cells[:20], cells:  # a cast is slow to fail, so a few cells go first
        if not style.plain:
            if style.mark != "," or pc.any(pc.match_substring(part, ".")).as_py():
                return None
            part = pc.replace_substring(part, ",", ".")
        if pc.any(pc.match_substring(part[:20], " ")).as_py():
            part = pc.ascii_trim_whitespace(part)
        try:
            values = part.cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.asarray(values.to_numpy())


def read_words(words: Any, style: Style) -> tuple[Array, str | None, str | None]:
    """Each word's value, or NaN for one that is no number; and any decimal mark and unit."""
    words, unit = _bare(words)
    fits = {mark: matches(words, pattern) for mark, pattern in PATTERNS.items()}
    mark, shown = style.mark, set() if style.forced else _marks_shown(fits)
    if shown:
        mark = max(sorted(shown), key=lambda mark: fits[mark].sum())
    elif mark is None:
        doubtful = fits["."] & matches(words, ".*,.*" if style.plain else r".*[.,]\d.*")
        if doubtful.any():
            raise AmbiguousError(int(doubtful.argmax()))
    known, mark = mark, mark or "."
    digits = pc.replace_substring_regex(words.filter(fits[mark]), rf"[^-+\deE{mark}]", "")
    values = np.full(len(words), np.nan)
    values[fits[mark]] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    values[matches(words, "[-+]?(?i:inf|infinity|∞)")] = np.inf
    # A spreadsheet stores 5% as 0.05, and exports it as 5%.
    return values / 100 if unit == "%" else values, known, unit


def are_quantities(words: Any) -> Any:
    """Which words are a number, with or without any unit or currency."""
    return matches(words, rf"[-+]?(?:{_CURRENCY} ?)?\d[\d.,]* ?{_UNIT}?")


def _may_group_by_points(words: Any, unit: str | None) -> bool:
    """Euros seldom have three decimals, and whoever writes 950 would not write 1.2 as 1.200."""
    if unit == "€":
        return bool(matches(words, r".*\.\d{3}").any())
    return bool(matches(words, r".*\.\d\d0").any() and matches(words, r"[1-9]\d*").any())


def _marks_shown(fits: dict[str, Any]) -> set[str]:
    """The decimal marks that some word needs."""
    return {mark for mark, other in ((".", ","), (",", ".")) if (fits[mark] & ~fits[other]).any()}


def _bare(words: Any) -> tuple[Any, str | None]:
    """Take off a unit or a currency that all the numbers share, and put each sign in front."""
    number = r"[-+−(]?[\d., ]*\d(?:[eE][-+]?\d+)?\)?"
    parts = pc.extract_regex(words, rf"^(?P<number>{number}) ?(?P<unit>{_UNIT})$")
    units, unit = pc.struct_field(parts, "unit"), None
    found, is_usual = pc.unique(units.drop_null()), 2 * units.null_count < len(words)
    # Beside 1 kg, a bare 500 may be grams. Zero is zero in any unit.
    if (
        len(found) == 1
        and is_usual
        and not (matches(words, number) & ~matches(words, "[0.,]+")).any()
    ):
        words, unit = pc.coalesce(pc.struct_field(parts, "number"), words), found[0].as_py()
    words = pc.replace_substring(words, "−", "-")
    currencies = pc.struct_field(pc.extract_regex(words, f"^[-(]?(?P<sign>{_CURRENCY})"), "sign")
    if len(found := pc.unique(currencies.drop_null())) == 1:
        words = pc.replace_substring_regex(
            words, f"^{_CURRENCY} *-$", "0"
        )  # as accountants write it
        words, unit = pc.replace_substring_regex(words, f"{_CURRENCY} *", ""), found[0].as_py()
    return pc.replace_substring_regex(words, r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2"), unit
