"""The most memory that a fit takes, as the rise of its worker's resident memory.

Resident memory counts what solvers in C and Rust allocate, and leaves out pages that are reserved
but never used. A worker runs one fit at a time, so all of the rise is that fit's.
"""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event, Thread

import psutil

_SAMPLING_SECONDS = 0.005


@dataclass
class Peak:
    """The highest rise in `bytes`, which is known once the measured block has ended."""

    bytes: int = 0


@contextmanager
def peak_memory() -> Iterator[Peak]:
    """Measure how far this process's resident memory rises during the block.

    The system's high-water mark is exact whenever the block raises it. Linux lets us reset the
    mark, so there it always does. Elsewhere, a lower peak than an earlier one is found by sampling.
    """
    _release_unused()
    process, peak, ended = psutil.Process(), Peak(), Event()
    is_reset = _reset_high_water_mark()
    start, mark = process.memory_info().rss, _high_water_mark()
    highest = start

    def sample() -> None:
        nonlocal highest
        while not ended.wait(_SAMPLING_SECONDS):
            highest = max(highest, process.memory_info().rss)

    sampler = Thread(target=sample, daemon=True)
    if not is_reset:
        sampler.start()
    try:
        yield peak
    finally:
        ended.set()
    if not is_reset:
        sampler.join()
    new_mark = _high_water_mark()
    peak.bytes = max(highest, process.memory_info().rss, new_mark * (new_mark > mark)) - start


def _release_unused() -> None:
    """Give back what earlier fits left, which the next one would reuse with no rise to show."""
    gc.collect()
    if sys.platform == "linux" and hasattr(_c_library(), "malloc_trim"):  # only glibc has it
        _c_library().malloc_trim(0)
    elif sys.platform == "darwin":
        _c_library().malloc_zone_pressure_relief(None, ctypes.c_size_t(0))


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _reset_high_water_mark() -> bool:
    """Lower the mark to the present resident memory, and say whether the system allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_bytes(b"5")
            return True
    return False


def _high_water_mark() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    if sys.platform == "linux":  # its `getrusage` also counts the parent's, from before `exec`
        _, _, rest = Path("/proc/self/status").read_bytes().partition(b"VmHWM:")
        return 1024 * int(rest.split()[0]) if rest else 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
