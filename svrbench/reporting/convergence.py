"""Follow backends from one tolerance to the next, and through the traces of their fits."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from statistics import geometric_mean

import numpy as np

from svrbench.evaluation.statistics import timing_factor
from svrbench.reporting import labels
from svrbench.reporting.solvers import Attempt, BackendComparison, Terms, rounds_of


@dataclass(frozen=True)
class MeanTime:
    """A geometric mean time at `tol`, and the `factor` either way of any interval."""

    tol: float
    seconds: float
    factor: float | None


@dataclass(frozen=True, eq=False)
class Study:
    """The comparisons that differ only in their tolerance, the tightest first."""

    terms: Terms
    comparisons: Sequence[BackendComparison]

    @cached_property
    def backends(self) -> list[str]:
        """All of them, with the fastest at the tightest tolerance first."""
        return list(
            dict.fromkeys(b for r in self.comparisons for b in [*r.mean_times, *r.attempts])
        )

    @cached_property
    def _attempts(self) -> dict[Hashable, dict[str, list[Attempt]]]:
        """For each problem, each backend's attempts, the tightest first."""
        found: dict[Hashable, dict[str, list[Attempt]]] = {}
        for comparison in self.comparisons:
            for problem in comparison.problems:
                for backend, attempt in problem.items():
                    found.setdefault(attempt.problem, {}).setdefault(backend, []).append(attempt)
        return found

    @cached_property
    def _by_data_set(self) -> dict[str, list[dict[str, list[Attempt]]]]:
        problems = list(self._attempts.values())
        found: dict[str, list[dict[str, list[Attempt]]]] = {}
        names = labels.data_labels([_first(problem).run for problem in problems])
        for name, problem in zip(names, problems, strict=True):
            found.setdefault(name, []).append(problem)
        return dict(sorted(found.items()))

    def times_by_tolerance(self) -> dict[str, dict[str, list[MeanTime]]]:
        """For each data set that has several tolerances, each backend's mean time at each.

        All of a data set's means are over the same problems: those with the most attempts. A
        backend has no mean at a tolerance where it left any of them uncertified.
        """
        found = {}
        for name, problems in self._by_data_set.items():
            tried = [{(b, a.run.tol): a for b, own in p.items() for a in own} for p in problems]
            widest = max(tried, key=lambda own: (len({tol for _, tol in own}), len(own)))
            whole = [own for own in tried if own.keys() >= widest.keys()]
            lines: dict[str, list[MeanTime]] = {}
            for backend, tol in widest:
                attempts = [own[backend, tol] for own in whole]
                if all(attempt.time < np.inf for attempt in attempts):
                    rounds = rounds_of(attempts)
                    factor = None if rounds is None else timing_factor(rounds)
                    seconds = geometric_mean(attempt.time for attempt in attempts)
                    lines.setdefault(backend, []).append(MeanTime(tol, seconds, factor))
            if lines and len({tol for _, tol in widest}) > 1:
                found[name] = lines
        return found

    def traced(self) -> dict[tuple[str, str], dict[str, list[Attempt]]]:
        """By data set and problem, each backend's traced attempts, the tightest first.

        A problem is given on its first split. The data sets take turns, so the first few vary.
        """
        each = []
        for data, problems in self._by_data_set.items():
            traces = (
                {b: kept for b, own in p.items() if (kept := [a for a in own if a.result.trace])}
                for p in problems
            )
            own = sorted(filter(None, traces), key=lambda problem: _first(problem).split)
            firsts: dict[tuple[str, str], dict[str, list[Attempt]]] = {}
            names = labels.entry_labels([_first(problem).run for problem in own])
            for name, problem in zip(names, own, strict=True):
                firsts.setdefault((data, name), problem)
            each.append(sorted(firsts.items()))
        return dict(filter(None, chain.from_iterable(zip_longest(*each))))


def studies(comparisons: Sequence[BackendComparison]) -> list[Study]:
    """The comparisons, gathered by their terms."""
    groups: dict[Terms, list[BackendComparison]] = {}
    for comparison in comparisons:
        groups.setdefault(comparison.terms, []).append(comparison)
    return [
        Study(terms, sorted(own, key=lambda comparison: comparison.tol))
        for terms, own in groups.items()
    ]


def _first(problem: dict[str, list[Attempt]]) -> Attempt:
    return next(iter(problem.values()))[0]
