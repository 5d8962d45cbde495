"""Searches are generators that yield tasks, and are sent those tasks' results."""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from svrbench.evaluation.results import Result
from svrbench.execution.schedule import Task

_Value = TypeVar("_Value")
Steps: TypeAlias = Generator[list[Task], list[Result], _Value]


def together(each: Iterable[Steps[_Value]]) -> Steps[list[_Value]]:
    """Run several side by side, with one batch of all their tasks at a time, until all return."""
    running = dict(enumerate(each))
    replies: dict[int, Any] = dict.fromkeys(running)
    values: dict[int, _Value] = {}
    while True:
        batches = {}
        for at, reply in replies.items():
            try:
                batches[at] = running[at].send(reply)
            except StopIteration as end:
                values[at] = end.value
        if not batches:
            return [values[at] for at in running]
        results = iter((yield [task for batch in batches.values() for task in batch]))
        replies = {at: list(islice(results, len(batch))) for at, batch in batches.items()}
