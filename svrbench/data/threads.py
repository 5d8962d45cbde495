"""Work on a table's columns side by side. Arrow, NumPy and hashlib all release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from loky import cpu_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_threads(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`work` on each item, in order."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(work, items))
