"""The charts of one comparison between backends."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svrbench.evaluation.statistics import performance_ratios
from svrbench.reporting.charts.style import (
    GREY,
    MANY_POINTS,
    MOST_SERIES,
    legend,
    logarithmic,
    series,
    shortened,
)
from svrbench.reporting.document import Chart
from svrbench.reporting.solvers import BackendComparison

_SMALLEST_GAP = 1e-16

_Looks = dict[str, dict[str, Any]]


def of(comparison: BackendComparison, order: Sequence[str]) -> Iterator[Chart]:
    """Those that it has enough attempts for. A backend's place in `order` gives its look."""
    fastest = list(dict.fromkeys([*comparison.mean_times, *comparison.attempts]))[:MOST_SERIES]
    backends = {backend: series(order.index(backend)) for backend in fastest}
    cut = f" The fastest {MOST_SERIES} are shown." * (len(comparison.attempts) > MOST_SERIES)
    if len(comparison.shared) > 1 and np.isfinite(comparison.times).any():
        caption = (
            f"Performance profile at tol={comparison.tol:g}: the share of problems that each "
            f"backend certifies within a factor of the fastest. Higher is better.{cut}"
        )
        yield Chart("profile", caption, partial(_profile, comparison, backends))
    times = _times_by_size(comparison, backends)
    if len(times) > 1:
        caption = (
            f"The median time to a certified answer, on the problems shared at each size.{cut}"
        )
        yield Chart("scaling", caption, partial(_scaling, times, backends))
    if any("gap" in a.result.metrics for backend in backends for a in comparison.attempts[backend]):
        caption = (
            f"The duality gap of each answer, which bounds its distance from the optimum. Those "
            f"left of the line are certified.{cut}"
        )
        yield Chart(
            "gaps", caption, partial(_gaps, comparison, backends), 1.0 + 0.35 * len(backends)
        )


def _profile(comparison: BackendComparison, backends: _Looks, axes: Any) -> None:
    ratios = dict(zip(comparison.shared, performance_ratios(comparison.times), strict=True))
    end = 2 * max(own[np.isfinite(own)].max(initial=1) for own in ratios.values())
    for backend in backends:
        if backend in ratios:
            solved = np.sort(ratios[backend][np.isfinite(ratios[backend])])
            shares = np.array([*range(len(solved) + 1), len(solved)]) / len(ratios[backend])
            look = backends[backend] | {"markevery": [-1]}
            axes.step([1, *solved, end], shares, where="post", label=backend, **look)
    logarithmic(axes, "x")
    axes.set(xlabel="time over the fastest backend's", ylabel="share of problems")
    legend(axes)


def _times_by_size(comparison: BackendComparison, backends: _Looks) -> pd.DataFrame:
    """At each size, over the problems that all its backends tried. Folds count as one size."""
    times: dict[int, list[dict[str, float]]] = {}
    for problem in comparison.problems:
        if rows := max(attempt.result.metrics.get("n_train", 0) for attempt in problem.values()):
            size = next((known for known in times if abs(rows / known - 1) < 0.1), int(rows))
            times.setdefault(size, []).append(
                {b: problem[b].time for b in backends if b in problem}
            )
    medians = {size: pd.DataFrame(own).dropna().median() for size, own in sorted(times.items())}
    return pd.DataFrame(medians).T.replace(np.inf, np.nan).dropna(how="all")


def _scaling(times: pd.DataFrame, backends: _Looks, axes: Any) -> None:
    for backend in backends:
        if backend in times:
            line = times[backend].dropna()
            axes.plot(line.index, line.to_numpy(), label=backend, **backends[backend])
    logarithmic(axes, "x")
    logarithmic(axes, "y")
    axes.set(xlabel="training rows", ylabel="solve time, s")
    legend(axes)


def _gaps(comparison: BackendComparison, backends: _Looks, axes: Any) -> None:
    rng = np.random.default_rng(0)
    for index, backend in enumerate(backends):
        metrics = (attempt.result.metrics for attempt in comparison.attempts[backend])
        gaps = np.clip([own["gap"] for own in metrics if "gap" in own], _SMALLEST_GAP, 1e3)
        look = backends[backend] | {"linestyle": "", "alpha": 0.5, "markersize": 3.5}
        heights = index + rng.uniform(-0.25, 0.25, len(gaps))
        axes.plot(gaps, heights, rasterized=len(gaps) > MANY_POINTS, **look)
    axes.axvline(comparison.tol, color=GREY, linestyle="--")
    logarithmic(axes, "x")
    axes.set_yticks(range(len(backends)), shortened(list(backends)))
    axes.set(xlabel="relative duality gap", ylim=(len(backends) - 0.5, -0.5))
