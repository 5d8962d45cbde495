"""The tables of one comparison, and those across data sets."""

import math
from collections.abc import Iterator

import numpy as np

from svrbench.evaluation.results import Status
from svrbench.evaluation.verdict import Mark, Verdict
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.document import MOST_ROWS, Bold, Table, compact_table, number
from svrbench.reporting.ranking import Ranking

_ENTRIES_IN_A_TABLE = 6


def leaderboard(comparison: Comparison) -> Table:
    """The leading entries, each with its verdict."""
    shown, verdict = comparison.runs[:MOST_ROWS], comparison.verdict
    decimals = _decimals(np.nanmax(np.abs([comparison.means[0], comparison.constant_score])))
    errors = {"rmse": "RMSE", "mae": "MAE", "coverage": "Coverage"}
    errors.pop(shown[0].score.name, None)
    rows = [
        [
            str(i + 1),
            comparison.labels[i] + "*" * (run.status is Status.INACCURATE),
            _fixed(comparison.means[i], decimals),
            *(_judged(verdict, i, decimals) if verdict and comparison.is_judged else ["", ""]),
            *(number(run.mean(name)) for name in errors),
            "" if (count := run.mean("n_support")) is None else f"{count:,.0f}",
            "" if (tube := run.mean("tube")) is None else f"{tube:.3g}",
        ]
        for i, run in enumerate(shown)
    ]
    if comparison.has_constant_score:
        rows.append(["", comparison.constant_name, _fixed(comparison.constant_score, decimals)])
    header = ["#", "Entry", comparison.score, "Level with the best", "Behind the best by"]
    header += [*errors.values(), "SVs", "Tube"]
    return compact_table(_caption(comparison), header, rows, text=["Entry"])


def _judged(verdict: Verdict, index: int, decimals: int) -> list[str]:
    """An entry's mark and bounds. A lower bound above 0 is never rounded to it."""
    mark = verdict.marks[index]
    if mark is Mark.UNTESTED:
        return [mark, ""]
    least, most = verdict.least[index], _fixed(verdict.most[index], decimals)
    if not least:
        return [mark, f"0 to {most}" if verdict.most[index] else "0"]
    return [mark, f"{_fixed(least, max(decimals, -math.floor(math.log10(least))))} to {most}"]


def _caption(comparison: Comparison) -> str:
    count, verdict = len(comparison.runs), comparison.verdict
    caption = f"The best {MOST_ROWS} of {count:,} entries. " * (count > MOST_ROWS)
    caption += "They are ranked by their inner scores. " * comparison.is_by_inner_score
    if verdict and comparison.is_judged:
        test = "bootstrap" if verdict.is_bootstrap else "t-test of the errors"
        caption += (
            f"An entry is level with the best unless another beats it in a paired {test} on "
            f"{comparison.units}, at 5% with Bonferroni's correction. The same test bounds how far "
            "it is behind, so the bounds of a level entry start at 0. "
        )
        if verdict.is_undecided[:MOST_ROWS].any():
            caption += "An undecided entry scores far worse, but the test cannot prove that. "
    if not np.isnan(comparison.n_support).all():
        caption += (
            "SVs are support vectors, and the tube is the largest error that training ignores. "
        )
    caption += "An entry counts once, however many backends fitted it."
    if any(run.status is Status.INACCURATE for run in comparison.runs[:MOST_ROWS]):
        caption += " * No backend reached the tolerance."
    return caption


def by_data_set(ranking: Ranking) -> Iterator[Table]:
    """Data sets by entries, in as many tables as the leading entries need."""
    count, score = min(len(ranking.labels), MOST_ROWS), ranking.comparisons[0].score
    size = math.ceil(count / math.ceil(count / _ENTRIES_IN_A_TABLE))
    cells = [_cells(ranking, column, count) for column in range(len(ranking.comparisons))]
    ranks = [(Bold if rank == ranking.ranks[0] else str)(f"{rank:.2f}") for rank in ranking.ranks]
    for start in range(0, count, size):
        part = slice(start, min(start + size, count))
        rows = [[one.data, *own[part]] for one, own in zip(ranking.comparisons, cells, strict=True)]
        caption = (
            f"{score} ± half its 95% interval, with each data set's best in bold. † marks the "
            "entries that are level with the best of all on that data set. That test is paired, so "
            "it can tell apart entries whose own intervals overlap."
        )
        if size < len(ranking.labels):
            caption += f" Entries {start + 1} to {part.stop} of {len(ranks):,}, by mean rank."
        header = ["Data set", *ranking.labels[part]]
        yield Table(caption, header, [*rows, ["Mean rank", *ranks[part]]])


def _cells(ranking: Ranking, column: int, count: int) -> list[str]:
    """The cells of the first `count` entries on one data set."""
    comparison, scores = ranking.comparisons[column], ranking.scores[:, column]
    verdict, best = comparison.verdict, scores[np.argmax(comparison.sign * scores)]
    decimals, cells = max(_decimals(abs(best)) - 1, 0), []
    for place, score in zip(ranking.places[:count, column], scores, strict=False):
        text = _fixed(score, decimals)
        if verdict and verdict.is_tested[place]:
            dagger = "†" * (comparison.mark(place) is Mark.LEVEL)  # in front, so digits line up
            text = f"{dagger}{text} ± {_fixed(verdict.margins[place], decimals)}"
        cells.append(Bold(text) if score == best else text)
    return cells


def _decimals(size: float) -> int:
    """How many give a number of this size four digits."""
    return int(np.clip(3 - np.floor(np.log10(size or 1)), 0, 12))


def _fixed(value: float, decimals: int) -> str:
    return format(value, f"z,.{decimals}f" if abs(value) < 1e7 else ".3g").replace("-", "−")
