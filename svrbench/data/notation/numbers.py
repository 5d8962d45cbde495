"""Numbers as people write them: either decimal mark, grouped thousands, a sign or unit beside."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svrbench.data.cells import Mask, matches
from svrbench.data.schema import ColumnSchema, Mark
from svrbench.dual.arrays import Array

MULTIPLIERS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)\b)"
GROUPED_OR_DECIMAL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
"""The numbers that the two decimal marks read differently, such as 1.234 and 1,234."""

SHOWS_DECIMAL_MARK = r"[-+]?(?:(?:0\d*|\d{4,})?[.,].*|\d+[.,](?:\d{0,2}|\d{4,}|.*[eE].*))"
"""The bare numbers whose point or comma can only be a decimal mark."""

_UNIT = r"[\pL%°/$€£¥₹][\pL%°/$€£¥₹ .]*|[\pL/]*m[23]"
_PARTS = (
    rf"^(?P<before>[-+(]?)(?:(?P<currency>{CURRENCY}) *(?P<inside>[-+(]?))?"
    r"(?P<digits>(?:[\d.,][\d.,'’ ]*)?\d\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<after>[-)]?) ?(?P<unit>{_UNIT})?(?P<end>\)?)$"
)
# A number's signs from left to right, with # for its digits.
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "#-": -1, "(#)": -1}


def is_currency(unit: str) -> bool:
    """Whether a unit is one of money."""
    return bool(re.fullmatch(CURRENCY, unit))


def digits_pattern(mark: str) -> str:
    """The regular expression of an unsigned number with this decimal mark."""
    group = f"[{',' if mark == '.' else '.'} '’]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    return rf"(?:(?:{whole})(?:[{mark}]\d+)?|[{mark}]\d+|\d+\.)(?:[eE][-+]?\d+)?"


@dataclass(frozen=True, eq=False)
class Quantities:
    """Texts taken apart. For `-$1,200K`, these are −1, "1,200", "$" and "K".

    A text that is no quantity has a sign of NaN, and its other parts are empty.
    """

    signs: Array
    digits: Any
    currencies: Any
    suffixes: Any

    @classmethod
    def of(cls, texts: Any) -> Self:
        """Take each of the Arrow `texts` apart."""
        # Unicode's normal form would turn 10² into 102.
        texts = pc.replace_substring_regex(texts, r"(\d)(\p{No})", r"\1^\2")
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
        texts = pc.replace_substring_regex(texts, f"^({CURRENCY}) *-$", r"\1 0")  # accountants' 0
        parts = pc.extract_regex(texts.cast(pa.string()), _PARTS)
        before, currency, inside, digits, after, unit, end = (
            part.fill_null("") for part in parts.flatten()
        )
        is_number = pc.if_else(parts.is_valid(), "#", "")
        shapes = pc.binary_join_element_wise(before, inside, is_number, after, end, "")
        signs = pa.array([*_SIGNS.values()], pa.float64()).take(
            pc.index_in(shapes, pa.array(_SIGNS))
        )
        return cls(signs.to_numpy(zero_copy_only=False), digits, currency, unit)

    def fit(self, mark: Mark | None) -> Mask:
        """Which are numbers under this decimal mark; or, with None, under either."""
        patterns = map(digits_pattern, [mark] if mark else [".", ","])
        return matches(self.digits, "|".join(patterns)) & ~np.isnan(self.signs)

    def units(self, multipliers: bool) -> tuple[Any, Array]:
        """Each one's currency and unit, and the factor that its K, M or B stands for."""
        names, factors = (MULTIPLIERS, MULTIPLIERS.values()) if multipliers else ((), ())
        found = pc.index_in(self.suffixes, pa.array(names, pa.string()))
        suffixes = pc.if_else(found.is_valid(), "", self.suffixes)
        units = pc.binary_join_element_wise(self.currencies, suffixes, "")
        return units, np.array([*factors, 1.0])[found.fill_null(-1).to_numpy()]


def parse(quantities: Quantities, column: ColumnSchema) -> Array:
    """Each quantity's value, or NaN if it is not in the column's notation."""
    mark, fits = column.decimal or ".", quantities.fit(column.decimal or ".")
    if column.decimal is None:
        fits &= quantities.fit(",") & ~matches(quantities.digits, GROUPED_OR_DECIMAL)
    digits = pc.replace_substring_regex(quantities.digits.filter(fits), rf"[^-+\deE{mark}]", "")
    values = np.full(len(fits), np.nan)
    values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()

    units, factors = quantities.units(column.multipliers)
    # Beside 1 kg, a bare 500 may be grams. But zero is zero, and a currency is often left off.
    may_be_bare = (values == 0) | is_currency(column.unit)
    has_unit = pc.equal(units, column.unit).to_numpy(zero_copy_only=False)
    values[~(has_unit | (may_be_bare & matches(units, "")))] = np.nan
    with np.errstate(over="ignore"):
        values *= quantities.signs * factors
    return values / 100 if column.unit == "%" else values  # a spreadsheet stores 5% as 0.05
