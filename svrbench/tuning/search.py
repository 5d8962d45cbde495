"""One search: a model and a kernel, on the training rows of one outer split."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError, describe
from svrbench.evaluation.ranking import pick
from svrbench.evaluation.results import Result, Status
from svrbench.execution.schedule import Task
from svrbench.planning.choices import Choice, choice_of
from svrbench.planning.options import TuneSpec
from svrbench.planning.scorer import Scorer
from svrbench.planning.space import Axis, Interval, axes, settled
from svrbench.training.preparation import TrainingRows, encode, learn
from svrbench.tuning.proposals import SEARCHES
from svrbench.tuning.trials import Trial

Steps = Generator[list[Task], list[Result], Result]
"""Yields tasks, is sent their results, and returns the winner's result on the test rows."""

_DRAWS = 200  # with no new point in this many, every one has been tried


class Search:
    """Tries points for `task`, whose case has an axis for each searched parameter."""

    def __init__(
        self,
        task: Task,
        inner: tuple[Table, Splitter],
        spec: TuneSpec,
        on_trial: Callable[[Trial], None],
    ) -> None:
        self.task, self._spec, self._on_trial = task, spec, on_trial
        case = task.case
        source, self._folds = replace(case.source, table=inner[0]), inner[1].folds or 0
        self._inner = replace(case, source=source, splitter=inner[1], recount=False)
        self._scorer = Scorer(only_ranking=True)
        self._axes: dict[tuple[Choice, str], Axis] = {
            (choice, name): axis for choice in case.choices for name, axis in axes(choice).items()
        }
        self._trials: list[Trial] = []
        self._tried: set[tuple[Any, ...]] = set()

    def steps(self) -> Steps:
        """The whole search."""
        nothing = {self._inner.column(*key): None for key in self._axes}
        if skip := self.task.case.skip:
            return Result(Status.SKIPPED, skip, chosen=nothing)
        try:
            start = self._start()
        except Exception as error:
            return Result(Status.FAILED, describe(error), chosen=nothing)
        proposer = SEARCHES[self._spec.search](len(self._axes), self._spec.seed)
        points = [start, *proposer.opening(self._spec.trials - 1)] if self._axes else [start]
        while points:
            yield from self._try(points)
            if len(self._trials) == self._spec.trials:
                break
            merits = [trial.cv_score.value if trial.cv_score else None for trial in self._trials]
            best_guess = proposer.after([trial.point for trial in self._trials], merits)
            guesses = (proposer.anywhere() if draw else best_guess for draw in range(_DRAWS))
            points = next(([p] for p in guesses if self._values(p) not in self._tried), [])

        records = tuple(trial.record() for trial in self._trials)
        winner = pick(self._trials, lambda trial: trial.cv_score, self._spec.sparse)
        if winner is None:
            return replace(self._failure(), chosen=nothing, trials=records)
        (result,) = yield [Task(settled(self.task.case, winner.chosen), self.task.split)]
        return replace(
            result,
            message=result.message or self._remarks(winner),
            metrics={**result.metrics, **self._metrics(winner)} if result.metrics else {},
            chosen=winner.chosen,
            trials=records,
        )

    def _start(self) -> Array:
        """The plugins' defaults as a point. Finding them also settles any relative axis."""
        kernel, resolved = self._inner.kernel, None
        if kernel and any(isinstance(a, Interval) and a.unit for a in self._axes.values()):
            table = self._inner.source.table
            rows = TrainingRows(np.arange(len(table.y)), table.weights)
            encodings = learn(table.columns, rows, self._inner.splitter.scales_features)
            x = encode(encodings, table.columns, rows.index)
            resolved = kernel.instance.resolve(x, rows.weights)
        positions = []
        for (choice, name), axis in self._axes.items():
            default = choice.plugin.parameters()[name].default
            if isinstance(axis, Interval) and axis.unit:
                if isinstance(default := getattr(resolved, name), str):
                    raise InputError(f"{choice.name} must give {name} a number in `resolve`.")
                self._axes[choice, name] = axis = axis.times(default)
            positions.append(axis.position(default))
        return np.array(positions)

    def _values(self, point: Array) -> tuple[Any, ...]:
        return tuple(axis.value(x) for axis, x in zip(self._axes.values(), point, strict=True))

    def _try(self, points: Sequence[Array]) -> Generator[list[Task], list[Result], None]:
        new = [v for v in dict.fromkeys(map(self._values, points)) if v not in self._tried]
        self._tried.update(new)
        columns, folds = [self._inner.column(*key) for key in self._axes], self._folds
        choices = [dict(zip(columns, values, strict=True)) for values in new]
        cases = [settled(self._inner, chosen) for chosen in choices]
        results = yield [Task(case, fold) for case in cases for fold in range(folds)]
        for index, (case, chosen) in enumerate(zip(cases, choices, strict=True)):
            pairs = zip(self._axes.values(), chosen.values(), strict=True)
            point = np.array([axis.position(value) for axis, value in pairs])
            scored = self._scorer.scored(case, results[index * folds :][:folds])
            lean = [replace(result, predicted=None) for result in scored]
            self._trials.append(Trial(case, chosen, point, lean))
            self._on_trial(self._trials[-1])

    def _failure(self) -> Result:
        status, _ = Counter(trial.status for trial in self._trials).most_common(1)[0]
        example = next(trial for trial in self._trials if trial.status is status)
        return Result(
            Status.FAILED if status.has_answer else status,
            f"None of the {len(self._trials)} trials worked. {example.complaint}",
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
        for ((choice, name), axis), x in zip(self._axes.items(), winner.point, strict=True):
            # The bottom of a range is usually "none of it", beyond which nothing changes.
            if isinstance(axis, Interval) and axis.log and x > 0.99:
                wider = f"{choice.name}.{name}={axis.low:g}:{10 * axis.high:g}"
                if not choice_of(choice.plugin, {name: 10 * axis.high}).refusal:
                    remarks.append(
                        f"The best {name} is at the top of its range: try --param {wider}."
                    )
        if failed := [trial for trial in self._trials if not trial.cv_score]:
            remarks.append(f"Some trials were left out as {failed[0].status}.")
        return " ".join(remarks)
