"""Keep every lane busy, and keep the fits that share a Gram matrix on one lane."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event, Lock, Thread

from svrbench.results import Result
from svrbench.runner.cases import Case
from svrbench.runner.lane import Lane


@dataclass(frozen=True, eq=False)
class Task:
    """One case on one split, with its key in the journal."""

    case: Case
    split: int
    key: str

    @property
    def split_key(self) -> Hashable:
        """The same for tasks on the same rows."""
        return self.case.source.table.digest, self.split

    @property
    def gram_key(self) -> Hashable:
        """The same for tasks with the same Gram matrix."""
        return self.split_key, repr(self.case.kernel and self.case.kernel.instance)


class Backlog:
    """The tasks that wait, grouped by Gram matrix."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        groups: dict[Hashable, deque[Task]] = {}
        for task in tasks:
            groups.setdefault(task.gram_key, deque()).append(task)
        self._unclaimed = deque(groups.values())
        self._claimed: dict[Hashable, deque[Task]] = {}
        self._lock = Lock()

    def take(self, lane: Hashable) -> Task | None:
        """The next task of the lane's own group; else of a new group; else of the longest."""
        with self._lock:
            if not self._claimed.get(lane):
                if self._unclaimed:
                    self._claimed[lane] = self._unclaimed.popleft()
                else:
                    self._claimed[lane] = max(self._claimed.values(), key=len, default=deque())
            group = self._claimed[lane]
            return group.popleft() if group else None


@contextmanager
def running(
    tasks: Sequence[Task], lanes: Sequence[Lane], record: Callable[[Task, Result], None]
) -> Iterator[Iterator[tuple[Task, Result]]]:
    """Start the tasks, and give an iterator over their results as they finish.

    The fits go on while the caller does other things, and `record` is called on each at once,
    from its lane's thread. Leaving the block ends the workers.
    """
    backlog = Backlog(tasks)
    finished: SimpleQueue[tuple[Task, Result] | BaseException] = SimpleQueue()
    stopping = Event()

    def drive(lane: Lane) -> None:
        try:
            while task := backlog.take(lane):
                result = _fit(lane, task)
                if stopping.is_set():
                    return
                record(task, result)
                finished.put((task, result))
        except BaseException as error:
            finished.put(error)

    def results() -> Iterator[tuple[Task, Result]]:
        for _ in tasks:
            if isinstance(item := finished.get(), BaseException):
                raise item
            yield item

    try:
        for lane in lanes:
            Thread(target=drive, args=(lane,), daemon=True).start()
        yield results()
    finally:
        stopping.set()
        for lane in lanes:
            lane.stop()
        for lane in lanes:
            lane.join()


def _fit(lane: Lane, task: Task) -> Result:
    case = task.case
    plugins = {choice.plugin.kind: choice.instance for choice in case.choices}
    return lane.fit(
        task.split_key,
        lambda: case.splitter.split(case.source.table, task.split),
        plugins,
        case.tol,
    )
