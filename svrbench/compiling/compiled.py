"""How hot loops are compiled, and how they are spread over the cores.

Numba's own thread pools are not all safe under fork or under a caller's threads, and joblib uses
both. So compiled code releases the GIL, and plain threads run it.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.compiling.code_cache import CodeCache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item")


def compiled(*, inline: bool = False, reorder: bool = False) -> Callable[[_Function], _Function]:
    """Compile a function with Numba: cached on disk, without the GIL, with NaN and inf intact.

    Parameters
    ----------
    inline
        It is a step inside another function's loop, and is never called from Python.
    reorder
        Sums may be taken in any order, which lets them vectorise.
    """
    fastmath = ("contract", "nsz", "reassoc") if reorder else ("contract", "nsz")
    options = {
        "nogil": True,
        "error_model": "numpy",
        "forceinline": inline,
        "no_cpython_wrapper": inline,
        "no_cfunc_wrapper": True,
    }

    def compile_lazily(function: Any) -> Any:
        dispatcher = numba.njit(function, fastmath=set(fastmath), **options)
        if not inline:  # this is where `cache=True` would put Numba's own cache
            dispatcher._cache = CodeCache(function, (fastmath, *options.items()))
        return dispatcher

    return compile_lazily


def plain(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A read-only view in C order, so that one compiled version serves every caller's arrays."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def thread_count() -> int:
    """The threads to use: all cores, unless `NUMBA_NUM_THREADS` (which joblib sets) says fewer."""
    return int(numba.config.NUMBA_NUM_THREADS)


def in_parallel(work: Callable[[_Item], object], items: Sequence[_Item]) -> None:
    """Call `work` on each item, on all threads. Keep items short: Ctrl-C acts between them."""
    # Only this list refers to `work`. A cancelled helper stays in a busy pool's queue, and would
    # otherwise keep the caller's arrays alive.
    waiting = [partial(work, item) for item in reversed(items)]

    def drain() -> None:
        try:
            while True:
                try:
                    call = waiting.pop()
                except IndexError:
                    return
                call()
        finally:
            waiting.clear()  # an error in one thread stops the others

    helpers = [_pool().submit(drain) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        if started:
            wait(started)
    for helper in started:
        helper.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count() - 1, thread_name_prefix="svrbench")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
