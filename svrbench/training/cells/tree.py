"""Cut rows into overlapping cells, and share any new row among those."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svrbench.api.training_options import CELL_OVERLAP
from svrbench.arrays import Array, Index, Rows, dense
from svrbench.training.directions import principal_direction

_SAMPLED_ROWS = 2_000
_NARROWEST_BAND = 1e-3  # of the range of the rows along a cut


@dataclass(frozen=True, eq=False)
class Tree:
    """A balanced binary tree of cuts, whose leaves are the cells.

    Cut c lies between cells c and c + 1. A row x goes to the first side if `directions[c]` · x is
    below `bands[c, 0]`, and to the second if it is above `bands[c, 1]`. Within the band it is
    shared, so that predictions do not jump.
    """

    directions: Array
    bands: Array

    @property
    def count(self) -> int:
        """How many cells there are."""
        return len(self.bands) + 1

    def shares(self, x: Rows) -> Iterator[tuple[int, Index, Array]]:
        """Each cell that some rows of `x` reach, those rows, and their shares, which sum to 1."""
        waiting = [(range(self.count), np.arange(x.shape[0]), np.ones(x.shape[0]))]
        while waiting:
            cells, rows, shares = waiting.pop()
            if len(cells) == 1:
                yield cells[0], rows, shares
                continue
            first, second = _halves(cells)
            low, high = self.bands[first[-1]]
            across = np.clip((x[rows] @ self.directions[first[-1]] - low) / (high - low), 0, 1)
            for side, share in (first, 1 - across), (second, across):
                if (reached := share > 0).any():
                    waiting.append((side, rows[reached], (shares * share)[reached]))


def grow(x: Rows, size: int, scales: Array | float) -> tuple[Tree, list[Index]]:
    """The tree whose cells have up to `size` rows of their own, and each cell's training rows.

    Each cut is across the direction in which the rows, times `scales`, spread most.
    """
    count, rng = -(-x.shape[0] // size), np.random.default_rng(0)
    tree = Tree(np.empty((count - 1, x.shape[1])), np.empty((count - 1, 2)))
    shared = CELL_OVERLAP ** (1 / max(np.log2(count), 1)) - 1  # at each level

    def cut(cells: range, rows: Index) -> list[Index]:
        if len(cells) == 1:
            return [np.sort(rows)]
        first, second = _halves(cells)
        sample = dense(x[rows[rng.integers(len(rows), size=min(len(rows), _SAMPLED_ROWS))]])
        direction = tree.directions[first[-1]] = principal_direction(sample * scales, rng) * scales
        places = x[rows] @ direction
        middle = len(first) / len(cells)
        start, end = (int(len(rows) * (middle + side * shared / 2)) for side in (-1, 1))
        order = np.argpartition(places, (start, end))
        margin = _NARROWEST_BAND * (np.ptp(places) or 1.0) / 2
        low, high = places[order[start]], places[order[end]]
        centre = (low + high) / 2
        tree.bands[first[-1]] = min(low, centre - margin), max(high, centre + margin)
        return cut(first, rows[order[: end + 1]]) + cut(second, rows[order[start:]])

    return tree, cut(range(count), np.arange(x.shape[0]))


def _halves(cells: range) -> tuple[range, range]:
    return cells[: len(cells) // 2], cells[len(cells) // 2 :]
