"""The latest answers on one split, from which later fits start warm."""

from collections import deque
from dataclasses import replace
from numbers import Real

from svrbench.api.backend import Backend
from svrbench.api.kernel import Kernel
from svrbench.api.model import Model
from svrbench.dual.penalty import Penalty
from svrbench.dual.warm_start import WarmStart, log_distance

_KEPT = 64
_FARTHEST = 2.0  # an answer for another kernel starts a fit only from within this distance
_KERNEL_WEIGHT = 2.0


class WarmStartCache:
    """Gives a fit only answers of its own backend and `series`.

    Otherwise it would be timed on another's work. Each tolerance is a series of its own, and so is
    each round of timings.
    """

    def __init__(self) -> None:
        self._answers: deque[tuple[str, Kernel, WarmStart]] = deque(maxlen=_KEPT)

    def add(
        self, model: Model, kernel: Kernel, backend: Backend, series: object, answer: WarmStart
    ) -> None:
        """Keep a certified answer."""
        self._answers.append((_family(model, kernel, backend, series), kernel, answer))

    def nearest(
        self, model: Model, kernel: Kernel, backend: Backend, series: object, *, penalty: Penalty
    ) -> WarmStart | None:
        """The answer to start from for the model's first `penalty`, if any is near enough."""
        family, candidates = _family(model, kernel, backend, series), []
        for own_family, own_kernel, answer in self._answers:
            if own_family == family and (distance := answer.distance(penalty)) < float("inf"):
                if own_kernel == kernel:
                    candidates.append((distance, answer))
                elif (distance := distance + _distance(own_kernel, kernel)) <= _FARTHEST:
                    candidates.append((distance, replace(answer, product=None)))
        return min(candidates, key=lambda pair: pair[0])[1] if candidates else None


def _family(model: Model, kernel: Kernel, backend: Backend, series: object) -> str:
    return f"{model.name} {kernel.name} {backend!r} {series}"


def _distance(one: Kernel, other: Kernel) -> float:
    return _KERNEL_WEIGHT * sum(
        log_distance(float(a), float(b))
        if isinstance(a, Real) and isinstance(b, Real)
        else 10 * (a != b)
        for a, b in zip(one.values().values(), other.values().values(), strict=True)
    )
