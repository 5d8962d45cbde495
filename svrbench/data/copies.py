"""Tell copies of a row from rows that are equal by chance.

A model can score by memorising a copy, so copies must stay on one side of a split. But where the
columns take few values, equal rows are what the data looks like, and keeping them together would
test on combinations that training never saw.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svrbench.arrays import Array, Index
from svrbench.threads import in_threads

_STRIP = 65_536
_FIRST_COLUMNS = 6
_CHANCE = 0.05  # from this many equal rows expected by chance, a row's twin is no surprise
_FEW, _COMMON = 10, 0.01  # a row that recurs more often than both is simply a common one


def copy_groups(columns: Sequence[Array]) -> tuple[Index, int]:
    """A number for each row that only its copies share; and how many rows recur by chance."""
    equal = _equal_groups(columns)
    count, sizes = len(equal), np.bincount(equal)
    if len(sizes) == count:
        return equal, 0
    rows = np.flatnonzero(sizes[equal] > 1)
    size = sizes[equal[rows]]
    # How many of the other rows would equal this one, if the columns were independent.
    expected = (count - size).astype(float)
    for values in columns:
        if expected.max() < _CHANCE:
            break
        codes = pd.factorize(values + 0.0, use_na_sentinel=False)[0]
        expected *= (np.bincount(codes)[codes[rows]] - size) / np.maximum(count - size, 1)
    by_chance = rows[(expected >= _CHANCE) | (size > max(_FEW, _COMMON * count))]
    equal[by_chance] = count + by_chance
    groups = pd.factorize(equal)[0]
    return groups, int(groups.max()) + 1 - len(sizes)


def _equal_groups(columns: Sequence[Array]) -> Index:
    """A number for each distinct row, in order of appearance, so that no value affects a split."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    # A few columns usually tell all rows apart, and sorting shows that at little cost.
    for part in columns[:_FIRST_COLUMNS], columns[_FIRST_COLUMNS:]:
        in_threads(partial(_mix_in, part, hashes), range(0, len(hashes), _STRIP), len(hashes))
        if np.diff(np.sort(hashes)).all():
            return np.arange(len(hashes))
    return pd.factorize(hashes)[0]


def _mix_in(columns: Sequence[Array], hashes: Any, start: int) -> None:
    """Add one strip of `columns` to the hash of each row."""
    rows = slice(start, start + _STRIP)
    for values in columns:  # the sum turns -0.0 into 0.0
        hashes[rows] = pd.util.hash_array(hashes[rows] ^ (values[rows] + 0.0).view("u8"))
