"""The conclusions, in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from svrbench.evaluation.ranking import is_ranked_by_inner_score, rank
from svrbench.evaluation.results import Status
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import LEVEL
from svrbench.reporting.accuracy import Comparison, Ranking
from svrbench.reporting.document import interval_text, number, p_text
from svrbench.reporting.solvers import BackendComparison
from svrbench.wording import counted, more_splits

_MOST_NAMED = 5
_MOST_IN_FULL, _MOST_IN_BRIEF = 2, 12


def opening(
    runs: Sequence[Run],
    found: Sequence[Comparison],
    ranking: Ranking | None,
    backend_comparisons: Sequence[BackendComparison],
) -> Iterator[str]:
    """What a reader should know before anything else."""
    if not found:
        yield "No combination has a score on all its splits, so there is nothing to rank."
    if ranking:
        yield across(ranking)
    for comparison in found[:_MOST_IN_BRIEF]:
        sentences = list(accuracy(comparison))
        yield from sentences if len(found) <= _MOST_IN_FULL else [" ".join(sentences[:2])]
        yield from inner_choice(comparison)
    if len(found) > _MOST_IN_BRIEF:
        yield f"{counted(len(found) - _MOST_IN_BRIEF, 'more comparison')} can be found below."
    if any(sum(not run.search for run in one.runs) > 1 for one in found):
        yield (
            "The best of many swept settings was picked on the test rows, so its score is "
            "optimistic. The command svrbench tune gives the fair figure."
        )
    elif any(sum("inner_score" not in run.metrics for run in one.runs) > 1 for one in found):
        yield (
            "Searches that followed another score are ranked on their test rows, so the best one's "
            "figure is optimistic. Tuning with this score gives the fair one."
        )
    if unscored := sum(r.status.has_answer and not r.is_scored for r in runs):
        yield (
            f"{counted(unscored, 'run')} could not be ranked: the score is undefined, as R² is on "
            "one test row or a constant target and MAPE is on a target of 0, or the run holds no "
            "predictions to compute it from."
        )
    if backend_comparisons:
        alike = [race for race in backend_comparisons if race.terms == backend_comparisons[0].terms]
        yield from map(speed, sorted(alike[:_MOST_NAMED], key=lambda race: race.tol))
    yield failures(runs)


def accuracy(comparison: Comparison) -> Iterator[str]:
    """The most accurate, those that cannot be told from it, and the sparsest of them."""
    names, means, tied = comparison.labels, comparison.means, comparison.tied
    against = f", against {number(comparison.baseline.mean())} for {comparison.baseline_name}"
    role = "the only entry" if len(names) == 1 else f"the most accurate of {len(names):,}"
    role = (
        f"the choice of the inner scores among {len(names):,}"
        if comparison.is_by_inner_score
        else role
    )
    yield (
        f"On {comparison.data} ({comparison.design}), {role} is {names[0]}: its "
        f"{comparison.score} is {number(means[0])}{against * comparison.has_baseline}."
        + ("" if comparison.has_learnt[0] else " So it has learnt nothing.")
        + (" Its fit missed the tolerance." * (comparison.runs[0].status is Status.INACCURATE))
    )
    if comparison.p_values is None:
        run = comparison.runs[0]
        advice = "" if run.data.has_test_data else f" Add {more_splits(run.splitter.kind)}."
        yield f"This rests on one split, so no difference is established.{advice}"
        return
    if len(names) == 1:
        return
    if len(tied) == 1:
        yield f"It beats every other entry at the {LEVEL:.0%} level."
        return
    others = [names[index] for index in tied[1:]]
    rest = f" and {len(others) - _MOST_NAMED:,} more" if len(others) > _MOST_NAMED else ""
    if len(tied) == len(names):
        yield (
            f"No other entry can be told from it at the {LEVEL:.0%} level. More splits, or fewer "
            "entries, would make the test sharper."
        )
    else:
        yield (
            f"{len(others):,} cannot be told from it at the {LEVEL:.0%} level: "
            f"{'; '.join(others[:_MOST_NAMED])}{rest}."
        )
    counts = comparison.n_support
    # Where the test is weak, even an entry that has learnt nothing may be among them.
    tied = [index for index in tied if comparison.has_learnt[index]]
    if not np.isnan(counts[tied]).all():
        sparsest = tied[int(np.nanargmin(counts[tied]))]
        yield (
            f"It is also the sparsest of them, with {counts[0]:,.0f} support vectors."
            if sparsest == 0
            else f"The sparsest of them is {names[sparsest]}, with {counts[sparsest]:,.0f} support "
            f"vectors and {comparison.score} {number(means[sparsest])}."
        )


def inner_choice(comparison: Comparison) -> Iterator[str]:
    """Which of several searches would be picked without a look at the test rows."""
    tuned = [run for run in comparison.runs if is_ranked_by_inner_score([run])]
    if 1 < len(tuned) < len(comparison.runs):
        chosen = comparison.runs.index(rank(tuned)[0])
        yield (
            f"The inner scores choose {comparison.labels[chosen]} on {comparison.data}, so its "
            f"{comparison.score} of {number(comparison.means[chosen])} is the fair figure."
        )


def across(ranking: Ranking) -> str:
    """The best mean rank, and whether ranks differ at all."""
    leaders = np.count_nonzero(ranking.ranks == ranking.ranks[0])
    lead = (
        f"Over {len(ranking.comparisons)} data sets, {ranking.labels[0]} has the best mean rank, "
        f"{ranking.ranks[0]:.2f} among {len(ranking.labels):,}"
        + (f", level with {leaders - 1:,} more." if leaders > 1 else ".")
    )
    if ranking.p_value is None:
        return lead
    verdict = "the ranks differ" if ranking.p_value <= LEVEL else "the ranks may differ by chance"
    return f"{lead} By Friedman's test, {verdict} (p {p_text(ranking.p_value, '= ')})."


def speed(race: BackendComparison) -> str:
    """The fastest backend at the comparison's tolerance, counting only certified answers."""
    (fastest, time), *slower = race.mean_times.items()
    own = race.shared[fastest]
    certified, tol = race.certified(fastest), f"tol={race.tol:g}"
    if not np.isfinite(race.times).any():
        return f"No backend certified any answer at {tol} on the problems that they share."
    record = f"it certified {certified:,} of {counted(len(own), 'problem')} at {tol}"
    record += f", in a geometric mean of {number(time, 3)} s" * (certified == len(own))
    if not slower:
        return f"No other backend ran the same problems as {fastest} on like terms: {record}."
    runner_up, next_time = slower[0]
    # A time limit that stands in for a failure makes no ratio.
    behind = (
        f"takes {number(next_time / time, 3)} times as long"
        if certified == race.certified(runner_up) == len(own)
        else f"certified {race.certified(runner_up):,}"
    )
    if interval := race.interval(runner_up):
        behind += f" ({1 - LEVEL:.0%} interval: {interval_text(*interval)})"
        behind += ", so the timings cannot tell the two apart" * (interval[0] <= 1)
    return f"The fastest backend is {fastest}: {record}. {runner_up} is next, and {behind}."


def failures(runs: Sequence[Run]) -> str:
    """How many fits gave no sound answer, and the commonest reason."""
    planned = [result for run in runs for result in run.results]
    results = [result for result in planned if result.status is not Status.SKIPPED]
    skipped = f" Skipped: {len(planned) - len(results):,} more." * (len(results) < len(planned))
    bad = [r for r in results if not r.status.is_sound]
    if not bad:
        return f"Nothing failed in {counted(len(results), 'fit')}.{skipped}"
    counts = Counter(result.status for result in bad)
    tally = ", ".join(f"{status}: {counts[status]:,}" for status in Status if counts[status])
    ((reason, _),) = Counter(result.message for result in bad).most_common(1)
    return (
        f"{len(bad):,} of {counted(len(results), 'fit')} gave no certified answer ({tally})."
        f"{skipped} The commonest reason: {reason}"
    )
