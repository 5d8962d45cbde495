"""The product of kernels, entry by entry."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from svrbench.arrays import Array, Rows
from svrbench.gram.pairwise.blocks import Pairwise
from svrbench.gram.pairwise.layout import Layout, PerPart, forms_of
from svrbench.gram.pairwise.profile import as_part

_PASS_TIME = 0.4  # ns, to multiply by a factor's entry


class Product(Pairwise):
    """The product of some factors. It is definite if they are (Schur's theorem)."""

    def __init__(self, factors: Sequence[Pairwise], name: str) -> None:
        super().__init__(self.matrix, name)
        self._factors = [as_part(factor) for factor in factors]
        self.is_proved_definite = all(factor.is_proved_definite for factor in self._factors)
        self.takes_bundles = all(factor.takes_bundles for factor in self._factors)

    @property
    def layout(self) -> Layout:
        return partial(PerPart.of, [factor.layout for factor in self._factors])

    def diagonal(self, a: Rows) -> Array:
        with np.errstate(all="ignore"):
            return self._finite(np.prod([factor.diagonal(a) for factor in self._factors], axis=0))

    def entry_time(self, a: Rows) -> float:
        pairs = zip(self._factors, forms_of(a, len(self._factors)), strict=True)
        return sum(factor.entry_time(form) + _PASS_TIME for factor, form in pairs)

    def _call(self, a: PerPart, b: PerPart) -> Array:
        block, part = np.empty((2, a.shape[0], b.shape[0]))
        for at, factor in enumerate(self._factors):
            factor._fill(a.forms[at], b.forms[at], part if at else block)
            if at:
                with np.errstate(all="ignore"):  # an overflow is reported with the kernel's name
                    block *= part
        return np.asarray(block)
