"""Join the repeated timings of one fit into one result."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean, median_low

from svrbench.evaluation.results import TIMES, Result

SHORTEST = 1e-6
"""The seconds that stand for any shorter time, which has no logarithm or means nothing."""


def joined_repeats(repeats: Sequence[Result]) -> Result:
    """One result for all timings of a fit. If any fell short, it is that one's.

    Its answer is the first fit's. Its times are geometric means, as are those over problems, so a
    report's ratios follow from the results table. Its trace is that of the median timing.
    """
    first = repeats[0]
    if len(repeats) == 1 or not repeats[-1].status.is_sound:
        return repeats[-1]
    timings = tuple(repeat.metrics["solve_time"] for repeat in repeats)
    metrics = dict(first.metrics)
    for name in *TIMES, "peak_memory":
        if values := [repeat.metrics[name] for repeat in repeats if name in repeat.metrics]:
            is_time = name in TIMES
            metrics[name] = (
                geometric_mean(max(v, SHORTEST) for v in values) if is_time else median_low(values)
            )
    return replace(
        first,
        metrics=metrics,
        timings=timings,
        trace=repeats[timings.index(median_low(timings))].trace,
        seconds=math.fsum(repeat.seconds for repeat in repeats),
    )
