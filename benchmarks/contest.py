"""Time contenders side by side, and judge their answers by one rule."""

import time
from collections.abc import Callable
from statistics import median
from timeit import timeit
from typing import Any

import numpy as np

from svrbench import Penalty
from svrbench.dual.posing import Posing
from svrbench.registry import installed
from svrbench.training.dual_fit import training_gram

CACHE_MB = 2000


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The median time of up to seven calls (one, if it takes over 2 s), and the last result."""
    time.sleep(0.1)  # lets the last contender's threads stop spinning
    times: list[float] = []
    while len(times) < 7 and (sum(times) < 2 or len(times) == 2):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return median(times), result


def in_turns(*contenders: Callable[[], Any], rounds: int = 9) -> list[float]:
    """Each one's median time. They take turns, so that a noisy spell falls on all."""
    times = [[timeit(work, number=1) for work in contenders] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


def gap(
    fitted: Any, x: np.ndarray, y: np.ndarray, penalty: Penalty, kernel: str, **params: float
) -> float:
    """The relative duality gap of any fitted SVR, from a fresh float64 product."""
    plugin = installed().find("kernel", kernel)
    instance = plugin(**{name: params[name] for name in params.keys() & plugin.parameters().keys()})
    beta = np.bincount(fitted.support_, fitted.dual_coef_[0], len(y))
    return Posing(training_gram(instance, x), y).problem(penalty).certify(beta).gap
