"""The table that ranks backends at one tolerance, for the report and the terminal."""

from statistics import median

import numpy as np

from svrbench.evaluation.results import Status
from svrbench.evaluation.statistics import LEVEL
from svrbench.reporting.document import Table, compact_table, interval_text, number
from svrbench.reporting.solvers import BackendComparison
from svrbench.wording import counted


def backend_table(comparison: BackendComparison) -> Table:
    """Each backend's record, the fastest first."""
    rows = []
    for backend in dict.fromkeys([*comparison.mean_times, *comparison.attempts]):
        results = [attempt.result for attempt in comparison.attempts[backend]]
        certified = sum(result.status is Status.OPTIMAL for result in results)
        gaps, steps, peaks = (
            [result.metrics[name] for result in results if name in result.metrics]
            for name in ("gap", "iterations", "peak_memory")
        )
        time = comparison.mean_times.get(backend)
        interval = time and comparison.interval(backend)
        rows.append(
            [
                backend,
                f"{certified:,} of {len(results):,}",
                f"{np.floor(1000 * certified / len(results)) / 10:g}%",
                number(time, 3),
                number(time and comparison.ratio(backend), 3),
                interval_text(*interval) if interval else "",
                f"{median(steps):,.0f}" if any(steps) else "",
                f"{max(peaks):,.1f}" if peaks else "",
                *(f"{summary(gaps):.1e}" if gaps else "" for summary in (median, max)),
            ]
        )
    header = ["Backend", "Certified", "Success", "Time, s", "Ratio", f"{1 - LEVEL:.0%} interval"]
    header += ["Iterations", "Peak MB", "Median gap", "Worst gap"]
    caption = (
        f"On {comparison.conditions}. Time is the geometric mean over the "
        f"{counted(comparison.times.shape[1], 'problem')} that all tried, with the kernel "
        "entries that each used, where an answer that is not certified counts as the time limit."
    )
    if any(map(comparison.interval, comparison.mean_times)):
        caption += " The interval is the ratio's, and covers the noise of timing these problems."
    if any(row[header.index("Iterations")] for row in rows):
        caption += " Iterations are a median, in each backend's own unit."
    return compact_table(caption, header, rows, text=["Backend"])
