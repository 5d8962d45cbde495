"""Compare backends on the problems that they share, on like hardware."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svrbench.arrays import Array
from svrbench.evaluation.results import Result, Status
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import timing_factor
from svrbench.evaluation.timing import SHORTEST
from svrbench.reporting import labels

_R2_APART = 1e-3


@dataclass(frozen=True, eq=False)
class Attempt:
    """One backend on one split of one problem."""

    run: Run
    split: int

    @property
    def result(self) -> Result:
        """How it ended."""
        return self.run.results[self.split]

    @property
    def time(self) -> float:
        """The seconds to a certified answer, and so infinite without one."""
        if self.result.status is not Status.OPTIMAL:
            return np.inf
        return max(self.result.metrics[self.run.timed_by], SHORTEST)

    @property
    def problem(self) -> Hashable:
        """The same for attempts on one problem, whatever their backends and tolerances."""
        return self.run.splits_key, self.run.entry_key, self.split


def rounds_of(attempts: Sequence[Attempt]) -> Array | None:
    """The mean log time in each round of timings that all have, if all are certified twice over."""
    count = min(len(a.result.timings) * (a.time < np.inf) for a in attempts)
    if count < 2:
        return None
    timings = np.array([attempt.result.timings[:count] for attempt in attempts])
    return np.asarray(np.log(np.maximum(timings, SHORTEST)).mean(axis=0))


@dataclass(frozen=True)
class Terms:
    """What fits must share, besides a tolerance, for their times to be compared."""

    hardware: str
    warm_start: bool
    timed_by: str

    def text(self, tol: float | None = None) -> str:
        """As in "x86_64 znver3, threads=1, tol=1e-06, cold starts"."""
        parts = [self.hardware, *([f"tol={tol:g}"] if tol else [])]
        parts.append(f"{'warm' if self.warm_start else 'cold'} starts")
        return ", ".join(parts + [f"by {self.timed_by}"] * (self.timed_by != "solve_time"))


@dataclass(frozen=True, eq=False)
class BackendComparison:
    """Attempts whose times can be compared: for each problem, one for each backend that tried."""

    terms: Terms
    tol: float
    problems: Sequence[Mapping[str, Attempt]]

    @property
    def conditions(self) -> str:
        """Its terms and tolerance, in words."""
        return self.terms.text(self.tol)

    @cached_property
    def attempts(self) -> dict[str, list[Attempt]]:
        """Those of each backend, the one with the most first."""
        found: dict[str, list[Attempt]] = {}
        for problem in self.problems:
            for backend, attempt in problem.items():
                found.setdefault(backend, []).append(attempt)
        return dict(sorted(found.items(), key=lambda pair: (-len(pair[1]), pair[0])))

    @cached_property
    def shared(self) -> dict[str, list[Attempt]]:
        """The attempts on problems that all tried. Those that leave under half are left out."""
        backends: list[str] = []
        problems = list(self.problems)
        for backend in self.attempts:
            tried = [problem for problem in problems if backend in problem]
            if not backends or 2 * len(tried) >= len(self.attempts[backends[0]]):
                backends, problems = [*backends, backend], tried
        return {backend: [problem[backend] for problem in problems] for backend in backends}

    @cached_property
    def times(self) -> Array:
        """Of shape (backends, problems), for `shared`."""
        return np.array([[attempt.time for attempt in own] for own in self.shared.values()])

    @cached_property
    def mean_times(self) -> dict[str, float]:
        """Geometric means, the fastest first. A failure counts as the longest time limit."""
        limit = max(a.run.timeout for own in self.shared.values() for a in own)
        means = np.exp(np.log(np.where(np.isfinite(self.times), self.times, limit)).mean(axis=1))
        return dict(sorted(zip(self.shared, means.tolist(), strict=True), key=lambda pair: pair[1]))

    def ratio(self, backend: str) -> float:
        """Its mean time over that of the fastest."""
        return self.mean_times[backend] / min(self.mean_times.values())

    def interval(self, backend: str) -> tuple[float, float] | None:
        """The 95% interval of its `ratio`, if it and the fastest have repeated timings of all."""
        fastest = next(iter(self.mean_times))
        own, other = (rounds_of(self.shared[name]) for name in (backend, fastest))
        if backend == fastest or own is None or other is None:
            return None
        factor = timing_factor(own, other)
        return self.ratio(backend) / factor, self.ratio(backend) * factor

    def certified(self, backend: str) -> int:
        """How many of the shared problems it certified."""
        return sum(attempt.time < np.inf for attempt in self.shared[backend])

    @cached_property
    def answers(self) -> list[dict[str, Attempt]]:
        """The attempts that gave an answer, for each problem that has two or more."""
        found = (
            {name: a for name, a in problem.items() if a.result.status.has_answer}
            for problem in self.problems
        )
        return [answers for answers in found if len(answers) > 1]

    def disagreements(self) -> Iterator[tuple[Mapping[str, Attempt], str]]:
        """The problems whose answers differ by more than the tolerance explains, and in what."""
        for answers in self.answers:
            for metric in "objective", "r2", "n_support":
                values = [a.result.metrics.get(metric, 0.0) for a in answers.values()]
                allowed = {"objective": 2 * self.tol * max(map(abs, values)), "r2": _R2_APART}
                if max(values) - min(values) > allowed.get(metric, 0):
                    yield answers, metric
                    break


def backend_comparisons(runs: Sequence[Run]) -> list[BackendComparison]:
    """One for each tolerance under each `Terms`: the largest first, and of those the tightest.

    Baselines and searches take no part. Nor do models whose answers have no certificate, or
    problems whose answer needs no backend.
    """
    uncertified = {r.model.name for r in runs for f in r.results if f.status is Status.UNCERTIFIED}
    solved = [r for r in runs if r.backend.name != "builtin" and not r.search]
    solved = [run for run in solved if run.model.name not in uncertified]
    groups: dict[tuple[Terms, float], dict[Hashable, dict[str, Attempt]]] = {}
    for run, backend in zip(solved, labels.backend_labels(solved), strict=True):
        for split, result in enumerate(run.results):
            # At a loose tolerance, an answer with no support vectors may be a backend's own.
            is_trivial = result.status is Status.OPTIMAL and not (
                result.metrics["n_support"] or result.metrics["gap"]
            )
            if result.status is not Status.SKIPPED and not is_trivial:
                terms = Terms(result.hardware, run.warm_start, run.timed_by)
                attempt = Attempt(run, split)
                problem = groups.setdefault((terms, run.tol), {}).setdefault(attempt.problem, {})
                problem.setdefault(backend, attempt)  # the newest run comes first
    found = [BackendComparison(*key, [*each.values()]) for key, each in groups.items()]
    return sorted(
        found,
        key=lambda comparison: (-len(comparison.shared), -len(comparison.problems), comparison.tol),
    )
