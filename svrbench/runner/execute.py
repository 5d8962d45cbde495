"""Carry out a sweep: reuse what the journal has, fit the rest, and log each finished case."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

from loky import cpu_count

from svrbench.errors import TrackingError
from svrbench.results import Result, Status
from svrbench.runner.cases import Case, varied
from svrbench.runner.fingerprint import Environment, digest
from svrbench.runner.lane import Lane
from svrbench.runner.schedule import Task, running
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

    results: dict[Case, list[Result]] = field(default_factory=dict)
    run_ids: dict[Case, str] = field(default_factory=dict)
    reused: int = 0
    logging_error: TrackingError | None = None


def execute(spec: Spec, cases: list[Case], on_fit: Callable[[Case], None]) -> Outcome:
    """Run `cases`. `on_fit` is called once for each split of each, possibly from another thread."""
    jobs = spec.jobs or cpu_count()
    environment = Environment(threads=max(1, cpu_count() // jobs))
    outcome = Outcome()
    found: dict[Case, dict[int, Result]] = {case: {} for case in cases}

    with closing(Journal(local_folder())) as journal:
        tasks = []
        for case in cases:
            code = environment.key([choice.plugin for choice in case.choices])
            for split in range(spec.n_splits):
                task = Task(case, split, digest(case.key, code, split))
                if result := _without_fitting(task, journal, spec):
                    found[case][split] = result
                    outcome.reused += not case.skip
                    on_fit(case)
                else:
                    tasks.append(task)

        def record(task: Task, result: Result) -> None:
            journal.append(task.key, result)
            on_fit(task.case)

        def publish(case: Case) -> None:
            if len(found[case]) < spec.n_splits:
                return
            results = outcome.results[case] = [result for _, result in sorted(found[case].items())]
            context = _context(case, environment) | {"jobs": jobs, "timeout": spec.timeout}
            run = Run(case.key, case.name, case.names | case.params, context, results)
            if outcome.logging_error is None:
                try:
                    outcome.run_ids[case] = store.write(run)
                except TrackingError as error:
                    outcome.logging_error = TrackingError(
                        f"{error} The fits are safe in the journal: the same sweep will log them."
                    )

        lanes = [Lane(environment.threads, spec.timeout) for _ in range(min(jobs, len(tasks)))]
        with running(tasks, lanes, record) as finished:
            # Opened only now, so that MLflow's seconds of start-up pass while the lanes work.
            store = Store(chosen_uri(spec.tracking_uri), spec.experiment)
            store.lay_out(varied(cases))
            for case in cases:
                publish(case)
            for task, result in finished:
                found[task.case][task.split] = result
                publish(task.case)

    outcome.results = {case: outcome.results[case] for case in cases}
    return outcome


def _without_fitting(task: Task, journal: Journal, spec: Spec) -> Result | None:
    """The task's result, if it is skipped or if the journal has one that still stands."""
    if task.case.skip:
        return Result(Status.SKIPPED, task.case.skip)
    result = None if spec.force else journal.latest(task.key)
    if result is None or result.status.has_answer:
        return result
    return result if result.status is Status.TIMEOUT and result.seconds >= spec.timeout else None


def _context(case: Case, environment: Environment) -> dict[str, Any]:
    table = case.source.table
    model = case.model.instance
    return {
        **asdict(case.splitter),
        "tol": case.tol,
        "score": model.score().name if model else "",
        "data_hash": table.digest,
        "target": table.target,
        "features": "\n".join(table.features),
        "versions": environment.versions([choice.plugin for choice in case.choices]),
        "cpu": environment.cpu,
        "threads": environment.threads,
    }
