"""The conclusions about one comparison, in plain words. Each names its data set."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from svrbench.arrays import Index
from svrbench.evaluation.ranking import is_ranked_by_inner_score, rank
from svrbench.evaluation.results import Status
from svrbench.evaluation.verdict import SMALL_LOSS, Mark, Verdict
from svrbench.keywords import protected
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.document import interval_text, number
from svrbench.reporting.tuning_section import winning_settings
from svrbench.wording import more_splits

_MOST_NAMED, _MOST_CHARACTERS = 5, 120
_MOSTLY_TESTED = 0.75
_ROUNDING = 1e-9


def findings(comparison: Comparison) -> list[str]:
    """The leader and the verdict, and then whatever else helps to choose."""
    found = [_leader(comparison)]
    if len(comparison.runs) > 1:
        found.append(_verdict(comparison, f"On {comparison.name}"))
        if (verdict := comparison.verdict) and comparison.is_judged:
            found += [*_what_would_decide(comparison, verdict), *_sparsest(comparison, verdict)]
        found += [*_baselines(comparison), *_fairness(comparison)]
    return found


def in_brief(comparison: Comparison) -> str:
    """The leader and the verdict alone, as one paragraph."""
    verdict = [_verdict(comparison, "There")] if len(comparison.runs) > 1 else []
    return " ".join([_leader(comparison), *verdict])


def named(names: Sequence[str]) -> str:
    """As many as fit in a line or so, and a count of the others."""
    lengths = accumulate(map(len, names[:_MOST_NAMED]))
    count = max(sum(length <= _MOST_CHARACTERS for length in lengths), 1)
    return "; ".join(names[:count]) + f" and {len(names) - count:,} more" * (len(names) > count)


def _leader(comparison: Comparison) -> str:
    names, mean, verdict = comparison.labels, comparison.means[0], comparison.verdict
    role = "the only entry" if len(names) == 1 else f"the most accurate of {len(names):,}"
    if comparison.is_by_inner_score:
        role = f"the best of {len(names):,} by its inner score"
    chosen = winning_settings(comparison.runs[0])
    interval = ""
    if verdict and math.isfinite(verdict.margins[0]):
        interval = f" (95% interval: {interval_text(*verdict.interval(0, mean))})"
    against = f", against {number(comparison.constant_score)} for {comparison.constant_name}"
    return (
        f"On {protected(comparison.data)} ({comparison.design}), {role} is {names[0]}: its "
        f"{comparison.score} is {number(mean)}{interval}"
        f"{against * comparison.has_constant_score}."
        + f" Its search chose {chosen}." * bool(chosen)
        + ("" if comparison.has_learnt[0] else " So it has learnt nothing.")
        + (" Its fit missed the tolerance." * (comparison.runs[0].status is Status.INACCURATE))
    )


def _verdict(comparison: Comparison, place: str) -> str:
    """Which entries may be the best, or why that is not known. It opens with the `place`."""
    names, verdict = comparison.labels, comparison.verdict
    if verdict is None or not comparison.is_judged:
        return f"{place}, no verdict is possible: {_obstacle(comparison)}"
    level, worse, undecided = (
        [names[index] for index in np.flatnonzero(kind)]
        for kind in (verdict.is_level, verdict.is_worse, verdict.is_undecided)
    )
    tested = int(verdict.is_tested.sum())
    if untested := len(names) - tested:
        place += f", among the {tested:,} entries that hold their predictions"
    if len(worse) == tested - 1:
        text = f"{place}, {level[0]} is shown to be the best: every other entry is worse."
    elif worse:
        text = (
            f"{place}, {len(worse):,} of {tested:,} entries {'are' if worse[1:] else 'is'} shown "
            f"to be worse than the best{f': {named(worse)}' * (len(worse) < len(level))}."
        )
    else:
        text = f"{place}, no entry is shown to be worse than another."
    if 0 < len(worse) < len(level):
        text += f" {len(level):,} are level, and any of them may be the best."
    elif 1 < len(level) < tested:
        text += f" These {len(level):,} are level, and any may be the best: {named(level)}."
    if undecided:
        text += (
            f" {len(undecided):,} {'scores' if len(undecided) == 1 else 'score'} far worse, but "
            f"{comparison.units} are too few to prove it: {named(undecided)}."
        )
    if verdict.is_worse[0] and comparison.is_by_inner_score:
        text += " So the test rows do not bear out the choice of the inner scores."
    return text + f" To test the other {untested:,}, sweep them with --force." * bool(untested)


def _obstacle(comparison: Comparison) -> str:
    if comparison.measure is None:
        return (
            "the store holds only the name of this score. Pass its function, as in "
            "svrbench.report(score=function), or choose another --score."
        )
    run = comparison.runs[0]
    tested = run.data.n_units * (run.mean("n_test") or 0) / run.data.n_rows * comparison.n_splits
    if comparison.verdict is None and tested < 2:
        return (
            f"the test rows are a single row, group or time. Add {more_splits(run.splitter.kind)}."
        )
    return "the runs lack the predictions that the test needs. Sweep again, and add --force."


def _what_would_decide(comparison: Comparison, verdict: Verdict) -> Iterator[str]:
    """Whether the choice among the level entries matters, and how much more data would make it."""
    contenders = np.flatnonzero(verdict.is_level | verdict.is_undecided)
    if len(contenders) < 2:
        return
    place, level = f"On {comparison.name}", verdict.is_level
    widest = f"{number(verdict.most[level].max(), 2)} in {comparison.score}"
    if level.sum() < 2:
        text = f"{place}, take {comparison.labels[verdict.leader]} unless you can test more rows."
    elif verdict.most[level].max() <= _ROUNDING * verdict.to_perfect:
        text = f"{place}, the level entries make the same predictions."
    elif verdict.is_close[level].all():
        text = f"{place}, it hardly matters which level entry you take: at most {widest} is lost."
    else:
        text = (
            f"{place}, {comparison.units} cannot decide among the level entries, and the wrong one "
            f"could cost up to {widest}."
        )
    unsettled = contenders[~verdict.is_close[contenders]]
    yield f"{text} {_remedy(comparison, verdict, unsettled)}" if len(unsettled) else text


def _remedy(comparison: Comparison, verdict: Verdict, unsettled: Index) -> str:
    """How much more data would show these entries to be either worse or close, and its source."""
    run, advice = comparison.runs[0], "More data would help."
    if math.isfinite(factor := verdict.times_as_many(unsettled)):
        times = float(f"{max(math.ceil(factor), 2):.2g}")
        units = "groups" if run.splitter.kind == "group" else "test rows"
        advice = f"Deciding would take roughly {times:,.0f} times as many {units}."
    share = verdict.rows.distinct_rows / run.data.n_rows
    is_fixed = run.data.has_test_data or run.splitter.folds or run.splitter.kind == "given"
    if share < _MOSTLY_TESTED and not is_fixed:
        advice += f" Only {share:.0%} of the rows were tested, so try --folds 5 first."
    return advice


def _sparsest(comparison: Comparison, verdict: Verdict) -> Iterator[str]:
    """The entry with the fewest support vectors among those shown to be nearly the best."""
    counts, names, score = comparison.n_support, comparison.labels, comparison.score
    usable = ~np.isnan(counts) & comparison.has_learnt & verdict.is_tested
    if usable.sum() < 2:
        return
    loss = f"{number(verdict.small_loss, 2)} in {score} of the best ({SMALL_LOSS:.0%} of its error)"

    def fewest(among: np.ndarray) -> int:
        return int(np.flatnonzero(among)[np.argmin(counts[among])])

    def described(index: int) -> str:
        return (
            f"{names[index]}, with {counts[index]:,.0f} support vectors and {score} "
            f"{number(comparison.means[index])}"
        )

    close = usable & verdict.is_close
    sparsest = fewest(close) if close.any() else verdict.leader
    may_be_close = usable & (verdict.least <= verdict.small_loss) & ~(counts >= counts[sparsest])
    if sparsest == verdict.leader and may_be_close.any():
        yield (
            f"On {comparison.name}, no sparser entry is offered, because none is shown to be "
            f"within {loss}. More test rows could show one to be."
        )
    elif close.any():
        yield (
            f"On {comparison.name}, the sparsest entry shown to be within {loss} is "
            f"{described(sparsest)}."
        )


def _baselines(comparison: Comparison) -> Iterator[str]:
    """How the models that are no SVR did."""
    runs = comparison.runs
    baselines = [i for i, run in enumerate(runs) if run.kernel.name == "none"]
    if not 0 < len(baselines) < len(runs):
        return
    best = next(i for i, run in enumerate(runs) if run.kernel.name != "none")

    def described(index: int) -> str:
        marks = {Mark.LEVEL: ", level with the best", Mark.WORSE: ", worse than the best"}
        score = f"{comparison.score} {number(comparison.means[index])}"
        return f"{comparison.labels[index]} ({score}{marks.get(comparison.mark(index), '')})"

    yield (
        f"On {comparison.name}, the leading SVR is {described(best)}. The baselines, which are no "
        f"SVRs: {named([described(index) for index in baselines])}."
    )


def is_optimistic(comparison: Comparison) -> bool:
    """Whether its leader was picked from several by a look at the test rows."""
    return len(comparison.runs) > 1 and _inner_choice(comparison) != 0


def _inner_choice(comparison: Comparison) -> int | None:
    """The entry that the inner scores choose among the searches, if there are any."""
    tuned = [run for run in comparison.runs if is_ranked_by_inner_score([run])]
    return comparison.runs.index(rank(tuned)[0]) if tuned else None


def _fairness(comparison: Comparison) -> Iterator[str]:
    """Which entry's score is fair, and which was flattered by a choice made on the test rows."""
    names, score, chosen = comparison.labels, comparison.score, _inner_choice(comparison)
    if is_optimistic(comparison):
        advice = " The command svrbench tune gives the fair figure."
        if comparison.runs[0].search:
            advice = " Tuning with this score gives the fair one."
        yield (
            f"On {comparison.name}, {names[0]} was picked on the test rows, so its {score} is "
            f"optimistic.{advice * (chosen is None)}"
        )
    if chosen is not None:
        yield (
            f"On {comparison.name}, the inner scores choose {names[chosen]} without a look at the "
            f"test rows, so its {score} of {number(comparison.means[chosen])} is the fair figure."
        )
