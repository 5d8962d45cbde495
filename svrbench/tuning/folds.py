"""The inner folds on which trials are scored, in full or on a sample of their rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from svrbench.arrays import Index
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.execution.schedule import Task
from svrbench.planning.combination import Combination


@dataclass(frozen=True, eq=False)
class Folds:
    """Training rows of an outer split, and the splitter that divides them.

    `sampled_rows` is the most training rows that a fold may have, if they are a sample.
    """

    table: Table
    splitter: Splitter
    sampled_rows: int | None = None

    @property
    def count(self) -> int:
        """How many folds there are."""
        return self.splitter.folds or 0

    @cached_property
    def train_rows(self) -> int:
        """The most training rows that a fold has."""
        return max(self.splitter.train_rows(self.table, fold) for fold in {0, self.count - 1})

    def combination(self, outer: Combination) -> Combination:
        """The combination that is `outer` on these folds."""
        source = replace(outer.source, table=self.table)
        own = {"splitter": self.splitter, "train_rows": self.train_rows, "is_trial": True}
        return replace(outer, source=source, **own)  # type: ignore[arg-type]

    def sampled(self, train_rows: int, test_rows: int) -> Self:
        """As few of the folds as test `test_rows` in all, each on at most `train_rows`.

        There are always two, for a standard error. The test rows do not depend on `train_rows`, so
        scores from samples of any size are of the same rows.
        """
        if len(self.table.y) <= test_rows and self.train_rows <= train_rows:
            return self
        pairs: list[tuple[Index, Index]] = []
        for fold in range(self.count):
            if len(pairs) < 2 or sum(len(test) for _, test in pairs) < test_rows:
                train, test = self.splitter.rows(self.table, fold)
                pairs.append((_sample(train, train_rows), _sample(test, test_rows)))
        splitter = replace(self.splitter, kind="given", folds=len(pairs))
        return type(self)(_with_splits(self.table, pairs), splitter, train_rows)


def on_sample(task: Task, train_rows: int) -> Task:
    """The task with a sample of its training rows, and all of its test rows."""
    combination = task.combination
    train, test = combination.splitter.rows(combination.source.table, task.split)
    table = _with_splits(combination.source.table, [(_sample(train, train_rows), test)])
    splitter = replace(combination.splitter, kind="given", folds=None)
    source = replace(combination.source, table=table)
    return Task(replace(combination, source=source, splitter=splitter, train_rows=train_rows), 0)


def _with_splits(table: Table, pairs: list[tuple[Index, Index]]) -> Table:
    """Those rows of the table that these splits use, with the splits."""
    used = np.unique(np.concatenate([side for pair in pairs for side in pair]))
    splits = tuple((used.searchsorted(train), used.searchsorted(test)) for train, test in pairs)
    return replace(table.take(used), splits=splits, test_rows=0)


def _sample(rows: Index, most: int) -> Index:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
