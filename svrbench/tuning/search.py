"""One search: a model and a kernel, on the training rows of one outer split."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from svrbench.api.kernel import SumKernel
from svrbench.api.training_options import TrainingOptions, settable
from svrbench.arrays import Array
from svrbench.data.table import Table
from svrbench.errors import InputError, describe
from svrbench.evaluation.ranking import pick
from svrbench.evaluation.results import Result, Status
from svrbench.execution.schedule import OUT_OF_TIME, Task
from svrbench.planning.choices import Choice, choice_of
from svrbench.planning.options import TuneSpec
from svrbench.planning.scorer import Scorer
from svrbench.planning.space import Axis, Interval, Listed, axes, settled
from svrbench.training.preparation import Scaling, TrainingRows, encode, learn
from svrbench.training.sparse_rows import rows_for
from svrbench.training.transforms import is_skewed_column, is_skewed_target
from svrbench.tuning.folds import Folds, on_sample
from svrbench.tuning.proposals import SEARCHES, RandomSearch
from svrbench.tuning.steps import Steps
from svrbench.tuning.trials import Trial

_CUT_SHORT = "The time budget cut its search short."
_NO_TRIAL = "The time budget ran out, so it has no inner score."
_DRAWS = 200  # with no new point in this many, every one has been tried

Values = dict[str, Any]
"""A value for each searched parameter, by its column in the results."""


class Search:
    """Tries points for `task`, whose combination has an axis for each searched parameter.

    After the `deadline`, by `time.monotonic`, it starts no trial but its first. If it is only there
    `to_compare` with, it cannot win and so needs no inner score: it then skips even that one.
    """

    def __init__(
        self,
        task: Task,
        folds: Folds,
        spec: TuneSpec,
        on_trial: Callable[[Trial], None],
        deadline: float,
        *,
        to_compare: bool = False,
    ) -> None:
        self._deadline, self._ran_out = deadline, False
        self._first_deadline = deadline if to_compare else math.inf
        self.task, self._spec, self._on_trial, self._folds = task, spec, on_trial, folds
        self._inner = folds.combination(task.combination)
        self._scorer = Scorer(only_ranking=True)
        self._owners: dict[str, tuple[Choice, str]] = {
            task.combination.column(choice, name): (choice, name)
            for choice in task.combination.choices
            for name in axes(choice)
        }
        self._axes: dict[str, Axis] = {}
        self._start: Values = dict.fromkeys(self._owners)
        self._trials: list[Trial] = []
        self._proposer: RandomSearch | None = None
        self._opening: list[Array] = []
        self._obstacle = (
            Result(Status.SKIPPED, task.combination.skip) if task.combination.skip else None
        )
        try:
            if self.can_run:
                self._settle_axes()
        except Exception as error:
            self._obstacle = Result(Status.FAILED, describe(error))

    @property
    def can_run(self) -> bool:
        """Whether there is anything to fit."""
        return self._obstacle is None

    @property
    def starts_well(self) -> bool:
        """Whether its kernel is a sum with learned weights, whose defaults are near the best."""
        kernel = self.task.combination.kernel
        is_sum = kernel is not None and issubclass(kernel.plugin, SumKernel)
        is_learned = kernel is not None and kernel.options.get("widths") == "learned"
        return is_sum and is_learned and not self._spec.sparse  # a sparse model lies elsewhere

    @property
    def winner(self) -> Trial | None:
        """The best trial on the latest folds, or the sparsest that is as good."""
        return pick(self._latest, lambda trial: trial.cv_score, self._spec.sparse)

    def listed(self, name: str) -> tuple[Any, ...]:
        """The values among which it chooses the parameter `name`, if it has a list of them."""
        axis = self._axes.get(name)
        return axis.values if isinstance(axis, Listed) else ()

    def start_from(self, values: Mapping[str, Any]) -> None:
        """Start with these values, for the parameters that it searches."""
        for column in values.keys() & self._axes.keys():
            axis = self._axes[column]
            self._start[column] = axis.value(axis.position(values[column]))

    def fix(self, values: Mapping[str, Any]) -> None:
        """Keep these values from now on, for the parameters that it searches."""
        self.start_from(values)
        self._axes = {column: axis for column, axis in self._axes.items() if column not in values}

    def run(self) -> Steps[Result]:
        """The whole search."""
        yield from self.explore(self._spec.trials)
        return (yield from self.conclude())

    def explore(self, trials: int) -> Steps[None]:
        """Go on until it has made `trials` trials, or has tried every point."""
        if not self.can_run:
            return
        if self._proposer is None:
            self._proposer = SEARCHES[self._spec.search](len(self._axes), self._spec.seed)
            self._opening = self._proposer.opening(self._spec.trials - 1) if self._axes else []
        changes = [{}, *map(self._values, self._opening[: max(trials - 1, 0)])]
        while changes:
            yield from self.attempt(changes)
            is_done = self._ran_out or len(self._comparable) >= trials
            changes = [] if is_done else self._next(self._proposer)

    def attempt(self, changes: Sequence[Values]) -> Steps[list[Trial | None]]:
        """Score the start with each of these changes: once only, and only if there is time."""
        wanted = [self._start | change for change in changes]
        known = {_key(trial.chosen): trial for trial in self._latest}
        new = {key: chosen for chosen in wanted if (key := _key(chosen)) not in known}
        combinations, count = (
            [settled(self._inner, chosen) for chosen in new.values()],
            self._folds.count,
        )
        first = self._deadline if self._trials else self._first_deadline
        deadlines = [self._deadline if at else first for at in range(len(combinations))]
        pairs = zip(combinations, deadlines, strict=True)
        tasks = [
            Task(combination, fold, deadline)
            for combination, deadline in pairs
            for fold in range(count)
        ]
        results = (yield tasks) if tasks else []
        for index, (combination, (key, chosen)) in enumerate(
            zip(combinations, new.items(), strict=True)
        ):
            if any(result is OUT_OF_TIME for result in results[index * count :][:count]):
                self._ran_out = True
                continue
            scored = self._scorer.scored(combination, results[index * count :][:count])
            known[key] = Trial(
                combination, chosen, [replace(own, predicted=None) for own in scored]
            )
            self._trials.append(known[key])
            self._on_trial(known[key])
        return [known.get(_key(chosen)) for chosen in wanted]

    def promote(self, folds: Folds) -> Steps[None]:
        """Score its winner on larger `folds`. If that fails, the earlier score stands."""
        if folds is not self._folds and (winner := self.winner):
            earlier = self._folds, self._inner
            self._folds, self._inner = folds, folds.combination(self.task.combination)
            yield from self.attempt([dict(winner.chosen)])
            if self.winner is None:
                self._folds, self._inner = earlier

    def conclude(self, *, on_all_rows: bool = True) -> Steps[Result]:
        """Fit its winner, and return the result on the test rows.

        Unless it is `on_all_rows`, it is fitted to no more rows than a large table's sample has.
        """
        nothing = dict.fromkeys(self._owners)
        if self._obstacle:
            return replace(self._obstacle, chosen=nothing)
        if not self._trials:
            (result,) = yield [Task(settled(self.task.combination, self._start), self.task.split)]
            return replace(result, message=result.message or _NO_TRIAL, chosen=self._start)
        records = tuple(trial.record() for trial in self._trials)
        if (winner := self.winner) is None:
            return replace(self._failure(), chosen=nothing, trials=records)
        task = Task(settled(self.task.combination, winner.chosen), self.task.split)
        rows, remarks = self._folds.sampled_rows, self._remarks(winner)
        if not on_all_rows and rows and rows < task.combination.train_rows:
            task = on_sample(task, rows)
            remarks = f"It lost the race early, so it was fitted to {rows:,} of the training rows."
            remarks += f" {_CUT_SHORT}" * self._ran_out
        (result,) = yield [task]
        return replace(
            result,
            message=result.message or remarks,
            metrics={**result.metrics, **self._metrics(winner)} if result.metrics else {},
            chosen=winner.chosen,
            trials=records,
        )

    @property
    def _latest(self) -> list[Trial]:
        """The trials on the present folds."""
        return [trial for trial in self._trials if trial.combination.source is self._inner.source]

    @property
    def _comparable(self) -> list[Trial]:
        """Those of the latest trials that differ only along the axes."""
        fixed = self._start.keys() - self._axes.keys()
        return [t for t in self._latest if all(t.chosen[c] == self._start[c] for c in fixed)]

    def _settle_axes(self) -> None:
        """Give each axis its values on these rows, and start from the plugins' defaults."""
        table = self._folds.table
        for column, (choice, name) in self._owners.items():
            axis, default = choice.values[name], settable(choice.plugin)[name].default
            if isinstance(axis, Interval) and axis.unit:
                if isinstance(default := getattr(self._resolved_kernel, name), str):
                    raise InputError(f"{choice.name} must give {name} a number in `resolve`.")
                axis = axis.times(default)
            elif isinstance(axis, Listed) and axis.is_auto and not _is_skewed(name, table):
                axis = Listed((default,))
            self._start[column] = axis.value(axis.position(default))
            if not (isinstance(axis, Listed) and len(axis.values) == 1):
                self._axes[column] = axis

    @cached_property
    def _resolved_kernel(self) -> Any:
        assert self._inner.kernel is not None
        table = self._folds.table
        rows = TrainingRows(np.arange(len(table.y)), table.weights)
        kernel = self._inner.kernel.instance
        has_intercept = self._inner.model.options.get("fit_intercept") is not False
        options = TrainingOptions(fit_intercept=has_intercept)
        scaling = Scaling.of(self._inner.splitter.scale, options, kernel)
        x = encode(learn(table.columns, rows, scaling), table.columns, rows.index)
        return kernel.resolve(rows_for(kernel, x), rows.weights)

    def _values(self, point: Array) -> Values:
        return {c: axis.value(x) for (c, axis), x in zip(self._axes.items(), point, strict=True)}

    def _point(self, trial: Trial) -> Array:
        return np.array([axis.position(trial.chosen[c]) for c, axis in self._axes.items()])

    def _next(self, proposer: RandomSearch) -> list[Values]:
        """The most promising point that is new, if any is left."""
        if not self._axes:
            return []
        trials = self._comparable
        merits = [trial.cv_score.value if trial.cv_score else None for trial in trials]
        best_guess = proposer.after([self._point(trial) for trial in trials], merits)
        guesses = (self._values(proposer.anywhere() if n else best_guess) for n in range(_DRAWS))
        tried = {_key(trial.chosen) for trial in trials}
        return next(([guess] for guess in guesses if _key(self._start | guess) not in tried), [])

    def _failure(self) -> Result:
        status, _ = Counter(trial.status for trial in self._trials).most_common(1)[0]
        example = next(trial for trial in self._trials if trial.status is status)
        return Result(
            Status.FAILED if status.has_answer else status,
            f"No trial worked. {example.complaint}",
        )

    def _metrics(self, winner: Trial) -> dict[str, float]:
        record = winner.record()
        return {
            "inner_score": record["inner_score"],
            "inner_se": record["inner_se"],
            "search_time": sum(fold.seconds for trial in self._trials for fold in trial.folds),
        }

    def _remarks(self, winner: Trial) -> str:
        remarks = []
        for (column, axis), x in zip(self._axes.items(), self._point(winner), strict=True):
            choice, name = self._owners[column]
            # The bottom of a range is usually "none of it", beyond which nothing changes.
            if isinstance(axis, Interval) and axis.log and x > 0.99:
                wider = f"{choice.name}.{name}={axis.low:g}:{10 * axis.high:g}"
                if not choice_of(choice.plugin, {name: 10 * axis.high}).refusal:
                    remarks.append(
                        f"The best {name} is at the top of its range: try --param {wider}."
                    )
        if self._ran_out:
            remarks.append(_CUT_SHORT)
        if failed := [trial for trial in self._trials if not trial.cv_score]:
            remarks.append(f"Some trials were left out as {failed[0].status}.")
        return " ".join(remarks)


def _key(chosen: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple(chosen.values())


def _is_skewed(transform: str, table: Table) -> bool:
    """Whether the table has anything for the transform of this name to mend."""
    if transform == "target_transform":
        return is_skewed_target(table.y)
    return any(is_skewed_column(c.values) for c in table.columns if c.kind != "category")
