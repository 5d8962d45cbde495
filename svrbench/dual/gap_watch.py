"""Time a backend and follow its duality gap, for the progress line and for `--trace`.

Neither changes the fit: all that is known comes from work that the backend asks for in any case.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from time import perf_counter, thread_time

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.certificate import Certificate, certify
from svrbench.dual.problem import Problem, gap_listener
from svrbench.errors import FitError
from svrbench.gram.matrix import Gram

_INTERVAL_SECONDS = 1.0
_REST = 100  # times as long as the last look took, so that looking costs under 1% of a core
_FEASIBLE = 1e-9  # of max|β|
_POINTS_IN_FULL = 100
_THINNED_STEP = 1.1  # after those, a point is kept once the time has grown by this factor


class SolveClock:
    """The time that a backend takes over one fit, which may be several solves on one matrix.

    Each shared part of K that the fit uses counts once, at the time that it took to build,
    whichever fit built it. So a backend that asks for the dense matrix pays for its entries, as one
    that computes them as it goes does.

    Attributes
    ----------
    seconds
        The time of the solves that have ended.
    """

    def __init__(self, gram: Gram) -> None:
        self._gram = gram
        self.seconds = 0.0
        self._own = 0.0  # of the solves that have ended, without the shared parts
        self._began = 0.0

    @contextmanager
    def solving(self, problem: Problem) -> Iterator[None]:
        """Run while the backend solves `problem` in the block, and turn any `GapWatch` to it."""
        if watch := gap_listener.get():
            watch.begin(problem, self)
        self._began = perf_counter() - self._gram.building_time
        yield
        self.seconds = self.now()
        self._own = self.seconds - self._gram.charged_time

    def now(self) -> float:
        """The time so far, during a solve."""
        running = perf_counter() - self._gram.building_time - self._began
        return self._own + running + self._gram.charged_time


class GapWatch:
    """Hears of each certificate that a backend asks for, on the problem that it is solving.

    On a large table those can be minutes apart, so `look` also judges the backend's latest product
    Kβ, which needs no value of the kernel.

    Attributes
    ----------
    trace
        (seconds, gap) for each certificate, on a clock that stands still while one is computed.
        It covers the latest fit, through all its solves.
    """

    def __init__(self) -> None:
        self.trace: list[tuple[float, float]] = []
        self._problem: Problem | None = None
        self._clock: SolveClock | None = None
        self._gap = math.inf
        self._measuring = 0.0  # the seconds that the fit's certificates have taken

    def begin(self, problem: Problem, clock: SolveClock) -> None:
        """Turn to a new solve."""
        if clock is not self._clock:
            self.trace, self._measuring = [], 0.0
        self._problem, self._clock, self._gap = problem, clock, math.inf

    def certify(self, problem: Problem, beta: Array) -> Certificate:
        """Certify for a backend. The gap of a subproblem of its own making is not recorded."""
        if problem is not self._problem or self._clock is None:
            return certify(problem, beta)
        asked = self._clock.now()
        found = certify(problem, beta)
        self._record(asked - self._measuring, found.gap)
        self._measuring += self._clock.now() - asked
        return found

    def ended_trace(self, gap: float) -> tuple[tuple[float, float], ...]:
        """The trace, with a last point for the answer that was returned, whose gap is `gap`."""
        if self._clock is None:
            return ()
        return (*self.trace, (self._clock.seconds - self._measuring, gap))

    def look(self) -> float | None:
        """Return the lowest gap so far, or None if none is known yet."""
        if problem := self._problem:
            gap = _gap_of_last_product(problem)
            if problem is self._problem:
                self._gap = min(self._gap, gap)
        return gap if math.isfinite(gap := self._gap) else None

    def _record(self, seconds: float, gap: float) -> None:
        self._gap = min(self._gap, gap)
        if len(self.trace) < _POINTS_IN_FULL or seconds >= _THINNED_STEP * self.trace[-1][0]:
            self.trace.append((seconds, gap))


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


class _KnownProduct(Gram):
    """Answers a certificate from a `product` that is already known, with no value of the kernel."""

    def __init__(self, gram: Gram, product: Array) -> None:
        super().__init__(gram.kernel, gram.x)
        self._product = product

    def dot(self, v: Array) -> Array:
        return self._product.copy()

    def diagonal(self) -> Array:
        return np.zeros(len(self))


def _gap_of_last_product(problem: Problem) -> float:
    """The gap of the last vector that was multiplied by K, or infinity if that is no answer."""
    vector, product = problem.gram.last_product
    if vector.any():
        with suppress(FitError), np.errstate(all="ignore"):
            found = certify(replace(problem, gram=_KnownProduct(problem.gram, product)), vector)
            if found.infeasibility <= _FEASIBLE:
                return found.gap
    return math.inf
