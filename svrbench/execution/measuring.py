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

    `gram` is the matrix that it may share with earlier fits. A repeated timing shares none of it,
    so that each is an observation of its own. A search's trial is not measured.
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
    with peak_memory() as peak:
        yield metrics
    metrics["peak_memory"] = round(peak.bytes / 1e6, 1)


def trace_of(trained: Trained) -> tuple[tuple[float, float], ...]:
    """(seconds, gap) through the fit that has just ended. One with no gap has no points."""
    watch = gap_listener.get()
    return watch.ended_trace(trained.metrics["gap"]) if watch and "gap" in trained.metrics else ()
