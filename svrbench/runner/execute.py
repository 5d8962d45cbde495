"""Carry out a sweep: reuse what the journal has, fit the rest, and log each finished case."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import asdict, dataclass, field, replace
from numbers import Real
from typing import Any

from svrbench.errors import TrackingError
from svrbench.results import Result, Status
from svrbench.runner.cases import Case, digest, varied
from svrbench.runner.machines.cluster import cluster
from svrbench.runner.machines.environment import Environment
from svrbench.runner.machines.machine import Machine, Supply, this_machine
from svrbench.runner.schedule import Schedule, Task
from svrbench.runner.spec import Spec
from svrbench.tracking.journal import Journal
from svrbench.tracking.location import chosen_uri, local_folder
from svrbench.tracking.runs import Run
from svrbench.tracking.store import Store


@dataclass
class Outcome:
    """What a sweep came to.

    Attributes
    ----------
    results
        Each case's result on each split.
    reused
        How many fits came from the journal.
    logging_error
        Why some cases have no run, if the store failed on the way.
    """

    results: dict[Case, list[Result]]
    run_ids: dict[Case, str] = field(default_factory=dict)
    reused: int = 0
    logging_error: TrackingError | None = None


def execute(spec: Spec, cases: list[Case], on_fit: Callable[[Case], None]) -> Outcome:
    """Run `cases`. `on_fit` is called once for each split of each, possibly from another thread."""
    outcome = Outcome({case: [] for case in cases})
    with closing(Journal(local_folder())) as journal, _machines(spec, cases) as supply:
        machines = supply()
        known: list[tuple[Task, Result]] = []
        waiting: list[Task] = []
        for case in sorted(cases, key=_walking_order) if spec.warm_start else cases:
            for task in (Task(case, split) for split in range(spec.n_splits)):
                if result := _without_fitting(task, machines, journal, spec):
                    known.append((task, result))
                    outcome.reused += not case.skip
                    on_fit(case)
                else:
                    waiting.append(task)

        def record(task: Task, environment: Environment, result: Result) -> None:
            journal.append(_key(task, environment), result)
            on_fit(task.case)

        schedule = Schedule(waiting, record)
        with schedule.running_on(machines):
            # Opened only now, so that MLflow's seconds of start-up pass while the lanes work.
            store = Store(chosen_uri(spec.tracking_uri), spec.experiment)
            store.lay_out(varied(cases))
            partial: dict[Case, dict[int, Result]] = {}
            for results in known, schedule.results(supply, patience=spec.timeout):
                for task, result in results:
                    fits = partial.setdefault(task.case, {})
                    fits[task.split] = result
                    if len(fits) == spec.n_splits:
                        _publish(task.case, partial.pop(task.case), spec, store, outcome)
        store.tidy()
    return outcome


def _machines(spec: Spec, cases: list[Case]) -> AbstractContextManager[Supply]:
    plugins = list(
        dict.fromkeys(plugin for case in cases if not case.skip for plugin in case.plugins)
    )
    if spec.scheduler:
        return cluster(spec.scheduler, plugins, spec.jobs, spec.timeout)
    return this_machine(plugins, spec.jobs, spec.timeout)


def _walking_order(case: Case) -> list[float]:
    """Small C first, and so on for each number of the model: each answer starts the next."""
    return [float(value) for value in case.model.values.values() if isinstance(value, Real)]


def _key(task: Task, environment: Environment) -> str:
    return digest(task.case.key, task.split, environment.signature(task.case.plugins))


def _without_fitting(
    task: Task, machines: Sequence[Machine], journal: Journal, spec: Spec
) -> Result | None:
    """The task's result, if it is skipped, or if one from a machine like ours still stands."""
    if task.case.skip:
        return Result(Status.SKIPPED, task.case.skip)
    keys = set() if spec.force else {_key(task, machine.environment) for machine in machines}
    for result in filter(None, map(journal.latest, sorted(keys))):
        if result.status.has_answer or (
            result.status is Status.TIMEOUT and result.seconds >= spec.timeout
        ):
            return result
    return None


def _publish(
    case: Case, fits: dict[int, Result], spec: Spec, store: Store, outcome: Outcome
) -> None:
    results = [result for _, result in sorted(fits.items())]
    # Only the run needs these, and thousands of cases should not hold them in memory.
    outcome.results[case] = [replace(result, sample=()) for result in results]
    if outcome.logging_error is None:
        run = Run(case.key, case.name, case.names | case.params, _context(case, spec), results)
        try:
            outcome.run_ids[case] = store.write(run)
        except TrackingError as error:
            outcome.logging_error = TrackingError(
                f"{error} The fits are safe in the journal: the same sweep will log them."
            )


def _context(case: Case, spec: Spec) -> dict[str, Any]:
    table, model = case.source.table, case.model.instance
    return {
        **asdict(case.splitter),
        "tol": case.tol,
        "warm_start": case.warm,
        "timeout": spec.timeout,
        "score": model.score().name if model else "",
        "data_hash": table.digest,
        "target": table.target,
        "features": "\n".join(table.features),
    }
