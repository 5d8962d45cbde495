"""Give each task a result: from the journal where one still stands, and else from a lane."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from svrbench.evaluation.results import Result, Status
from svrbench.execution.cluster import cluster
from svrbench.execution.environment import Environment
from svrbench.execution.journal import Journal
from svrbench.execution.machine import Supply, this_machine
from svrbench.execution.schedule import Schedule, Task
from svrbench.planning.cases import Case, digest
from svrbench.planning.options import Spec
from svrbench.tracking.location import local_folder


class CachedExecutor:
    """Tasks may be submitted at any time, also between results.

    Attributes
    ----------
    reused
        How many results came from the journal.
    """

    def __init__(
        self, spec: Spec, journal: Journal, supply: Supply, on_fit: Callable[[Case], None]
    ) -> None:
        self._spec, self._journal, self._on_fit = spec, journal, on_fit
        self.schedule = Schedule(supply, self._recall, self._record, patience=spec.timeout)
        self.reused = 0

    def submit(self, tasks: Iterable[Task]) -> None:
        """Start on `tasks`, in this order as far as sharing allows."""
        self.schedule.add(list(tasks))

    def results(self) -> Iterator[tuple[Task, Result]]:
        """Each result as it comes, until no task is left."""
        while self.schedule.remaining:
            yield self.schedule.next_result()

    def _recall(self, task: Task, environments: Sequence[Environment]) -> Result | None:
        if result := self._without_fitting(task, environments):
            self.reused += not task.case.skip
            self._on_fit(task.case)
        return result

    def _record(self, task: Task, environment: Environment, result: Result) -> None:
        self._journal.append(_key(task, environment), result)
        self._on_fit(task.case)

    def _without_fitting(self, task: Task, environments: Sequence[Environment]) -> Result | None:
        """The task's result, if it is skipped, or if one from these environments still stands."""
        if task.case.skip:
            return Result(Status.SKIPPED, task.case.skip)
        if self._spec.force:
            return None
        keys = {_key(task, environment) for environment in environments}
        for result in filter(None, map(self._journal.latest, sorted(keys))):
            if result.status.has_answer or (
                result.status is Status.TIMEOUT and result.seconds >= self._spec.timeout
            ):
                return result
        return None


@contextmanager
def fitting(
    spec: Spec, cases: Sequence[Case], on_fit: Callable[[Case], None]
) -> Iterator[CachedExecutor]:
    """Fits with the plugins of `cases`. They go on while the block does other things.

    `on_fit` is called once for each task, possibly from another thread.
    """
    plugins = list(dict.fromkeys(p for case in cases if not case.skip for p in case.plugins))
    machines = (
        cluster(spec.scheduler, plugins, spec.jobs, spec.timeout)
        if spec.scheduler
        else this_machine(plugins, spec.jobs, spec.timeout)
    )
    with closing(Journal(local_folder())) as journal, machines as supply:
        fits = CachedExecutor(spec, journal, supply, on_fit)
        with fits.schedule.running():
            yield fits


def _key(task: Task, environment: Environment) -> str:
    return digest(task.case.key, task.split, environment.signature(task.case.plugins))
