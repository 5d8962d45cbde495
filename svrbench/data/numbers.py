"""Numbers as people write them: either decimal mark, grouped thousands, a sign or unit beside."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.arrays import Array
from svrbench.data.cells import Mask, among, matches
from svrbench.data.schema import ColumnSchema
from svrbench.threads import cached_in_threads

_MULTIPLIERS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)\b)"
_UNIT = r"[\pL%°/$€£¥₹][\pL%°/$€£¥₹ .]*|[\pL/]*m[23]"
_PARTS = (
    rf"^(?P<before>[-+(]?)(?:(?P<currency>{_CURRENCY}) *(?P<inside>[-+(]?))?"
    r"(?P<digits>(?:[\d.,][\d.,'’ ]*)?\d\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<after>[-)]?) ?(?P<unit>{_UNIT})?(?P<end>\)?)$"
)


class Quantities:
    """Arrow texts taken apart: `-$1,200K` has the digits 1,200, the currency $ and the suffix K."""

    def __init__(self, texts: Any) -> None:
        texts = pc.replace_substring_regex(texts, r"(\d)(\p{No})", r"\1^\2")  # 10² is not 102
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
        texts = pc.replace_substring_regex(texts, f"^({_CURRENCY}) *-$", r"\1 0")  # accountants' 0
        parts = (p.fill_null("") for p in pc.extract_regex(texts.cast("string"), _PARTS).flatten())
        before, self._currencies, inside, digits, after, self._suffixes, end = parts
        signs = pc.binary_join_element_wise(before, inside, "#", after, end, "")
        self._is_negative = among(signs, ["-#", "#-", "(#)"])
        self.digits = pc.if_else(self._is_negative | among(signs, ["#", "+#"]), digits, "")

    @cached_in_threads
    def under(self) -> dict[str | None, Mask]:
        """For each decimal mark, which texts are numbers under it; for None, under either."""
        fits: dict[str | None, Mask] = {}
        for mark, group in (".", "[, '’]"), (",", "[. '’]"):
            whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
            number = rf"(?:{whole})(?:[{mark}]\d+)?|[{mark}]\d+|\d+\."
            fits[mark] = matches(self.digits, rf"(?:{number})(?:[eE][-+]?\d+)?")
        return fits | {None: fits["."] | fits[","]}

    def units(self, multipliers: bool = False) -> Any:
        """Each text's currency and unit. With `multipliers`, K, M and B are no units."""
        is_factor = among(self._suffixes, _MULTIPLIERS if multipliers else [])
        suffixes = pc.if_else(is_factor, "", self._suffixes)
        return pc.binary_join_element_wise(self._currencies, suffixes, "")

    def have_unit(self, unit: str, multipliers: bool) -> Mask:
        """Which have the unit. Beside 1 kg a bare 500 may be grams, but 0 and money need none."""
        may_be_bare = matches(self.digits, "[0.,]+") | bool(re.fullmatch(_CURRENCY, unit))
        units = self.units(multipliers)
        return among(units, [unit]) | (among(units, [""]) & may_be_bare)

    def values(self, column: ColumnSchema) -> Array:
        """Each text's value, or NaN if it is not in the column's notation."""
        mark = column.decimal or "."
        fits = self.under[mark] & self.have_unit(column.unit, column.multipliers)
        if column.decimal is None:
            fits &= ~matches(self.digits, r".*[.,]\d.*")
        digits = pc.replace_substring_regex(self.digits.filter(fits), rf"[^-+\deE{mark}]", "")
        values = np.full(len(fits), np.nan)
        values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        values[self._is_negative] *= -1
        for suffix, factor in _MULTIPLIERS.items() if column.multipliers else ():
            values[among(self._suffixes, [suffix])] *= factor
        return values / 100 if column.unit == "%" else values  # a spreadsheet stores 5% as 0.05
