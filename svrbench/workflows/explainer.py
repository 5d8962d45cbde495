"""Measure one target's model on labelled rows: its errors, importances and effects."""

import math
from contextlib import closing, nullcontext
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrbench.api.scores import Score
from svrbench.arrays import Array, Index, Rows
from svrbench.data.columns import Column
from svrbench.errors import InputError
from svrbench.evaluation.importance import Probe
from svrbench.messages import note
from svrbench.planning.options import ExplainOptions
from svrbench.reporting.explanation import Effect, Importance, TargetExplanation
from svrbench.saved.model import KernelModel
from svrbench.status_line import StatusLine, can_redraw
from svrbench.training.preparation import feature_columns
from svrbench.training.preprocessor import NewRows
from svrbench.wording import counted
from svrbench.workflows.estimates import LONG_SECONDS, duration
from svrbench.workflows.held_out import error_summary

_MAIN_COLUMNS, _EFFECT_ROWS = 6, 300
_QUANTILES, _MOST_LEVELS = np.linspace(0.02, 0.98, 25), 12
_MOSTLY_SEEN = 0.5


class Explainer:
    """Explains `model` on those of the `rows` that have a target."""

    def __init__(
        self,
        model: KernelModel,
        rows: NewRows,
        score: Score,
        options: ExplainOptions,
        *,
        progress: bool,
    ) -> None:
        self._model, title, target = model, rows.sheet.title, model.target
        y = rows.where_known(rows.sheet.column(target).values)
        if len(labelled := np.flatnonzero(~np.isnan(y))) < 2:
            raise InputError(
                f"{title} has {counted(len(labelled), 'row')} with a value of {target!r} to "
                "explain the model on. Give it more."
            )
        x, y = rows.features()[labelled], y[labelled]
        began, predicted = perf_counter(), model.evaluate(x)
        row_seconds = (perf_counter() - began) / len(y)
        rng = np.random.default_rng(options.seed)
        sample = np.sort(rng.permutation(len(y))[: options.max_rows])
        self._columns = [column.take(labelled[sample]) for column in rows.columns]
        self._probe = Probe(model.evaluate, x[sample], y[sample], score)
        self._usual = score(y[sample], predicted[sample])
        if not math.isfinite(self._usual):
            raise InputError(
                f"{score.title} is undefined for {target!r} in {title}. Choose another --score."
            )
        self._orders = [rng.permutation(len(sample)) for _ in range(options.repeats)]
        self._positions: dict[str, list[int]] = {}
        for position, encoding in enumerate(rows.encodings):
            name = model.preprocessor.sources.get(encoding.name, encoding.name)
            self._positions.setdefault(name, []).append(position)
        seconds = row_seconds * len(sample) * options.repeats * len(self._positions)
        if progress and seconds > LONG_SECONDS:
            note(f"This may take roughly {duration(seconds)}. Lower --max-rows or --repeats.")
        summary = error_summary(model, x, y, predicted, None, score)
        sentences = [f"{target}, on the {counted(len(y), 'labelled row')} of {title}: {summary}"]
        if _share_in(x[sample], model.rows) > _MOSTLY_SEEN:
            sentences.append(
                "The model was fitted on these rows, so its errors on new ones will be larger, and "
                "it may depend on columns that only helped it to memorise. Give it other rows."
            )
        shuffled = f"a random {len(sample):,} of the" if len(sample) < len(y) else "all"
        method = (
            f"The mean and the standard deviation over {counted(options.repeats, 'shuffle')} of "
            f"each column, in {shuffled} rows."
        )
        found = score.title, method, self._importances(progress=progress)
        self.explanation = TargetExplanation(
            target, sentences, *found, y[sample], predicted[sample]
        )

    def effects(self) -> list[Effect]:
        """The effect of each main column: of the feature that matters most, if it gives several."""
        probe, found = self._probe, []
        some = np.sort(self._orders[0][:_EFFECT_ROWS])
        used = [each for each in self.explanation.importances if each.column in self._positions]
        for importance in used[:_MAIN_COLUMNS]:
            positions = self._positions[importance.column]
            position = max(
                positions, key=lambda at: len(positions) > 1 and self._losses([at]).sum()
            )
            column = self._columns[position]
            if len(donors := _donors(column)):
                means = probe.partial_dependence(self._mask([position]), donors, some)
                found.append(Effect(column.name, _shown(column.take(donors)), means))
        return found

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


def _share_in(x: Rows, support_vectors: Rows) -> float:
    """Of the rows `x` or the support vectors, whichever are fewer, the share that is in both."""
    direction = np.random.default_rng(0).normal(size=x.shape[1])
    keys = [np.unique((rows @ direction).round(9)) for rows in (x, support_vectors)]
    return len(np.intersect1d(keys[0], keys[1])) / max(min(map(len, keys)), 1)
