"""A weighted sum of kernels, each of which may see the features in units of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrbench.arrays import Array, Rows
from svrbench.gram.pairwise.blocks import FEWEST_ROWS, Pairwise, slices
from svrbench.gram.pairwise.bundles import Bundled
from svrbench.gram.pairwise.layout import Layout, PerPart, forms_of
from svrbench.gram.pairwise.profile import as_part


@dataclass(frozen=True, eq=False)
class Term:
    """`weight` · kernel(a / `widths`, b / `widths`), with one width for each feature."""

    weight: float
    kernel: Pairwise
    widths: Array | None = None

    def scaled(self, rows: Rows) -> Rows:
        """The rows as its kernel sees them."""
        if self.widths is None:
            return rows
        if isinstance(rows, np.ndarray):
            return rows * (1 / self.widths)
        if isinstance(rows, Bundled):
            return rows.times(1 / self.widths)
        return rows.multiply(1 / self.widths).tocsr()


class WeightedSum(Pairwise):
    """The sum of some terms."""

    def __init__(self, terms: Sequence[Term], name: str) -> None:
        super().__init__(self.matrix, name)
        self._terms = terms = [replace(term, kernel=as_part(term.kernel)) for term in terms]
        self.is_proved_definite = all(term.kernel.is_proved_definite for term in terms)
        self.takes_bundles = all(term.kernel.takes_bundles for term in terms)

    @property
    def layout(self) -> Layout:
        return partial(PerPart.of, [term.kernel.layout for term in self._terms])

    def diagonal(self, a: Rows) -> Array:
        parts = [term.weight * term.kernel.diagonal(term.scaled(a)) for term in self._terms]
        return np.asarray(np.sum(parts, axis=0))

    def entry_time(self, a: Rows) -> float:
        pairs = zip(self._terms, forms_of(a, len(self._terms)), strict=True)
        return sum(term.kernel.entry_time(form) for term, form in pairs)

    def _strips(self, a: Rows, b: Rows) -> list[slice]:
        """Those of the term that cuts the finest."""
        if a.shape[0] <= FEWEST_ROWS:  # asking each term would take as long as their work
            return slices(a.shape[0], FEWEST_ROWS)
        parts = zip(self._terms, a.forms, b.forms, strict=True)
        return max((term.kernel._strips(left, right) for term, left, right in parts), key=len)

    def _fill(self, a: Rows, b: Rows, out: NDArray[Any]) -> None:
        part = out
        for term, left, right in zip(self._terms, a.forms, b.forms, strict=True):
            term.kernel._fill(term.scaled(left), term.scaled(right), part)
            if term.weight != 1:
                part *= term.weight
            if part is out:
                part = np.empty_like(out)
            else:
                out += part

    def _add(self, a: Rows, b: Rows, v: Array, out: Array) -> None:
        for term, left, right in zip(self._terms, a.forms, b.forms, strict=True):
            term.kernel._add(term.scaled(left), term.scaled(right), term.weight * v, out)
