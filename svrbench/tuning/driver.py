"""Keep enough searches under way to fill the workers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from svrbench.evaluation.results import Result
from svrbench.execution.cached_executor import CachedExecutor
from svrbench.execution.schedule import Task
from svrbench.tuning.steps import Steps

Contest = tuple[list[Task], Steps[list[Result]]]
"""The tasks of one search or of one race, and the steps that return a result for each."""

FEWEST_AT_ONCE = 3  # while one works out its next trial, the others keep workers busy


@dataclass
class _Batch:
    """The tasks that one contest is waiting for."""

    contest: Contest
    tasks: list[Task]
    results: dict[Task, Result] = field(default_factory=dict)


def contests_at_once(fits: CachedExecutor) -> int:
    """How many contests are kept under way on the workers that there are now."""
    return max(FEWEST_AT_ONCE, sum(len(machine.workers) for machine in fits.schedule.machines))


class Driver:
    """Runs the steps of contests on `fits`."""

    def __init__(self, fits: CachedExecutor, waiting: Iterator[Contest]) -> None:
        self._fits, self._waiting = fits, waiting
        self._batches: dict[Task, _Batch] = {}
        self._ended: list[tuple[Task, Result]] = []
        self._under_way = 0
        self._start_more()

    def results(self) -> Iterator[tuple[Task, Result]]:
        """Each search's task and its winner's result, as it ends."""
        for task, result in self._fits.results():
            batch = self._batches.pop(task)
            batch.results[task] = result
            if len(batch.results) == len(batch.tasks):
                self._advance(batch.contest, [batch.results[own] for own in batch.tasks])
                self._start_more()
            while self._ended:
                yield self._ended.pop()
        yield from self._ended

    def _start_more(self) -> None:
        while self._under_way < contests_at_once(self._fits) and (
            contest := next(self._waiting, None)
        ):
            self._under_way += 1
            self._advance(contest, None)

    def _advance(self, contest: Contest, results: Any) -> None:
        tasks, steps = contest
        try:
            batch = _Batch(contest, steps.send(results))
        except StopIteration as end:
            self._under_way -= 1
            self._ended += zip(tasks, end.value, strict=True)
        else:
            self._batches.update(dict.fromkeys(batch.tasks, batch))
            self._fits.submit(batch.tasks)
