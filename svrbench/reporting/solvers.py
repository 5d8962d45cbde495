"""Compare backends on the problems that they share, on like hardware."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svrbench.arrays import Array
from svrbench.evaluation.results import Result, Status
from svrbench.evaluation.run import Run
from svrbench.reporting import labels

_SHORTEST = 1e-6  # seconds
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
        return max(self.result.metrics["solve_time"], _SHORTEST)


@dataclass(frozen=True, eq=False)
class BackendComparison:
    """Attempts whose times can be compared: for each problem, one for each backend that tried."""

    conditions: str
    tol: float
    problems: Sequence[Mapping[str, Attempt]]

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
            for figure in "objective", "r2", "n_support":
                values = [a.result.metrics.get(figure, 0.0) for a in answers.values()]
                allowed = {"objective": 2 * self.tol * max(map(abs, values)), "r2": _R2_APART}
                if max(values) - min(values) > allowed.get(figure, 0):
                    yield answers, figure
                    break


def backend_comparisons(runs: Sequence[Run]) -> list[BackendComparison]:
    """One for each hardware, tolerance and kind of start, the largest first.

    Baselines and searches take no part, and nor do problems whose answer needs no backend.
    """
    solved = [r for r in runs if r.backend.name != "builtin" and not r.search]
    groups: dict[tuple[str, float, bool], dict[Hashable, dict[str, Attempt]]] = {}
    for run, backend in zip(solved, labels.backend_labels(solved), strict=True):
        key = run.splits_key, run.problem_key
        for split, result in enumerate(run.results):
            is_trivial = result.status is Status.OPTIMAL and not result.metrics["n_support"]
            if result.status is not Status.SKIPPED and not is_trivial:
                conditions = result.hardware, run.tol, run.warm_start
                problem = groups.setdefault(conditions, {}).setdefault((key, split), {})
                problem.setdefault(backend, Attempt(run, split))  # the newest run comes first
    found = [
        BackendComparison(
            f"{hardware}, tol={tol:g}, {'warm' if warm else 'cold'} starts", tol, [*each.values()]
        )
        for (hardware, tol, warm), each in groups.items()
    ]
    return sorted(found, key=lambda race: (-len(race.shared), -len(race.problems)))
