"""Follow the duality gap of a long fit from another thread, without changing the fit."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from time import thread_time

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.certificate import certify
from svrbench.dual.problem import Problem, gap_listener
from svrbench.errors import FitError
from svrbench.gram.matrix import Gram

_INTERVAL_SECONDS = 1.0
_REST = 100  # times as long as the last look took, so that looking costs under 1% of a core
_FEASIBLE = 1e-9  # of max|β|


class GapWatch:
    """Keeps the lowest gap so far of the problem that is being solved.

    It hears of each certificate that the backend asks for. On a large table those can be minutes
    apart, so it also judges the backend's latest product Kβ, which needs no value of the kernel.
    """

    def __init__(self) -> None:
        self._problem: Problem | None = None
        self._gap = math.inf

    def begin(self, problem: Problem) -> None:
        """Turn to a new problem."""
        self._problem, self._gap = problem, math.inf

    def certified(self, gap: float) -> None:
        """Take note of a certificate."""
        self._gap = min(self._gap, gap)

    def look(self) -> float | None:
        """Return the lowest gap so far, or None if none is known yet."""
        if problem := self._problem:
            gap = _gap_of_last_product(problem)
            if problem is self._problem:
                self.certified(gap)
        return gap if math.isfinite(gap := self._gap) else None


@contextmanager
def watching_gap(report: Callable[[float], None]) -> Iterator[GapWatch]:
    """Report, about once a second, the gap of any problem that this thread solves in the block.

    `report` is called from another thread, and never after the block has ended.
    """
    watch, ended = GapWatch(), Event()

    def keep_looking() -> None:
        took = 0.0
        while not ended.wait(max(_INTERVAL_SECONDS, _REST * took)):
            began = thread_time()
            if (gap := watch.look()) is not None:
                report(gap)
            took = thread_time() - began

    thread = Thread(target=keep_looking, daemon=True)
    token = gap_listener.set(watch)
    thread.start()
    try:
        yield watch
    finally:
        gap_listener.reset(token)
        ended.set()
        thread.join()


class _LastProduct(Gram):
    """Stands for a Gram matrix of which only the latest pair (`vector`, K `vector`) is known."""

    def __init__(self, gram: Gram) -> None:
        vars(self).update(vars(gram))
        self.vector = self._last

    def dot(self, v: Array) -> Array:
        return self._last_product.copy()

    def diagonal(self) -> Array:
        return np.zeros(len(self))


def _gap_of_last_product(problem: Problem) -> float:
    """The gap of the last vector that was multiplied by K, or infinity if that is no answer."""
    last = _LastProduct(problem.gram)
    if last.vector.any():
        with suppress(FitError), np.errstate(all="ignore"):
            found = certify(replace(problem, gram=last), last.vector)
            if found.infeasibility <= _FEASIBLE:
                return found.gap
    return math.inf
