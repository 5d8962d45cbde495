"""Give each task a result: from the journal where one still stands, and else from a worker."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from random import Random
from typing import Protocol

from svrbench.evaluation.results import Result, Status
from svrbench.evaluation.timing import joined_repeats
from svrbench.execution.cluster import cluster
from svrbench.execution.environment import Environment
from svrbench.execution.journal import Journal
from svrbench.execution.machine import Supply, this_machine
from svrbench.execution.schedule import Schedule, Task
from svrbench.planning.combination import Combination, digest
from svrbench.planning.least_time import sure_timeout
from svrbench.planning.options import Spec
from svrbench.tracking.location import local_folder


class Observer(Protocol):
    """Hears of the work as it goes on, from several threads."""

    def fitted(self, name: str) -> None:
        """A fit has run."""

    def spared(self) -> None:
        """A fit that the plan did not skip turns out not to run."""

    def gap(self, worker: Hashable, name: str, gap: float | None) -> None:
        """A long fit has reached `gap`, or has ended if that is None."""


class CachedExecutor:
    """Tasks may be submitted at any time, also between results.

    Attributes
    ----------
    reused
        How many results came from the journal.
    """

    def __init__(self, spec: Spec, journal: Journal, supply: Supply, observer: Observer) -> None:
        self._spec, self._journal, self._observer = spec, journal, observer
        self.schedule = Schedule(supply, self._recall, self._record, patience=spec.timeout)
        self.reused = 0
        self._repeated: dict[Task, tuple[Task, list[Result]]] = {}

    def submit(self, tasks: Iterable[Task]) -> None:
        """Start on `tasks`, in this order as far as sharing allows."""
        self.schedule.add(list(tasks))

    def results(self) -> Iterator[tuple[Task, Result]]:
        """Each result as it comes, until no task is left.

        Repeated timings come in rounds, so a slow spell of the machine falls on all backends.
        """
        while self.schedule.remaining or self._repeated:
            if not self.schedule.remaining:
                self._start_round()
            task, result = self.schedule.next_result()
            first, repeats = self._repeated.pop(task, (task, []))
            repeats.append(result)
            if not result.status.is_sound:
                for _ in range(
                    0 if task.combination.skip else task.combination.n_timings - len(repeats)
                ):
                    self._observer.spared()
            elif len(repeats) < task.combination.n_timings:
                again = Task(task.combination, task.split, repeat=len(repeats))
                self._repeated[again] = first, repeats
                continue
            yield first, joined_repeats(repeats)

    def _start_round(self) -> None:
        """Time the waiting tasks again, in a new order: a fit's time depends on what preceded it.

        Warm fits keep their order, since each starts from an earlier one's answer.
        """
        tasks = list(self._repeated)
        if not self._spec.warm_start:
            Random(tasks[0].repeat).shuffle(tasks)
        self.submit(tasks)

    def _recall(self, task: Task, environments: Sequence[Environment]) -> Result | None:
        """The task's result, if it needs no fit in these environments."""
        if task.combination.skip:
            return Result(Status.SKIPPED, task.combination.skip)
        if result := self._from_journal(task, environments):
            self.reused += 1
        elif environments:
            threads = max(environment.threads for environment in environments)
            if reason := sure_timeout(task.combination, task.split, threads, self._spec.timeout):
                result = Result(Status.SKIPPED, reason)
        if result:
            self._observer.spared()
        return result

    def _record(self, task: Task, environment: Environment, result: Result) -> None:
        self._journal.append(_key(task, environment), result)
        if result.status is Status.SKIPPED:
            self._observer.spared()
        else:
            self._observer.fitted(task.combination.name)

    def _from_journal(self, task: Task, environments: Sequence[Environment]) -> Result | None:
        """The task's result, if one from these environments still stands."""
        if self._spec.force:
            return None
        keys = {_key(task, environment) for environment in environments}
        for result in filter(None, map(self._journal.latest, sorted(keys))):
            if task.combination.is_traced and result.trace is None:
                continue
            if result.status.has_answer or (
                result.status is Status.TIMEOUT and result.seconds >= self._spec.timeout
            ):
                return result
        return None


@contextmanager
def fitting(
    spec: Spec, combinations: Sequence[Combination], observer: Observer
) -> Iterator[CachedExecutor]:
    """Fits with the plugins of `combinations`. They go on while the block does other things."""
    plugins = list(
        dict.fromkeys(
            p for combination in combinations if not combination.skip for p in combination.plugins
        )
    )
    machines = (
        cluster(spec.scheduler, plugins, spec.jobs, spec.timeout, observer.gap)
        if spec.scheduler
        else this_machine(plugins, spec.jobs, spec.timeout, observer.gap)
    )
    with closing(Journal(local_folder())) as journal, machines as supply:
        fits = CachedExecutor(spec, journal, supply, observer)
        with fits.schedule.running():
            yield fits


def _key(task: Task, environment: Environment) -> str:
    repeat = [task.repeat] if task.repeat else []  # the first timing is the fit of a plain sweep
    return digest(
        task.combination.key, task.split, environment.signature(task.combination.plugins), *repeat
    )
