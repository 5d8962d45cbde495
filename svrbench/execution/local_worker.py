"""A worker on this machine. It runs each fit in a process that is replaced if it dies."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from threading import Lock

from svrbench.data.kernel_matrix import KernelMatrix
from svrbench.data.splits import Splitter
from svrbench.data.table import Table, hash_of
from svrbench.errors import FitError, describe
from svrbench.evaluation.results import TIMES, Result, Status
from svrbench.execution.job import Job
from svrbench.execution.process import (
    GapReport,
    WorkerDiedError,
    WorkerProcess,
    start_resource_trackers,
)
from svrbench.execution.time_limit import TimeLimit
from svrbench.training.history_split import prepare_history
from svrbench.training.preparation import Scaling, prepare
from svrbench.training.widths.source import WidthLearning

_HELD_BYTES = 2e8
_ROW_BYTES = 1_500  # for the answers that a worker keeps, to start from
_SET_UP_SECONDS = 600  # for imports and compiling, which are not charged to a fit's time limit
_MOST_KILLS_IN_FIT = 5
_MOST_KILLS_IN_SET_UP = 20  # more, since set-up takes longer than most fits and is seldom to blame
_FROZEN_SECONDS = 2  # a shorter stall of the parent may be its own work, and not a pause
_LONGEST_MESSAGE = 1_000

OnGap = Callable[[Hashable, str, float | None], None]
"""Is given a worker, the name of its fit, and the fit's duality gap so far, or None at its end."""


class LocalWorker:
    """Runs one fit at a time, with `threads` threads, for at most `timeout` seconds each."""

    def __init__(self, threads: int, timeout: float, on_gap: OnGap) -> None:
        start_resource_trackers()
        self._threads, self._timeout, self._on_gap = threads, timeout, on_gap
        self._process: WorkerProcess | None = None
        self._starting = Lock()
        self._stopped = False
        self._set_up_kills: Counter[Hashable] = Counter()
        self._held: dict[Hashable, float] = {}
        self._warm: set[type] = set()
        self._matrices: dict[str, KernelMatrix] = {}
        self._sent_matrices: set[str] = set()

    def fit(
        self,
        job: Job,
        table: Table,
        splitter: Splitter,
        split: int,
        matrix: KernelMatrix | None = None,
    ) -> Result:
        """Fit one job on one split of a table. A time-out or a crash is a result like any other.

        A fit that was paused is done once more, because its times include the pause. `matrix`
        is the one that the job names, if it names any.
        """
        if matrix:
            self._matrices[matrix.digest] = matrix
        result, was_paused = self._fit_despite_kills(job, table, splitter, split)
        if was_paused and result.status.has_answer:
            # Sending the split anew clears its warm starts, or the fit would start from its answer.
            self._held.pop(_split_key(job, table, splitter, split), None)
            again, _ = self._fit_despite_kills(job, table, splitter, split)
            return again if again.status.has_answer else result
        return result

    def stop(self) -> None:
        """Begin to end the worker, whatever it is doing, and start no other."""
        with self._starting:
            self._stopped = True
            if self._process:
                self._process.kill()

    def join(self) -> None:
        """Wait until it has ended."""
        if self._process:
            self._process.join()

    def _fit_despite_kills(
        self, job: Job, table: Table, splitter: Splitter, split: int
    ) -> tuple[Result, bool]:
        """Return the fit's result, and whether it was paused.

        A worker that is killed gets a successor, but only so often: the kernel's out-of-memory
        killer cannot be told from a user, and would end every one of them.
        """
        started, kills = time.time(), 0
        limit, key = TimeLimit(self._timeout), _split_key(job, table, splitter, split)
        on_gap = partial(self._on_gap, self, "-".join(p.name for p in job.plugins.values()))
        trace: tuple[tuple[float, float], ...] = ()

        def on_report(report: GapReport) -> None:
            nonlocal trace
            trace = () if job.options.cell_size else report.trace
            on_gap(report.gap)

        try:
            while True:
                process = self._set_up(job, table, splitter, split)
                started, limit = time.time(), TimeLimit(self._timeout)
                try:
                    return _timed_fit(process, limit, job, key, on_report)
                except WorkerDiedError as error:
                    kills += 1
                    if not error.was_killed or kills == _MOST_KILLS_IN_FIT:
                        raise
                finally:
                    on_gap(None)
        except TimeoutError:
            message = f"No answer within {self._timeout:g} s. Raise --timeout, or lower C."
            result = Result(Status.TIMEOUT, message, started=started, seconds=self._timeout)
            return replace(result, trace=trace if job.trace else None), False
        except WorkerDiedError as error:
            cause = (
                "it was killed each time that it was tried, most likely for want of memory"
                if error.was_killed
                else "the backend crashed, or ran out of memory"
            )
            message = (
                f"The worker died with exit code {error.exit_code}: {cause}. Try another backend, "
                "or fewer --jobs."
            )
        except Exception as error:
            message = describe(error)[:_LONGEST_MESSAGE]
        return Result(Status.FAILED, message, started=started, seconds=limit.used), False

    def _set_up(self, job: Job, table: Table, splitter: Splitter, split: int) -> WorkerProcess:
        """Return a live worker that has warmed up the job's plugins and holds the split."""
        plugins = tuple(map(type, job.plugins.values()))
        while True:
            process = self._live_process()
            try:
                self._warm_up(process, job)
                self._send_matrix(process, job.matrix)
                self._hold(process, job, table, splitter, split)
            except TimeoutError:
                raise FitError(
                    f"The plugins did not import and warm up within {_SET_UP_SECONDS} s. Run "
                    "`svrbench plugins check` on them."
                ) from None
            except WorkerDiedError as error:
                # Counted across fits, so that plugins which can never be set up fail fast.
                self._set_up_kills[plugins] += 1
                if not error.was_killed or self._set_up_kills[plugins] >= _MOST_KILLS_IN_SET_UP:
                    raise
            else:
                del self._set_up_kills[plugins]
                return process

    def _live_process(self) -> WorkerProcess:
        with self._starting:
            if self._stopped:
                raise CancelledError
            if self._process is None or not self._process.is_alive():
                if self._process:
                    self._process.close()
                self._held.clear()
                self._warm.clear()
                self._sent_matrices.clear()
                self._process = WorkerProcess(self._threads)
            return self._process

    def _warm_up(self, process: WorkerProcess, job: Job) -> None:
        parts = [*job.plugins.values(), *[WidthLearning()] * (job.options.widths == "learned")]
        if cold := [part for part in parts if type(part) not in self._warm]:
            process.call(TimeLimit(_SET_UP_SECONDS), "warm_up", cold)
            self._warm.update(map(type, cold))

    def _send_matrix(self, process: WorkerProcess, digest: str | None) -> None:
        """Send a precomputed kernel's matrix, once. All splits and folds then read from it."""
        if digest and digest not in self._sent_matrices:
            entries = self._matrices[digest].entries
            process.call(TimeLimit(_SET_UP_SECONDS), "hold_matrix", digest, entries)
            self._sent_matrices.add(digest)

    def _hold(
        self, process: WorkerProcess, job: Job, table: Table, splitter: Splitter, split: int
    ) -> None:
        """Send a split. A search comes back to its folds, so the worker keeps the latest few."""
        if (key := _split_key(job, table, splitter, split)) in self._held:
            return
        if job.takes_history:
            rows = prepare_history(table, splitter, split)
        else:
            # Tables of one digest share a copy on a cluster, yet their rows' places may differ.
            table = replace(table, matrix_rows=job.matrix_rows) if job.matrix else table
            kernel = job.plugins.get("kernel")
            rows = prepare(table, splitter, split, job.options, kernel, as_table=job.takes_table)
        size = 8 * (rows.x_train.size + rows.x_test.size) + _ROW_BYTES * len(rows.y_train)
        while self._held and sum(self._held.values()) + size > _HELD_BYTES:
            del self._held[next(iter(self._held))]
        process.call(TimeLimit(_SET_UP_SECONDS), "hold", key, rows, [*self._held, key])
        self._held[key] = size


def _split_key(job: Job, table: Table, splitter: Splitter, split: int) -> Hashable:
    scaling = Scaling.of(splitter.scale, job.options, job.plugins.get("kernel"))
    places = None if job.matrix_rows is None else hash_of(job.matrix_rows.astype(float))
    features = job.takes_history, job.takes_table and table.frame_digest, job.matrix, places
    return table.digest, splitter, split, scaling, features


def _timed_fit(
    process: WorkerProcess,
    limit: TimeLimit,
    job: Job,
    split_key: Hashable,
    on_gap: Callable[[GapReport], None],
) -> tuple[Result, bool]:
    """Return the fit's result, and whether it was paused.

    The times of a paused fit are cut to the time for which it really ran, so they are upper bounds.
    """
    reply = process.call(limit, "fit", job, split_key, on_gap=on_gap)
    result: Result = reply.value
    # A frozen container gets no signal. It shows as a long step that the worker's clock also saw.
    was_frozen = min(limit.longest_step, reply.seconds - limit.used) > _FROZEN_SECONDS
    if not (reply.was_stopped or was_frozen):
        # The worker's own `seconds` is by the wall clock, which runs on in a closed laptop.
        return replace(result, seconds=reply.seconds), False
    times = {
        name: min(value, limit.used) for name, value in result.metrics.items() if name in TIMES
    }
    trace = result.trace and tuple((min(seconds, limit.used), gap) for seconds, gap in result.trace)
    metrics = {**result.metrics, **times}
    return replace(result, metrics=metrics, seconds=limit.used, trace=trace), True
