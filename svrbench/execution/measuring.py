"""What a worker measures of a fit besides its time: its peak memory, and its trace."""

from collections.abc import Iterator
from contextlib import contextmanager

from svrbench.dual.problem import gap_listener
from svrbench.execution.job import Job
from svrbench.execution.peak_memory import peak_memory
from svrbench.gram.matrix import Gram
from svrbench.training.train import Trained


@contextmanager
def measuring(job: Job, gram: Gram | None = None) -> Iterator[dict[str, float]]:
    """Measure the fit in the block. The metrics that this yields then hold its `peak_memory`.

    `gram` is the matrix that it may share with earlier fits, and the parts that it uses of theirs
    count as its own. A repeated timing builds them anew, so that each is an observation of its own.
    A search's trial is not measured.
    """
    metrics: dict[str, float] = {}
    if job.is_trial:
        yield metrics
        return
    if gram is not None:
        gram = gram.repair or gram
        gram.begin_fit()  # this frees the last fit's cache, which would hide as much of a rise
        if job.repeat:
            gram.release()
    held = gram.part_sizes() if gram is not None else {}
    with peak_memory() as peak:
        yield metrics
    used = gram.part_sizes(used=True) if gram is not None else {}
    inherited = sum(size for name, size in used.items() if name in held)
    metrics["peak_memory"] = round((peak.bytes + inherited) / 1e6, 1)


def trace_of(trained: Trained) -> tuple[tuple[float, float], ...]:
    """(seconds, gap) through the fit that has just ended. One with no gap has no points."""
    watch = gap_listener.get()
    return watch.ended_trace(trained.metrics["gap"]) if watch and "gap" in trained.metrics else ()
