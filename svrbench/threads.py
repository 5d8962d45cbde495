"""Work on a table's parts side by side. Arrow, NumPy and xxhash all release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from typing import Any, TypeVar

from loky import cpu_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_FEWEST_CELLS = 20_000  # in smaller parts, threads only wait for each other


def cached_in_threads(method: Callable[[Any], _Result]) -> cached_property[_Result]:
    """`cached_property`, less the one lock for all instances that it has in Python 3.11."""
    cached = cached_property(method)
    vars(cached)["lock"] = nullcontext()
    return cached


def one_blas_thread() -> AbstractContextManager[Any]:
    """Within this block, linear algebra runs on one thread, and so rounds alike on any number."""
    limit: AbstractContextManager[Any] = _blas().limit(limits=1, user_api="blas")
    return limit


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def in_threads(
    work: Callable[[_Item], _Result], items: Iterable[_Item], cells: int
) -> list[_Result]:
    """`work` on each item, in order. Each has about this many `cells`."""
    items = list(items)
    if cells < _FEWEST_CELLS or len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(work, items))
