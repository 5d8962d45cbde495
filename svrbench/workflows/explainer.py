"""Measure one target's model on labelled rows: its errors, importances and effects."""

import math
from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrbench.api.scores import Score
from svrbench.arrays import Array, Index
from svrbench.data.columns import Column
from svrbench.data.formats.typed import INDEX
from svrbench.errors import InputError
from svrbench.evaluation.importance import Probe
from svrbench.messages import note
from svrbench.planning.options import ExplainOptions
from svrbench.reporting.explanation import Effect, Importance, TargetExplanation
from svrbench.saved.model import KernelModel
from svrbench.status_line import StatusLine, can_redraw
from svrbench.training.preparation import feature_columns
from svrbench.wording import counted
from svrbench.workflows.estimates import LONG_SECONDS, duration
from svrbench.workflows.held_out import error_summary
from svrbench.workflows.labelled_rows import LabelledRows

_MAIN_COLUMNS, _EFFECT_ROWS = 6, 300
_QUANTILES, _MOST_LEVELS = np.linspace(0.02, 0.98, 25), 12


class Explainer:
    """Explains the model of some labelled rows, by shuffling each column in a sample of them."""

    def __init__(self, known: LabelledRows, score: Score, options: ExplainOptions) -> None:
        self._known, self._model, rng = known, known.model, np.random.default_rng(options.seed)
        self._sample = sample = np.sort(rng.permutation(len(known.y))[: options.max_rows])
        self._orders = [rng.permutation(len(sample)) for _ in range(options.repeats)]
        weights = None if known.weights is None else known.weights[sample]
        self._probe = Probe(known.model.evaluate, known.x[sample], known.y[sample], weights, score)
        self._positions = _positions_by_column(known.model)

    def explanation(self, *, progress: bool) -> TargetExplanation:
        """Measure the model's errors on all the rows, and each column's importance."""
        known, score, target = self._known, self._probe.score, self._model.target
        title, count = known.rows.parsed.title, len(known.y)
        if not math.isfinite(self._usual):
            raise InputError(
                f"{score.title} is undefined for {target!r} in {title}. Choose another --score."
            )
        began, predicted = perf_counter(), self._model.evaluate(known.x)
        shuffled_rows = len(self._sample) * len(self._orders) * len(self._positions)
        if (
            progress
            and (seconds := (perf_counter() - began) / count * shuffled_rows) > LONG_SECONDS
        ):
            note(f"This may take roughly {duration(seconds)}. Lower --max-rows or --repeats.")
        summary = error_summary(self._model, known.x, known.y, predicted, known.weights, score)
        errors = f"{target}, on {counted(count, 'labelled row')} of {title}: {summary}"
        found = score.title, self._method(), self._importances(progress=progress)
        sampled = self._probe.actual, predicted[self._sample]
        return TargetExplanation(target, [errors, *known.caveats], *found, *sampled)

    def effects(self, importances: Sequence[Importance]) -> list[Effect]:
        """The effect of each main column: of the feature that matters most, if it gives several."""
        probe, found = self._probe, []
        some = np.sort(self._orders[0][:_EFFECT_ROWS])
        used = [each for each in importances if each.column in self._positions]
        for importance in used[:_MAIN_COLUMNS]:
            positions = self._positions[importance.column]
            position = max(
                positions, key=lambda at: len(positions) > 1 and self._losses([at]).sum()
            )
            column = self._known.rows.columns[position].take(self._known.index[self._sample])
            if len(donors := _donors(column)):
                means = probe.partial_dependence(self._mask([position]), donors, some)
                found.append(Effect(column.name, _shown(column.take(donors)), means))
        return found

    @cached_property
    def _usual(self) -> float:
        """The score on the sample, with no column shuffled."""
        probe = self._probe
        return probe.score(probe.actual, probe.predict(probe.x), probe.weights)

    def _method(self) -> str:
        count = len(self._sample)
        rows = f"a random {count:,} of the" if count < len(self._known.y) else "all"
        return (
            f"The mean and the standard deviation over {counted(len(self._orders), 'shuffle')} of "
            f"each column, in {rows} rows."
        )

    def _importances(self, *, progress: bool) -> list[Importance]:
        found: list[Importance] = []

        def status(clock: str) -> str:
            return f"{clock} {len(found):,} of {counted(len(self._positions), 'column')}"

        with closing(StatusLine(status)) if progress and can_redraw() else nullcontext():
            for name, positions in self._positions.items():
                losses = self._losses(positions)
                found.append(Importance(name, float(losses.mean()), float(losses.std())))
        features = self._model.preprocessor.schema.named("feature")
        unused = [name for name in features if name not in self._positions]
        found += [Importance(name, 0.0, 0.0) for name in unused]
        return sorted(found, key=lambda importance: -importance.mean)

    def _losses(self, positions: list[int]) -> Array:
        return self._probe.losses(self._mask(positions), self._orders, self._usual)

    def _mask(self, positions: list[int]) -> NDArray[np.bool_]:
        return np.isin(feature_columns(self._model.preprocessor.encodings), positions)


def _positions_by_column(model: KernelModel) -> dict[str, list[int]]:
    """For each column of the table, the positions of the encodings that come from it."""
    positions: dict[str, list[int]] = {}
    for position, encoding in enumerate(model.preprocessor.encodings):
        name = model.preprocessor.source_of(encoding)
        if name == model.target or name.startswith(INDEX):
            name = f"earlier values of {name}" if name == model.target else "the index"
        positions.setdefault(name, []).append(position)
    return positions


def _donors(column: Column) -> Index:
    """A row for each of the column's commonest categories, or for values across its range."""
    known = np.flatnonzero(~np.isnan(column.values))
    values, firsts, counts = np.unique(column.values[known], return_index=True, return_counts=True)
    if column.labels:
        firsts = firsts[np.argsort(-counts)[:_MOST_LEVELS]]
    elif len(values) > len(_QUANTILES):
        firsts = firsts[np.unique(counts.cumsum().searchsorted(_QUANTILES * len(known)))]
    return np.asarray(known[firsts])


def _shown(column: Column) -> Any:
    """Its values as an axis takes them."""
    if column.labels:
        return [column.labels[int(code)] for code in column.values]
    return pd.to_datetime(column.values, unit="D") if column.kind == "date" else column.values
