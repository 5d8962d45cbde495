"""Gather each case's results, and log it to MLflow once it has them all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from typing import Any

import pandas as pd

from svrbench.data.schema_file import schema_toml
from svrbench.errors import InputError, TrackingError
from svrbench.evaluation.results import Result
from svrbench.execution.schedule import Task
from svrbench.planning.cases import Case, varied
from svrbench.planning.command import command_of
from svrbench.planning.spec import Spec
from svrbench.tracking.location import chosen_uri, local_folder
from svrbench.tracking.runs import Run
from svrbench.tracking.store import Store
from svrbench.tracking.table import results_table
from svrbench.workflows.ranking import Board, rank
from svrbench.writing import write_table


@dataclass(frozen=True)
class SweepResult:
    """What a sweep or a tuning came to.

    Attributes
    ----------
    runs
        Each case's results and settings.
    reused
        How many fits came from the journal.
    logging_error
        What was not recorded, if the store failed or `mlruns` was deleted on the way.
    """

    runs: dict[Case, Run]
    store: Store
    reused: int
    logging_error: TrackingError | None

    @cached_property
    def results(self) -> dict[Case, Sequence[Result]]:
        """Each case's result on each split."""
        return {case: run.results for case, run in self.runs.items()}

    @cached_property
    def boards(self) -> list[Board]:
        """The leaderboards."""
        return rank(self.results)

    def table(self) -> pd.DataFrame:
        """The results table."""
        return results_table(self.runs.values())


class RunLogger:
    """Opening one takes MLflow seconds, so give the lanes their work first."""

    def __init__(self, spec: Spec, cases: Sequence[Case]) -> None:
        self._spec, self._command = spec, command_of(spec)
        self._partial: dict[Case, dict[int, Result]] = {}
        self._cases = cases
        self._schema_text = cache(lambda source: schema_toml(source.table.schema))
        self._runs: dict[Case, Run] = {}
        self._error: TrackingError | None = None
        self._journal = local_folder() / "journal.db"
        self._store = Store(chosen_uri(spec.tracking_uri), spec.experiment)
        self._store.lay_out(varied(cases))

    def add(self, task: Task, result: Result) -> None:
        """Take one split's result."""
        fits = self._partial.setdefault(task.case, {})
        fits[task.split] = result
        if len(fits) == self._spec.n_splits:
            del self._partial[task.case]
            self._publish(task.case, [fits[split] for split in sorted(fits)])

    def close(self, reused: int) -> SweepResult:
        """All that was added. The table is written, if the spec names a file."""
        try:
            self._store.finish()
        except TrackingError as error:
            self._error = self._error or error
        runs = {case: self._runs[case] for case in self._cases}
        problem = self._error and TrackingError(f"{self._error} {self._fate_of_fits()}")
        outcome = SweepResult(runs, self._store, reused, problem)
        if self._spec.out is not None:
            try:
                write_table(outcome.table(), self._spec.out)
            except InputError as error:
                raise InputError(f"{error} {self._fate_of_fits()}") from error
        return outcome

    def _fate_of_fits(self) -> str:
        """Say whether the fits can be reused. A deleted journal has been written anew by now."""
        if self._journal.exists():
            return "The fits are safe in the journal: the same command will reuse and log them."
        return f"The journal {self._journal} has gone, so the same command may fit them again."

    def _publish(self, case: Case, results: list[Result]) -> None:
        schema, run_id = self._schema_text(case.source), None
        run = Run(results, case.key, case.names | case.params, self._context(case), None, schema)
        if self._error is None:
            try:
                run_id = self._store.write(run)
            except TrackingError as error:
                self._error = error
        # Only the store needs the rest, and thousands of cases should not hold it in memory.
        lean = [replace(result, sample=(), trials=()) for result in results]
        self._runs[case] = Run(lean, run.key, run.params, {}, run_id)

    def _context(self, case: Case) -> dict[str, Any]:
        table, score = case.source.table, case.model.instance and case.model.instance.score()
        owners = {choice.plugin.kind: choice for choice in case.owners}
        return {
            **asdict(case.splitter),
            "tol": case.tol,
            "warm_start": case.warm,
            "timeout": self._spec.timeout,
            "score": score.name if score else "",
            "score_title": score.title if score else "",
            "higher_is_better": bool(score and score.higher_is_better),
            "owners": {
                kind: [case.column(choice, name) for name in choice.values]
                for kind, choice in owners.items()
            },
            "changed": [
                case.column(choice, name)
                for choice in case.owners
                for name, parameter in choice.plugin.parameters().items()
                if choice.values[name] != parameter.default and not case.search
            ],
            "search": case.search,
            "data_hash": table.digest,
            "target": table.target,
            "origin": table.origin,
            "n_rows": len(table.y),
            "n_units": int(table.units.max()) + 1,
            "has_test_data": bool(table.test_rows),
            "n_columns": len(table.features),
            "features": "\n".join(table.features),
            "command": self._command,
        }
