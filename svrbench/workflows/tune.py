"""`svrbench.tune`, and the steps that it shares with the command."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from loky import cpu_count

from svrbench.api.scores import score_of
from svrbench.errors import InputError
from svrbench.execution.cached_executor import fitting
from svrbench.execution.schedule import Task
from svrbench.messages import note, warn
from svrbench.planning.candidates import cell_notes, plan_with_naive, with_candidates, with_cells
from svrbench.planning.choices import check_size
from svrbench.planning.combination import Combination
from svrbench.planning.options import TuneSpec
from svrbench.planning.sources import Source
from svrbench.planning.space import Axis, Searcher
from svrbench.planning.spec import build_spec
from svrbench.planning.splitting import inner_splits
from svrbench.tuning.driver import Contest, Driver, contests_at_once
from svrbench.tuning.folds import Folds
from svrbench.tuning.race import Heat, most_trials, race, race_folds
from svrbench.tuning.search import Search
from svrbench.tuning.steps import together
from svrbench.tuning.trials import Trial
from svrbench.workflows.baselines import against_baselines, is_non_svr_baseline
from svrbench.workflows.estimates import Work, estimate
from svrbench.workflows.progress import Progress
from svrbench.workflows.run_logger import RunLogger
from svrbench.workflows.sweep import announce, conclude, plan_table
from svrbench.workflows.winner import (
    TuningOutcome,
    TuningResults,
    check_saving,
    coverages,
    save_winner,
    winner_regressor,
)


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
        As in `sweep`. With no models and no kernels, svrbench tries its own candidates, and
        compares the best with the baselines `ridge` and `boosting`.
    params
        For each parameter, a value that fixes it, a list to choose from, or a range such as
        `(0.1, 100)` or `"lin:0.1:100"`. The others are searched over the ranges that their plugins
        declare.
    trials
        How many sets of parameters each search tries. The default is 30.
    save
        A file for the overall winner, refitted on all rows. `svrbench.load` reads it.
    **options
        Any other flag that `svrbench tune --help` lists, as a keyword, such as `target`.

    Returns
    -------
    DataFrame
        As from `sweep`, with one row for each winner and outer split. Its attribute `winner` is
        the best of them as a regressor, fitted on all rows.
    """
    given = {"data": data, "models": models, "kernels": kernels, "params": params}
    built = build_spec(TuneSpec, spec, **given, trials=trials, save=save, **options)
    combinations = plan_searches(built)
    announce(combinations, progress=progress)
    for sentence in cell_notes(combinations, built) if progress else ():
        note(sentence)
    if progress and (sentence := tuning_estimate(built, combinations)):
        note(sentence)
    if dry_run:
        return plan_table(combinations).map(
            lambda cell: str(cell) if isinstance(cell, Axis) else cell
        )
    outcome = run_searches(built, combinations, progress=progress)
    saved = save_winner(built, outcome, progress=progress) if built.save else None
    for problem in saved.problems if saved else ():
        warn(problem, stacklevel=2)
    if progress:
        of_model = [*coverages(outcome, saved), *saved.serving_notes()] if saved else []
        for sentence in filter(None, [*against_baselines(outcome), *of_model]):
            note(sentence)
    table = TuningResults(conclude(outcome))
    vars(table)["_fit_winner"] = partial(winner_regressor, outcome, saved, progress=progress)
    return table


def plan_searches(spec: TuneSpec) -> list[Combination]:
    """One combination for each model and kernel, once all that can be refused has been checked."""
    settings = {name: getattr(spec, name) for name in ("search", "trials", "inner_folds", "sparse")}
    settings |= {} if spec.score is None else {"score": score_of(spec.score).title}
    settings |= {"race": True} if spec.is_race else {}
    settings |= {"time_budget": spec.time_budget} if spec.time_budget else {}
    planned = plan_with_naive(with_candidates(spec), Searcher(fixed_baselines=spec.is_race))
    combinations = [
        replace(with_cells(combination, spec), search=settings) for combination in planned
    ]
    check_size(most_fits(spec, combinations))
    if spec.save:
        check_saving(combinations)
    return combinations


def inner_folds(spec: TuneSpec, combination: Combination) -> int:
    """Return how many folds score a trial. It refuses training rows that are too few."""
    last = combination.n_splits - 1  # in time, it has the fewest rows
    folds = Folds(
        *inner_splits(combination.source.table, combination.splitter, last, spec.inner_folds)
    )
    try:
        folds.splitter.train_rows(folds.table, folds.count - 1)
    except InputError as error:
        raise InputError(
            f"The training rows of {folds.table.name} do not divide into {folds.count} folds. "
            f"Lower --inner-folds{', --horizon or --gap' * bool(combination.splitter.gap)}, "
            "or add rows."
        ) from error
    return (race_folds(folds)[1] if spec.is_race else folds).count


def most_fits(spec: TuneSpec, combinations: Sequence[Combination]) -> int:
    """The fits of these combinations, if no search runs out of points."""
    fits = 0
    for own in _by_source(combinations):
        trials = most_trials(len(own), spec.trials) if spec.is_race else len(own) * spec.trials
        finals = len(own) * spec.timing_repeats
        fits += own[0].n_splits * (trials * inner_folds(spec, own[0]) + finals)
    return fits


def tuning_estimate(spec: TuneSpec, combinations: Sequence[Combination]) -> str:
    """Return how long these searches may take and what shortens them, or "" if they are short."""
    trials, finals = [], []
    for own in _by_source([combination for combination in combinations if not combination.skip]):
        first = last = Folds(
            *inner_splits(own[0].source.table, own[0].splitter, 0, spec.inner_folds)
        )
        each, splits = spec.trials, own[0].n_splits
        if spec.is_race:
            (first, last), each = race_folds(first), most_trials(len(own), each) // len(own)
        for combination in own:
            # In a race, the first candidate stands for the winner, which alone gets all rows.
            rows = (
                last.train_rows
                if spec.is_race and combination is not own[0]
                else combination.train_rows
            )
            if combination.kernel or not spec.is_race:
                trials.append(Work(combination, first.train_rows, splits * first.count * each))
            if spec.is_race and (combination is own[0] or not combination.kernel):
                trials.append(Work(combination, last.train_rows, splits * last.count))
            finals.append(
                Work(
                    combination,
                    rows if combination.kernel else combination.train_rows,
                    combination.n_fits,
                )
            )
    if spec.time_budget:
        searching = sum(work.count * work.seconds for work in trials) / cpu_count()
        return estimate(
            spec, finals, "a lower --time-budget", besides=min(searching, spec.time_budget)
        )
    return estimate(spec, trials + finals, "--time-budget, or fewer --trials")


def run_searches(
    spec: TuneSpec, combinations: list[Combination], *, progress: bool
) -> TuningOutcome:
    """Run each search on each outer split, and write the files that the spec names."""
    leader, predictions = _Leader(), {}
    most = most_fits(spec, [combination for combination in combinations if not combination.skip])
    line = Progress(most, at_most=True, headline=lambda: leader.text)
    with line.shown(progress), fitting(spec, combinations, line) as fits:
        searches = Driver(
            fits, _each_search(spec, combinations, leader, partial(contests_at_once, fits))
        )
        logger = RunLogger(spec, combinations)
        for task, result in searches.results():
            logger.add(task, result)
            if task.split == 0 and result.predicted is not None:
                predictions[task.combination] = result.predicted
    return TuningOutcome(**vars(logger.close(fits.reused)), first_predictions=predictions)


class _Leader:
    """The best trial so far, in words, among those that share the latest one's data and score."""

    def __init__(self) -> None:
        self._best: dict[tuple[str, str], Trial] = {}
        self.text = ""

    def consider(self, trial: Trial) -> None:
        if trial.cv_score:
            title = trial.combination.score.title
            best = self._best.setdefault((trial.combination.source.table.name, title), trial)
            if best.cv_score and trial.cv_score.value > best.cv_score.value:
                best = self._best[trial.combination.source.table.name, title] = trial
            self.text = f"best so far: {best.combination.name}, inner {title} {best.score:.4g}"


def _by_source(combinations: Sequence[Combination]) -> list[list[Combination]]:
    """The combinations on each table, apart for each tolerance: a race is among those of one."""
    groups: dict[tuple[Source, float], list[Combination]] = {}
    for combination in combinations:
        groups.setdefault((combination.source, combination.tol), []).append(combination)
    return list(groups.values())


def _each_search(
    spec: TuneSpec, combinations: list[Combination], leader: _Leader, at_once: Callable[[], int]
) -> Iterator[Contest]:
    """Those on the same rows come together, and share one copy of them."""
    contests = sum(
        own[0].n_splits * (1 if spec.is_race else len(own)) for own in _by_source(combinations)
    )
    deadlines = _deadlines(spec.time_budget or math.inf, contests, at_once)

    def each_split(combination: Combination) -> Iterator[tuple[int, Folds]]:
        for split in range(combination.n_splits):
            yield (
                split,
                Folds(
                    *inner_splits(
                        combination.source.table, combination.splitter, split, spec.inner_folds
                    )
                ),
            )

    def heats(tasks: Sequence[Sequence[Task]]) -> Iterator[Heat]:
        for split, folds in each_split(tasks[0][0].combination):
            first, final = race_folds(folds)
            settings = spec, leader.consider, next(deadlines)
            svrs = [
                Search(t, first, *settings)
                for t in tasks[split]
                if not is_non_svr_baseline(t.combination)
            ]
            others = tasks[split][len(svrs) :]
            yield Heat(svrs, [Search(t, final, *settings, to_compare=True) for t in others], final)

    for own in _by_source(combinations):
        if spec.is_race:
            ordered = sorted(own, key=is_non_svr_baseline)
            tasks = [
                [Task(combination, split) for combination in ordered]
                for split in range(own[0].n_splits)
            ]
            yield [task for heat in tasks for task in heat], race(heats(tasks), spec)
            continue
        for split, folds in each_split(own[0]):
            for combination in own:
                search = Search(
                    Task(combination, split), folds, spec, leader.consider, next(deadlines)
                )
                yield [search.task], together([search.run()])


def _deadlines(budget: float, contests: int, at_once: Callable[[], int]) -> Iterator[float]:
    """As each contest starts, the end of its fair share of the time that is left."""
    end = time.monotonic() + budget
    for waiting in range(contests, 0, -1):
        now = time.monotonic()
        yield now + (end - now) * min(1, at_once() / waiting)
