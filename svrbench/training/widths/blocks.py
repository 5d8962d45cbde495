"""Choose the blocks of rows whose likelihoods stand in for that of all rows.

Random rows show the broad effects, and neighbours the local detail.
"""

import numpy as np

from svrbench.arrays import Array, Index
from svrbench.training.directions import principal_direction


def random_blocks(rows: int, size: int, count: int, rng: np.random.Generator) -> list[Index]:
    """Up to `count` disjoint blocks of at most `size` of the rows."""
    chosen = rng.permutation(rows)[: size * count]
    return np.array_split(chosen, -(-len(chosen) // size))


def neighbour_blocks(z: Array, size: int, count: int, rng: np.random.Generator) -> list[Index]:
    """Up to `count` disjoint blocks of at most `size` rows of `z` that lie close together.

    The rows are cut in two across their longest extent, and each part again, until they fit.
    """

    def cut(rows: Index, count: int) -> list[Index]:
        parts = -(-len(rows) // size)
        if parts == 1 or not count:
            return [rows][:count]
        order = rows[np.argsort(z[rows] @ principal_direction(z[rows], rng), kind="stable")]
        first, second = np.split(order, [len(rows) * (parts // 2) // parts])
        share = min(count, parts) * (parts // 2) / parts
        taken = cut(first, int(share + rng.uniform()))
        return taken + cut(second, count - len(taken))

    return cut(np.arange(len(z)), count)
