"""Keep every worker busy, and keep the fits that share a Gram matrix on one worker."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Condition, Lock, Thread
from typing import Any

from svrbench.errors import InputError, NotApplicableError
from svrbench.evaluation.results import Result, Status
from svrbench.execution.environment import Environment
from svrbench.execution.job import Job
from svrbench.execution.machine import Machine, Supply, Worker, WorkerLostError
from svrbench.execution.parts import Assembly
from svrbench.execution.time_limit import TimeLimit
from svrbench.memory import require_memory
from svrbench.planning.combination import Combination

_SUPPLY_SECONDS = 2
_MOST_LOST_MACHINES = 4  # while they ran one task, which is then taken for the cause
_LOOK_AHEAD = 64  # groups, among which a worker looks for rows that it has had

OUT_OF_TIME = Result(Status.SKIPPED, "The time budget ran out.")


@dataclass(frozen=True, eq=False)
class Task:
    """One combination on one split.

    Attributes
    ----------
    deadline
        By `time.monotonic`. If no worker has started on it by then, its result is `OUT_OF_TIME`.
    whole, part
        For some of the cells of a task: that task, and the part of its plan.
    repeat
        How many timings of the same fit came before it.
    """

    combination: Combination
    split: int
    deadline: float = math.inf
    whole: "Task | None" = None
    part: Any = None
    repeat: int = 0

    @property
    def rows_key(self) -> Hashable:
        """The same for tasks with the same prepared rows, which share any learned widths."""
        return self.combination.source.table.digest, self.split, self.combination.options

    @property
    def gram_key(self) -> Hashable:
        """The same for tasks with the same Gram matrix."""
        combination, rows = self.combination, self.rows_key
        if combination.source.one_target_of and combination.options.widths == "equal":
            rows = (
                combination.source.one_target_of,
                combination.train_rows,
                self.split,
                combination.options,
            )
        return rows, repr(combination.kernel and combination.kernel.instance)


class Backlog:
    """The tasks that are not finished, grouped by Gram matrix."""

    def __init__(self) -> None:
        self._unclaimed: deque[deque[Task]] = deque()
        self._claimed: dict[object, deque[Task]] = {}
        self._first_worker: dict[Hashable, object] = {}
        self._changed = Condition()
        self.closed = False

    def add(self, tasks: Sequence[Task]) -> None:
        """Put these after the others."""
        groups: dict[Hashable, deque[Task]] = {}
        for task in tasks:
            groups.setdefault(task.gram_key, deque()).append(task)
        with self._changed:
            self._unclaimed.extend(groups.values())
            self._changed.notify_all()

    def take(self, worker: object) -> Task | None:
        """The next task for `worker`. With none left it waits, for more or for `close`."""
        with self._changed:
            self._changed.wait_for(
                lambda: self.closed or self._unclaimed or any(self._claimed.values())
            )
            if self.closed:
                return None
            if not self._claimed.get(worker):
                self._claimed[worker] = self._claim(worker) if self._unclaimed else self._share()
            return self._claimed[worker].popleft()

    def give_back(self, worker: object, task: Task) -> None:
        """Return the task and the group of a worker that is lost."""
        with self._changed:
            self._unclaimed.appendleft(deque([task, *self._claimed.pop(worker, ())]))
            self._changed.notify_all()

    def drain(self) -> list[Task]:
        """Remove and return every task that no worker has started."""
        with self._changed:
            groups = [*self._claimed.values(), *self._unclaimed]
            self._claimed.clear()
            self._unclaimed.clear()
        return [task for group in groups for task in group]

    def close(self) -> None:
        """Hand out nothing more."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _claim(self, worker: object) -> deque[Task]:
        """The first group whose rows no other worker has had before, or else the very first."""
        keys = (group[0].rows_key for group in islice(self._unclaimed, _LOOK_AHEAD))
        place = next(
            (at for at, key in enumerate(keys) if self._first_worker.get(key, worker) is worker), 0
        )
        group = self._unclaimed[place]
        del self._unclaimed[place]
        self._first_worker.setdefault(group[0].rows_key, worker)
        return group

    def _share(self) -> deque[Task]:
        """The later half of the longest group, so that both halves keep their order."""
        longest = max(self._claimed.values(), key=len)
        return deque(reversed([longest.pop() for _ in range((len(longest) + 1) // 2)]))


class Schedule:
    """Runs tasks on the workers of each machine that is supplied, with a thread for each worker.

    Machines may join at any time, and `patience` seconds with none is an error.

    Parameters
    ----------
    recall
        Returns the result that a task already has for one of the given environments, if any. A
        waiting task is looked up again whenever a machine with a new environment joins.
    record
        Is called on each new result at once, from its worker's thread.
    """

    def __init__(
        self,
        supply: Supply,
        recall: Callable[[Task, Sequence[Environment]], Result | None],
        record: Callable[[Task, Environment, Result], None],
        patience: float,
    ) -> None:
        self._supply, self._recall, self._record = supply, recall, record
        self._patience = patience
        self._backlog = Backlog()
        self._finished: SimpleQueue[tuple[Task, Result] | BaseException] = SimpleQueue()
        self._drivers: dict[Worker, Thread] = {}
        self._environments: list[Environment] = []
        self._lost_machines: Counter[Task] = Counter()
        self._assemblies: dict[Task, Assembly] = {}
        self._assembling = Lock()
        self._asked = time.monotonic()
        self.machines: list[Machine] = []
        self.remaining = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """The fits go on while the block does other things. Leaving it ends every worker."""
        try:
            self._recruit()
            yield
        finally:
            self._backlog.close()
            for worker in self._drivers:
                worker.stop()
            for worker in self._drivers:
                worker.join()

    def add(self, tasks: Sequence[Task]) -> None:
        """Queue more work."""
        self.remaining += len(tasks)
        self._recall_or_queue(tasks)

    def next_result(self) -> tuple[Task, Result]:
        """Wait for one of the remaining tasks."""
        while True:
            self._recruit_when_due()
            if self._finished.empty() and not self._has_workers():
                self._wait_for_workers()
            with suppress(Empty):
                if isinstance(item := self._finished.get(timeout=_SUPPLY_SECONDS), BaseException):
                    raise item
                self.remaining -= 1
                return item

    def _recall_or_queue(self, tasks: Iterable[Task]) -> None:
        waiting = []
        for task in tasks:
            if not task.whole and (result := self._recall(task, self._environments)):
                self._finished.put((task, result))
            else:
                waiting.append(task)
        self._backlog.add(waiting)

    def _has_workers(self) -> bool:
        return any(driver.is_alive() for driver in self._drivers.values())

    def _wait_for_workers(self) -> None:
        def has_workers_after(seconds: float) -> bool:
            time.sleep(seconds)
            self._recruit_when_due()
            return self._has_workers() or not self._finished.empty()

        patience = TimeLimit(max(self._patience, 2 * _SUPPLY_SECONDS))  # ask at least once
        if not patience.wait(has_workers_after):
            raise InputError(
                f"The cluster has had no Dask worker for {self._patience:g} s. Start some with "
                "`dask worker`, and run the same command again: its finished fits are kept."
            )

    def _recruit_when_due(self) -> None:
        if time.monotonic() - self._asked >= _SUPPLY_SECONDS:
            self._recruit()

    def _recruit(self) -> None:
        """Put any new machines to work, once the tasks that need no fit on them are taken out."""
        machines = self._supply()
        self.machines += machines
        for machine in machines:
            if machine.environment not in self._environments:
                self._environments.append(machine.environment)
                self._recall_or_queue(self._backlog.drain())
        for machine in machines:
            for worker in machine.workers:
                self._drivers[worker] = Thread(
                    target=self._drive, args=(machine, worker), daemon=True
                )
                self._drivers[worker].start()
        self._asked = time.monotonic()

    def _drive(self, machine: Machine, worker: Worker) -> None:
        try:
            while task := self._backlog.take(worker):
                try:
                    result = _fit(machine, worker, task)
                except WorkerLostError as error:
                    self._lost_machines[task] += error.during_fit
                    if self._lost_machines[task] < _MOST_LOST_MACHINES:
                        self._backlog.give_back(worker, task)
                        return
                    result = Result(
                        Status.FAILED,
                        f"{_MOST_LOST_MACHINES} Dask workers died while they ran this fit, most "
                        "likely for want of memory. Try another backend, or fewer --jobs.",
                    )
                if self._backlog.closed and not result.status.has_answer:  # we ended it ourselves
                    return
                self._finish(task, machine, result)
        except BaseException as error:
            self._backlog.close()
            self._finished.put(error)

    def _finish(self, task: Task, machine: Machine, result: Result) -> None:
        """Pass on a result. A fit in cells has one only once all its parts have."""
        whole: Result | None = result
        if result.remainder:
            self._assemblies[task], whole = Assembly(result), None
            self._backlog.add(
                [
                    Task(task.combination, task.split, whole=task, part=part)
                    for part in result.remainder.parts
                ]
            )
        elif task.whole:
            task = task.whole
            with self._assembling:
                if whole := self._assemblies[task].add(result):
                    del self._assemblies[task]
        if whole:
            if whole is not OUT_OF_TIME:
                self._record(task, machine.environment, whole)
            self._finished.put((task, whole))


def _fit(machine: Machine, worker: Worker, task: Task) -> Result:
    combination = task.combination
    if time.monotonic() > task.deadline:
        return OUT_OF_TIME
    try:
        require_memory(combination.memory, combination.train_rows, "This", machine.memory)
    except NotApplicableError as error:
        return Result(Status.SKIPPED, str(error))
    plugins = {choice.plugin.kind: choice.instance for choice in combination.choices}
    job = Job(
        plugins,
        combination.tol,
        combination.warm,
        combination.is_trial,
        combination.options,
        task.part,
        combination.is_traced,
        task.repeat,
        matrix=combination.matrix.digest if combination.matrix else None,
        matrix_rows=combination.source.table.matrix_rows if combination.matrix else None,
    )
    with machine.reserved(combination.memory):
        result = worker.fit(
            job, combination.source.table, combination.splitter, task.split, combination.matrix
        )
    return replace(result, machine=machine.environment.description(combination.plugins))
