"""A kernel whose features are divided by their widths."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from svrbench.api.kernel import Kernel, terms_of
from svrbench.arrays import Array, Index

if TYPE_CHECKING:
    from svrbench.gram.pairwise import Pairwise


@dataclass(frozen=True, eq=False)
class Widths:
    """The widths and weights of a kernel's terms. Any kernel but a sum has one term.

    Attributes
    ----------
    values
        Of shape (terms, features). A feature matters less, the wider it is.
    factors
        Of shape (terms,). Each multiplies the weight of its term.
    seconds
        How long it took to learn them.
    """

    values: Array
    factors: Array
    seconds: float = 0.0

    @property
    def squeezed(self) -> Array:
        """`values`, of shape (features,) if there is one term."""
        return self.values if len(self.values) > 1 else self.values[0]

    def by_column(self, columns: Index) -> dict[int, tuple[float, ...]]:
        """For the number of each column, its width in each term. `columns` is each feature's."""
        return dict(zip(columns.tolist(), map(tuple, self.values.T.tolist()), strict=True))


@dataclass(frozen=True)
class WithWidths(Kernel):
    """`kernel` of the rows divided by `widths`."""

    name = "with-widths"

    kernel: Kernel
    widths: Widths

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    @property
    def definite(self) -> bool | None:
        return self.kernel.definite

    def memory(self, rows: int, kernel: Any) -> float:
        return self.kernel.memory(rows, kernel)

    def feature_scales(self) -> Array:
        """What to multiply rows by, so that those which it finds alike lie close together."""
        weights = [weight for weight, _ in terms_of(self.kernel)]
        return feature_scales(self.widths.values, self.widths.factors * weights)

    def pairwise(self) -> "Pairwise":
        from svrbench.gram.pairwise import Term, WeightedSum

        parts = zip(terms_of(self.kernel), self.widths.factors, self.widths.values, strict=True)
        terms = [Term(w * float(factor), k.pairwise(), own) for (w, k), factor, own in parts]
        return WeightedSum(terms, self.kernel.name)


def feature_scales(widths: Array, weights: Array) -> Array:
    """For each feature, the root mean square of 1 / `widths` over terms of these `weights`."""
    return np.asarray(np.sqrt(np.average(widths**-2.0, axis=0, weights=weights)))


def with_widths(kernel: Kernel, widths: Widths | None) -> Kernel:
    """The kernel with these widths, or as it is if there are none."""
    return kernel if widths is None else WithWidths(kernel, widths)
