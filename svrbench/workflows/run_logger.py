"""Gather each combination's results, score them, and log them to MLflow once all are in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from svrbench.data.schema_file import schema_toml
from svrbench.errors import InputError, TrackingError
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.ranking import rank
from svrbench.evaluation.results import Result
from svrbench.evaluation.run import Run
from svrbench.execution.schedule import Task
from svrbench.planning.combination import Combination, varied
from svrbench.planning.command import command_of
from svrbench.planning.options import Spec
from svrbench.planning.scorer import Scorer
from svrbench.planning.sources import Source
from svrbench.tracking.client import explained
from svrbench.tracking.files import run_files
from svrbench.tracking.latest import record_latest
from svrbench.tracking.location import chosen_uri, local_folder
from svrbench.tracking.store import Store
from svrbench.tracking.table import predictions_table, results_table
from svrbench.writing import write_table

_SAMPLED_ROWS = 100


@dataclass(frozen=True)
class SweepResult:
    """What a sweep or a tuning came to.

    Attributes
    ----------
    runs
        Each combination's results and settings.
    reused
        How many fits came from the journal.
    logging_error
        What was not recorded, if the store failed or `mlruns` was deleted on the way.
    """

    runs: dict[Combination, Run]
    store: Store
    reused: int
    logging_error: TrackingError | None

    @cached_property
    def leaderboards(self) -> list[tuple[Source, list[Run]]]:
        """For each table and score, the runs that have that score, best first."""
        groups: dict[tuple[Source, str], list[Run]] = {}
        for combination, run in self.runs.items():
            groups.setdefault((combination.source, run.score.title), []).append(run)
        return [(source, ranked) for (source, _), runs in groups.items() if (ranked := rank(runs))]

    def table(self) -> pd.DataFrame:
        """The results table."""
        return results_table(self.runs.values())


class RunLogger:
    """Logs runs to the store. Opening one takes MLflow seconds, so give the workers work first."""

    def __init__(self, spec: Spec, combinations: Sequence[Combination]) -> None:
        self._spec, self._combinations, self._command = spec, combinations, command_of(spec)
        self._scorer = Scorer()
        self._schema_text = cache(lambda source: schema_toml(source.table.schema))
        self._partial: dict[Combination, dict[int, Result]] = {}
        self._runs: dict[Combination, Run] = {}
        self._predictions: dict[Combination, list[Predictions | None]] = {}
        self._error: TrackingError | None = None
        self._journal = local_folder() / "journal.db"
        self._store = Store(chosen_uri(spec.tracking_uri), spec.experiment)
        self._store.lay_out(varied(combinations))

    def add(self, task: Task, result: Result) -> None:
        """Take one split's result."""
        fits = self._partial.setdefault(task.combination, {})
        fits[task.split] = result
        if len(fits) == task.combination.n_splits:
            del self._partial[task.combination]
            self._publish(task.combination, [fits[split] for split in sorted(fits)])

    def close(self, reused: int) -> SweepResult:
        """Return all that was added, and write the files that the spec names."""
        try:
            self._store.finish()
            if self._error is None:
                with explained(self._store.uri):
                    run_ids = (str(run.run_id) for run in self._runs.values())
                    record_latest(self._store.client, self._store.experiment_id, run_ids)
        except TrackingError as error:
            self._error = self._error or error
        runs = {combination: self._runs[combination] for combination in self._combinations}
        problem = self._error and TrackingError(f"{self._error} {self._fate_of_fits()}")
        outcome = SweepResult(runs, self._store, reused, problem)
        try:
            if self._spec.out is not None:
                write_table(outcome.table(), self._spec.out)
            if self._spec.predictions is not None:
                table = predictions_table(
                    (run, self._predictions[c], c.source.keys) for c, run in runs.items()
                )
                write_table(table, self._spec.predictions)
        except InputError as error:
            raise InputError(f"{error} {self._fate_of_fits()}") from error
        return outcome

    def _fate_of_fits(self) -> str:
        """Say whether the fits can be reused. A deleted journal has been written anew by now."""
        if self._journal.exists():
            return "The fits are safe in the journal: the same command will reuse and log them."
        return f"The journal {self._journal} has gone, so the same command may fit them again."

    def _publish(self, combination: Combination, results: list[Result]) -> None:
        results = self._scorer.scored(combination, results)
        predictions = self._scorer.predictions(combination, results)
        results[0] = replace(
            results[0], sample=_sample(predictions, combination) or results[0].sample
        )
        run = combination.run(results, timeout=self._spec.timeout, command=self._command)
        if self._spec.predictions is not None:
            self._predictions[combination] = predictions
        run_id = None
        if self._error is None:
            try:
                about = self._schema_text(combination.source), combination.source.table.features
                run_id = self._store.write(run, lambda: run_files(run, *about, predictions))
            except TrackingError as error:
                self._error = error
        # Only the store needs the rest, and thousands of combinations should not hold it in memory.
        lean = [
            replace(result, sample=(), trials=(), predicted=None, widths=(), trace=None)
            for result in results
        ]
        self._runs[combination] = replace(run, results=lean, run_id=run_id)


def _sample(
    predictions: Sequence[Predictions | None], combination: Combination
) -> tuple[tuple[float, float], ...]:
    """Some (actual, predicted) pairs of the first split, or of the first round of folds."""
    first = [own for own in predictions[: combination.splitter.folds or 1] if own]
    if not first:
        return ()
    pairs = np.vstack([np.column_stack([own.actual, own.predicted]) for own in first])
    return tuple(map(tuple, pairs[:: math.ceil(len(pairs) / _SAMPLED_ROWS)].tolist()))
