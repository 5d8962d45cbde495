"""A fitted model as a weighted sum of a kernel, with or without cells."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from svrbench.arrays import Array, Index, Rows
from svrbench.training.cells.tree import Tree

if TYPE_CHECKING:
    from svrbench.gram.pairwise import Pairwise


@dataclass(frozen=True, eq=False)
class Cells:
    """Which support vectors belong to which cell of `tree`.

    Those before `starts[0]` are the broad model's. Cell c has those from `starts[c]` up to
    `starts[c + 1]`, and `intercepts[c]`.
    """

    tree: Tree
    starts: Index
    intercepts: Array

    def times(self, factor: float) -> Self:
        """For coefficients that are multiplied by `factor`."""
        return replace(self, intercepts=factor * self.intercepts)


@dataclass(frozen=True, eq=False)
class Expansion:
    """f(x) = Σ coefficients[i] k(training_rows[support[i]], x) + intercept.

    With `cells`, each cell's terms are multiplied by its share of x.
    """

    support: Index
    coefficients: Array
    intercept: float
    cells: Cells | None = None

    def predict(self, kernel: "Pairwise", x: Rows, training_rows: Rows) -> Array:
        """f at each row of `x`."""
        sums = kernel_sums(kernel, x, training_rows[self.support], self.coefficients, self.cells)
        return sums + self.intercept


def kernel_sums(
    kernel: "Pairwise", x: Rows, vectors: Rows, coefficients: Array, cells: Cells | None
) -> Array:
    """An expansion at each row of `x`, less its intercept. `vectors` are its support vectors."""
    if cells is None:
        return kernel.predict(x, vectors, coefficients)

    def sums(rows: Rows, own: slice) -> Array:
        if own.start == own.stop:
            return np.zeros(rows.shape[0])
        return kernel.predict(rows, vectors[own], coefficients[own])

    total = sums(x, slice(0, cells.starts[0]))
    for cell, rows, shares in cells.tree.shares(x):
        own = slice(*cells.starts[cell : cell + 2])
        total[rows] += shares * (sums(x[rows], own) + cells.intercepts[cell])
    return total
