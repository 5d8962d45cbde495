"""The conclusions, in plain words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from svrbench.evaluation.results import Result, Status
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import LEVEL, critical_difference
from svrbench.keywords import protected
from svrbench.reporting import verdict_findings
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.document import interval_text, number, p_text
from svrbench.reporting.ranking import Ranking
from svrbench.reporting.solvers import BackendComparison
from svrbench.wording import counted

_MOST_NAMED = 5
_MOST_IN_FULL, _MOST_IN_BRIEF = 2, 12


def opening(
    runs: Sequence[Run],
    found: Sequence[Comparison],
    ranking: Ranking | None,
    backend_comparisons: Sequence[BackendComparison],
) -> Iterator[str]:
    """What a reader should know before anything else: accuracy first, and then the solvers."""
    if not found:
        yield "No combination has a score on all its splits, so there is nothing to rank."
    if ranking:
        yield from across(ranking)
    for comparison in found[:_MOST_IN_BRIEF]:
        if len(found) <= _MOST_IN_FULL:
            yield from verdict_findings.findings(comparison)
        else:
            yield verdict_findings.in_brief(comparison)
    if len(found) > _MOST_IN_BRIEF:
        yield f"{counted(len(found) - _MOST_IN_BRIEF, 'more comparison')} can be found below."
    picked = [one.runs[0] for one in found if verdict_findings.is_optimistic(one)]
    if picked and len(found) > _MOST_IN_FULL:
        yield (
            f"On {_data_sets(picked)}, the most accurate entry was picked on the test rows, so its "
            "score is optimistic. The command svrbench tune gives the fair figure."
        )
    if unscored := [run for run in runs if run.status.has_answer and not run.is_scored]:
        yield (
            f"On {_data_sets(unscored)}, {counted(len(unscored), 'run')} could not be ranked: the "
            "score is undefined, as R² is on one test row or a constant target and MAPE is on a "
            "target of 0, or the run holds no predictions to compute it from."
        )
    if backend_comparisons:
        alike = [
            comparison
            for comparison in backend_comparisons
            if comparison.terms == backend_comparisons[0].terms
        ]
        yield from map(speed, sorted(alike[:_MOST_NAMED], key=lambda comparison: comparison.tol))
    yield failures(runs)


def _data_sets(runs: Iterable[Run]) -> str:
    """The names of their data sets, as in "a, b and 3 more"."""
    names = sorted({run.dataset.name for run in runs})
    rest = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(map(protected, names[:_MOST_NAMED])) + rest


def across(ranking: Ranking) -> Iterator[str]:
    """The best mean rank, whether ranks differ at all, and which are told from the best."""
    leaders, sets = np.count_nonzero(ranking.ranks == ranking.ranks[0]), len(ranking.comparisons)
    lead = (
        f"Over {sets} data sets, {ranking.labels[0]} has the best mean rank, "
        f"{ranking.ranks[0]:.2f} among {len(ranking.labels):,}"
        + (f", tied with {leaders - 1:,} more." if leaders > 1 else ".")
    )
    if ranking.p_value is not None:
        differ = "differ" if ranking.p_value <= LEVEL else "may differ by chance"
        lead += f" By Friedman's test, the ranks {differ} (p {p_text(ranking.p_value, '= ')})."
    yield lead
    count, level = len(ranking.ranks), ranking.groups[0][1] + 1
    if level < count:
        others, worse = map(
            verdict_findings.named, (ranking.labels[1:level], ranking.labels[level:])
        )
        yield (
            f"Nemenyi's test shows {count - level:,} of the others to rank worse over those data "
            f"sets: {worse}." + f" It shows no difference for {others}." * (level > 1)
        )
    elif spread := ranking.ranks[-1] - ranking.ranks[0]:
        needed = max(math.ceil((critical_difference(count, 1) / spread) ** 2), sets + 1)
        yield (
            f"{sets} data sets are too few for Nemenyi's test to tell any entry from it. With "
            f"these mean ranks, telling the last from the first would take about {needed:,}."
        )
    omitted = []
    if unshared := ranking.n_unshared:
        entries = "1 entry" if unshared == 1 else f"{unshared:,} entries"
        omitted.append(f"{entries} that not all those data sets have")
    if ranking.left_out:
        names = _data_sets(one.runs[0] for one in ranking.left_out)
        omitted.append(f"{names}, where other entries were fitted")
    if omitted:
        yield f"The mean ranks leave out {', and '.join(omitted)}."


def speed(comparison: BackendComparison) -> str:
    """The fastest backend at the comparison's tolerance, counting only certified answers."""
    (fastest, time), *slower = comparison.mean_times.items()
    own = comparison.shared[fastest]
    certified, tol = (
        comparison.certified(fastest),
        f"tol={comparison.tol:g} on {_data_sets(a.run for a in own)}",
    )
    if not np.isfinite(comparison.times).any():
        return f"No backend certified any answer at {tol}, of the problems that they share."
    record = f"it certified {certified:,} of {counted(len(own), 'problem')} at {tol}"
    record += f", in a geometric mean of {number(time, 3)} s" * (certified == len(own))
    if not slower:
        return f"No other backend shares enough problems with {fastest} to be ranked: {record}."
    runner_up, next_time = slower[0]
    # A time limit that stands in for a failure makes no ratio.
    behind = (
        f"takes {number(next_time / time, 3)} times as long"
        if certified == comparison.certified(runner_up) == len(own)
        else f"certified {comparison.certified(runner_up):,}"
    )
    if interval := comparison.interval(runner_up):
        behind += f" ({1 - LEVEL:.0%} interval: {interval_text(*interval)})"
        behind += ", so the timings cannot tell the two apart" * (interval[0] <= 1)
    return f"The fastest backend is {fastest}: {record}. {runner_up} is next, and {behind}."


def _is_bad(result: Result) -> bool:
    return not result.status.is_sound and result.status is not Status.SKIPPED


def failures(runs: Sequence[Run]) -> str:
    """How many fits gave no sound answer, and the commonest reason."""
    planned = [result for run in runs for result in run.results]
    results = [result for result in planned if result.status is not Status.SKIPPED]
    skipped = f" Skipped: {len(planned) - len(results):,} more." * (len(results) < len(planned))
    bad = list(filter(_is_bad, results))
    if not bad:
        return f"Nothing failed in {counted(len(results), 'fit')}.{skipped}"
    counts = Counter(result.status for result in bad)
    tally = ", ".join(f"{status}: {counts[status]:,}" for status in Status if counts[status])
    ((reason, _),) = Counter(result.message for result in bad).most_common(1)
    return (
        f"{len(bad):,} of {counted(len(results), 'fit')} gave no certified answer ({tally}), on "
        f"{_data_sets(run for run in runs if any(map(_is_bad, run.results)))}."
        f"{skipped} The commonest reason: {reason}"
    )
