"""`svrbench.tune`, and the steps that it shares with the command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.api.scores import score_of
from svrbench.errors import InputError
from svrbench.evaluation.results import Result
from svrbench.execution.cached_executor import CachedExecutor, fitting
from svrbench.execution.schedule import Task
from svrbench.messages import warn
from svrbench.planning.cases import Case, plan
from svrbench.planning.choices import check_size
from svrbench.planning.options import TuneSpec
from svrbench.planning.space import Axis, Searcher
from svrbench.planning.spec import build_spec
from svrbench.planning.splitting import inner_splits
from svrbench.tuning.search import Search, Steps
from svrbench.tuning.trials import Trial
from svrbench.workflows.fit import regressor_of
from svrbench.workflows.progress import progress_bar
from svrbench.workflows.run_logger import RunLogger, SweepResult
from svrbench.workflows.sweep import announce, conclude, plan_table
from svrbench.workflows.winner import TuningResults, check_saving, required_winner, save_winner

_FEWEST_AT_ONCE = 3  # searches: while one works out its next trial, the others keep lanes busy


def tune(
    spec: str | Path | None = None,
    *,
    data: Any = None,
    models: Sequence[Any] | str | None = None,
    kernels: Sequence[Any] | str | None = None,
    params: Mapping[str, Any] | None = None,
    trials: int | None = None,
    save: str | Path | None = None,
    dry_run: bool = False,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Search the parameters of each model and kernel, and score each winner on unseen rows.

    Parameters
    ----------
    spec, data, models, kernels, dry_run, progress
        As in `sweep`.
    params
        For each parameter, a value that fixes it, a list to choose from, or a range such as
        `(0.1, 100)` or `"lin:0.1:100"`. The others are searched over the ranges that their plugins
        declare.
    trials
        How many points each search tries (30).
    save
        A file for the overall winner, refitted on all rows. `svrbench.load` reads it.
    **options
        Any other flag of the command, such as `target`, `repeats`, `search` or `sparse`.

    Returns
    -------
    DataFrame
        As from `sweep`, with one row for each winner and outer split. Its attribute `winner` is
        the best of them as a regressor, fitted on all rows.
    """
    given = {"data": data, "models": models, "kernels": kernels, "params": params}
    built = build_spec(TuneSpec, spec, **given, trials=trials, save=save, **options)
    cases = plan_searches(built)
    announce(cases, progress=progress)
    if dry_run:
        return plan_table(cases).map(lambda cell: str(cell) if isinstance(cell, Axis) else cell)
    outcome = run_searches(built, cases, progress=progress)
    saved = save_winner(built, outcome) if built.save else None
    for warning in filter(None, [saved and saved.warning, saved and saved.logging_error]):
        warn(str(warning), stacklevel=2)
    table = TuningResults(conclude(outcome))
    vars(table)["_fit_winner"] = lambda: regressor_of(required_winner(outcome)[0], saved)
    return table


def plan_searches(spec: TuneSpec) -> list[Case]:
    """One case for each model and kernel, once all that can be refused has been checked."""
    settings = {name: getattr(spec, name) for name in ("search", "trials", "inner_folds", "sparse")}
    settings |= {} if spec.score is None else {"score": score_of(spec.score).title}
    cases = [replace(case, search=settings) for case in plan(spec, Searcher())]
    check_size(most_fits(spec, cases))
    if spec.save:
        check_saving(cases)
    return cases


def inner_folds(spec: TuneSpec, case: Case) -> int:
    """How many folds score a trial of this case. It refuses training rows that are too few."""
    last = case.n_splits - 1  # in time, it has the fewest rows
    table, splitter = inner_splits(case.source.table, case.splitter, last, spec.inner_folds)
    folds = splitter.folds or 0
    try:
        splitter.train_rows(table, folds - 1)
    except InputError as error:
        raise InputError(
            f"The training rows of {table.name} do not divide into {folds} folds. "
            "Lower --inner-folds, or add rows."
        ) from error
    return folds


def most_fits(spec: TuneSpec, cases: Sequence[Case]) -> int:
    """The fits of these cases, if no search runs out of points."""
    folds = {
        source: inner_folds(spec, case) for source, case in {c.source: c for c in cases}.items()
    }
    return sum(case.n_splits * (spec.trials * folds[case.source] + 1) for case in cases)


def run_searches(spec: TuneSpec, cases: list[Case], *, progress: bool) -> SweepResult:
    """Run each case's search on each outer split, and write the files that the spec names."""
    leader = _Leader()
    with (
        progress_bar(most_fits(spec, cases), progress) as advance,
        fitting(spec, cases, lambda case: advance(leader.text or case.name)) as fits,
    ):
        searches = _Searches(fits, _each_search(spec, cases, leader))
        logger = RunLogger(spec, cases)
        for task, result in searches.results():
            logger.add(task, result)
    return logger.close(fits.reused)


class _Leader:
    """The best trial so far, in words, among those that share the latest one's data and score."""

    def __init__(self) -> None:
        self._best: dict[tuple[str, str], Trial] = {}
        self.text = ""

    def consider(self, trial: Trial) -> None:
        if trial.cv_score:
            title = trial.case.score.title
            best = self._best.setdefault((trial.case.source.table.name, title), trial)
            if best.cv_score and trial.cv_score.value > best.cv_score.value:
                best = self._best[trial.case.source.table.name, title] = trial
            self.text = f"best so far: {best.case.name}, inner {title} {best.score:.4g}"


def _each_search(spec: TuneSpec, cases: list[Case], leader: _Leader) -> Iterator[Search]:
    """Those on the same rows come together, and share one copy of them."""
    for source in dict.fromkeys(case.source for case in cases):
        own = [case for case in cases if case.source is source]
        for split in range(own[0].n_splits):
            inner = inner_splits(source.table, own[0].splitter, split, spec.inner_folds)
            yield from (Search(Task(case, split), inner, spec, leader.consider) for case in own)


@dataclass
class _Batch:
    """The tasks that one search is waiting for."""

    search: Search
    steps: Steps
    tasks: list[Task]
    results: dict[Task, Result] = field(default_factory=dict)


class _Searches:
    """Keeps enough searches under way to fill the lanes."""

    def __init__(self, fits: CachedExecutor, waiting: Iterator[Search]) -> None:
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
                self._advance(batch.search, batch.steps, [batch.results[t] for t in batch.tasks])
                self._start_more()
            while self._ended:
                yield self._ended.pop()
        yield from self._ended

    def _start_more(self) -> None:
        wanted = max(_FEWEST_AT_ONCE, sum(len(m.lanes) for m in self._fits.schedule.machines))
        while self._under_way < wanted and (search := next(self._waiting, None)):
            self._under_way += 1
            self._advance(search, search.steps(), None)

    def _advance(self, search: Search, steps: Steps, results: Any) -> None:
        try:
            batch = _Batch(search, steps, steps.send(results))
        except StopIteration as end:
            self._under_way -= 1
            self._ended.append((search.task, end.value))
        else:
            self._batches.update(dict.fromkeys(batch.tasks, batch))
            self._fits.submit(batch.tasks)
