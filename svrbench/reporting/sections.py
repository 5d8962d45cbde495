"""Lay out the findings, tables and charts of an experiment."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from svrbench.evaluation.results import Status
from svrbench.evaluation.run import Run
from svrbench.evaluation.statistics import LEVEL, MOST_FOR_HOLM
from svrbench.reporting import findings
from svrbench.reporting.accuracy import Comparison, Ranking, across_data_sets, comparisons, current
from svrbench.reporting.charts import accuracy as accuracy_charts
from svrbench.reporting.charts import curves
from svrbench.reporting.document import (
    MOST_ROWS,
    Document,
    Section,
    Table,
    compact_table,
    number,
    p_text,
)
from svrbench.reporting.solver_sections import solver_sections
from svrbench.reporting.solvers import backend_comparisons
from svrbench.wording import counted

_MOST_CHARTED = 12  # comparisons; any further ones get their table only
_MOST_COLUMNS = 8


def document(experiment: str, runs: Sequence[Run]) -> Document:
    """The report on `runs`, which come newest first."""
    stored, runs = len(runs), current(runs)
    outdated = stored - len(runs)
    found, contests = comparisons(runs), backend_comparisons(runs)
    ranking = across_data_sets(found)
    sections = [
        *([_ranking(ranking)] if ranking else []),
        *(_accuracy(one, charted=i < _MOST_CHARTED) for i, one in enumerate(found)),
        *solver_sections(contests),
        *_failures(runs),
        _reproducing(runs),
    ]
    data_sets = len({run.data.data_hash for run in runs})
    return Document(
        f"svrbench report: {experiment}",
        f"{counted(len(runs), 'run')} on {counted(data_sets, 'data set')}"
        + f", leaving out {outdated:,} from a model's or kernel's earlier code" * bool(outdated),
        list(findings.opening(runs, found, ranking, contests)),
        sections,
    )


def _accuracy(comparison: Comparison, *, charted: bool) -> Section:
    target = comparison.runs[0].data.target
    charts = [*accuracy_charts.of(comparison), *curves.within(comparison)] if charted else []
    return Section(
        f"{comparison.data}: predicting {target}, on {comparison.design}",
        [*findings.accuracy(comparison), *findings.inner_choice(comparison)],
        [_leaderboard(comparison)],
        charts,
    )


def _leaderboard(comparison: Comparison) -> Table:
    p_values, shown = comparison.p_values, comparison.runs[:MOST_ROWS]
    scores = np.vstack([comparison.scores[:MOST_ROWS], comparison.baseline])
    unknown = [None] * len(scores)
    margins = unknown if p_values is None else comparison.splits.margin(scores)
    behind = unknown if p_values is None else comparison.splits.margin(scores - scores[0])
    decimals = _decimals(np.nanmax(np.abs(scores[[0, -1]].mean(axis=1))))
    errors = {"rmse": "RMSE", "mae": "MAE", "coverage": "Coverage"}
    errors.pop(shown[0].score.name, None)
    rows = []
    for i, run in enumerate(shown):
        difference = comparison.means[i] - comparison.means[0]
        rows.append(
            [
                str(i + 1),
                comparison.labels[i] + "*" * (run.status is Status.INACCURATE),
                _with_margin(comparison.means[i], margins[i], decimals),
                _with_margin(difference, behind[i], decimals) if i else "",
                p_text(p_values[i]) if i and p_values is not None else "",
                *(number(run.mean(name)) for name in errors),
                "" if (count := run.mean("n_support")) is None else f"{count:,.0f}",
                "" if (tube := run.mean("tube")) is None else f"{tube:.3g}",
            ]
        )
    if comparison.has_baseline:
        of_mean = _with_margin(scores[-1].mean(), margins[-1], decimals)
        rows.append(["", comparison.baseline_name, of_mean])
    header = ["#", "Entry", comparison.score, "From the best", "p", *errors.values()]
    return compact_table(
        _leaderboard_caption(comparison), [*header, "SVs", "Tube"], rows, text=["Entry"]
    )


def _leaderboard_caption(comparison: Comparison) -> str:
    count, runs = len(comparison.runs), comparison.runs[:MOST_ROWS]
    caption = f"The best {MOST_ROWS} of {count:,} entries. " * (count > MOST_ROWS)
    caption += "A problem counts once, however many backends solved it. SVs are support vectors."
    caption += " They are ranked by their inner scores." * comparison.is_by_inner_score
    if comparison.p_values is not None:
        method = "Holm" if count <= MOST_FOR_HOLM else "Bonferroni"
        caption += (
            f" ± gives a {1 - LEVEL:.0%} interval, and p is that of a paired t-test against the "
            "best. Both have Nadeau and Bengio's correction for overlapping splits, and p has "
            f"{method}'s over all pairs."
        )
    if any(run.status is Status.INACCURATE for run in runs):
        caption += " * No backend reached the tolerance."
    return caption


def _decimals(size: float) -> int:
    """How many give a figure of this size four digits."""
    return int(np.clip(3 - np.floor(np.log10(size or 1)), 0, 12))


def _with_margin(value: float, margin: float | None, decimals: int) -> str:
    form = f",.{decimals}f" if abs(value) < 1e7 else ".3g"
    return f"{value:{form}}".replace("-", "−") + ("" if margin is None else f" ± {margin:{form}}")


def _ranking(ranking: Ranking) -> Section:
    sets = ranking.comparisons[:_MOST_COLUMNS]
    rows = [
        [name, f"{rank:.2f}", *map(number, scores[: len(sets)])]
        for name, rank, scores in zip(ranking.labels, ranking.ranks, ranking.scores, strict=True)
    ]
    caption = f"The entries that all data sets have, with their mean {sets[0].score} on each."
    caption += f" The best {MOST_ROWS} are shown." * (len(rows) > MOST_ROWS)
    caption += f" The first {len(sets)} data sets are shown." * (
        len(sets) < len(ranking.comparisons)
    )
    table = Table(caption, ["Entry", "Mean rank", *(one.data for one in sets)], rows[:MOST_ROWS])
    return Section(
        "Across data sets", [findings.across(ranking)], [table], [*curves.across(ranking)]
    )


def _failures(runs: Sequence[Run]) -> Iterator[Section]:
    reasons: dict[tuple[Status, str], list[str]] = {}
    for run in runs:
        for result in run.results:
            if not result.status.is_sound:
                reasons.setdefault((result.status, result.message), []).append(run.name)
    rows = []
    for (status, message), names in sorted(reasons.items(), key=lambda pair: -len(pair[1])):
        first, *others = sorted(set(names))
        which = first + (f" and {len(others):,} more" if others else "")
        rows.append([f"{len(names):,}", str(status), which, message])
    if rows:
        caption = f"The commonest {MOST_ROWS} of {len(rows):,} reasons." * (len(rows) > MOST_ROWS)
        header = ["Fits", "Status", "Combination", "Reason"]
        table = Table(caption or "Each reason once.", header, rows[:MOST_ROWS], text=(1, 2, 3))
        yield Section("What failed or was skipped", tables=[table])


def _reproducing(runs: Sequence[Run]) -> Section:
    commands = dict.fromkeys(run.command for run in reversed(runs))
    versions = Counter(
        (pair[0], str(pair[1]))
        for run in runs
        for pair in [*run.machine.get("versions", {}).items(), ("CPU", run.machine.get("cpu"))]
        if pair[1]
    )
    rows = [[name, version, f"{count:,}"] for (name, version), count in sorted(versions.items())]
    table = Table("What the runs were made with.", ["Part", "Version", "Runs"], rows, text=(0, 1))
    return Section("To reproduce it", tables=[table] if rows else [], commands=list(commands))
