"""Expand a spec into the combinations to fit. Every fault in the spec shows here, before work."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from svrbench.api.cvxpy_backend import program_refusal
from svrbench.api.model import Baseline, CvxpyModel
from svrbench.api.plugin import Plugin
from svrbench.api.scores import score_of
from svrbench.evaluation.chosen_score import chosen_score
from svrbench.planning.choices import (
    Chooser,
    check_distinct,
    check_names,
    check_size,
    count,
    named,
    select,
)
from svrbench.planning.combination import Combination
from svrbench.planning.matrices import Matrices
from svrbench.planning.obstacles import check_options, check_score, obstacle
from svrbench.planning.options import Grid, SavingSpec, Spec
from svrbench.planning.sources import Sources
from svrbench.planning.spec import check_outputs
from svrbench.planning.splitting import splitter_for


def plan(spec: Spec, chooser: Chooser | None = None) -> list[Combination]:
    """Every combination of the spec, once."""
    check_outputs(spec)
    score = None if spec.score is None else score_of(spec.score)
    sources = Sources(spec)
    grids = [_Selection(spec, grid, sources) for grid in spec.grids or [Grid()]]
    plugins = [plugin for grid in grids for plugin in grid.plugins]
    check_distinct(plugins)
    check_names(spec.all_params, plugins)
    score = score and chosen_score(score, {name for p in plugins for name in p.parameters()})
    check_size(spec.repeats * sum(grid.size() for grid in grids))

    chooser = chooser or Chooser()
    combinations: dict[str, Combination] = {}
    matrices = Matrices()
    for grid in grids:
        choices = list(grid.choices(chooser))
        datasets = chooser.expand(sources.plugins, grid.params)
        for source in [*sources.tables, *map(sources.load, datasets)]:
            splitter, splits = splitter_for(source.table, spec)
            # The last split is the first to run out of rows, and the first is the largest.
            rows = max(splitter.train_rows(source.table, i) for i in {0, splits - 1})
            with_backend = sum(backend is not None for *_, backend in choices)
            check_size(splits * (len(choices) + with_backend * (len(spec.tol) - 1)))
            for model, kernel, backend in choices:
                combination = Combination(
                    source,
                    model,
                    kernel,
                    backend,
                    splitter,
                    min(spec.tol),
                    spec.warm_start,
                    rows,
                    splits,
                    score,
                    trace=spec.trace,
                    timing_repeats=spec.timing_repeats,
                    matrix=matrices.of(kernel, source),
                )
                combination = replace(combination, skip=obstacle(combination, grid.insisted))
                for each in _at_each_tolerance(combination, spec.tol):
                    if each.key not in combinations or combinations[each.key].skip:
                        combinations[each.key] = each
    chooser.check_values()
    check_size(sum(combination.n_fits for combination in combinations.values()))
    for combination in {
        (c.source, c.score.title): c for c in combinations.values() if not c.skip
    }.values():
        check_score(combination, is_search=spec.command == "tune")
    for combination in combinations.values():
        check_options(combination)
    return list(combinations.values())


def _at_each_tolerance(combination: Combination, tolerances: Sequence[float]) -> list[Combination]:
    """Return a combination for each tolerance, or just one for a baseline, which has none."""
    if combination.backend is None or len(tolerances) == 1:
        return [combination]
    return [replace(combination, tol=tol, is_tol_swept=True) for tol in tolerances]


class _Selection:
    """One grid's plugins and parameters. What it leaves unsaid comes from the spec."""

    def __init__(self, spec: Spec, grid: Grid, sources: Sources) -> None:
        self._sources = sources
        self._models = select("model", grid.models or spec.models)
        self._kernels = select("kernel", grid.kernels or spec.kernels)
        self._backends = {
            type(model): _backends_for(model, grid.backends or spec.backends, spec)
            for model in self._models
        }
        self.insisted = {
            plugin
            for kind in ("model", "kernel", "backend")
            for plugin in named(kind, getattr(grid, f"{kind}s") or getattr(spec, f"{kind}s"))
        }
        backends = itertools.chain(*self._backends.values())
        self.plugins = [*sources.plugins, *self._models, *self._kernels, *backends]
        self.params = {**spec.all_params, **grid.params}
        check_names(grid.params, self.plugins)

    def size(self) -> int:
        """How many combinations there will be."""
        tables = len(self._sources.tables) + count(self._sources.plugins, self.params)
        return tables * sum(
            math.prod(count(plugins, self.params) or 1 for plugins in self._parts(model))
            for model in self._models
        )

    def choices(self, chooser: Chooser) -> Iterator[tuple[Any, ...]]:
        """Each (model, kernel, backend), with None for a part that the model does without."""
        for model in self._models:
            parts = (chooser.expand(plugins, self.params) for plugins in self._parts(model))
            yield from itertools.product(*(part or (None,) for part in parts))

    def _parts(self, model: Plugin) -> tuple[list[Plugin], ...]:
        if isinstance(model, Baseline):
            return [model], self._kernels if model.uses_kernel else [], []
        return [model], self._kernels, self._backends[type(model)]


def _backends_for(model: Any, names: Sequence[Any], spec: Spec) -> list[Plugin]:
    """The backends with these names or, with none, the usual ones that can run the model."""
    if not names and isinstance(spec, SavingSpec):
        names = ["clarabel" if isinstance(model, CvxpyModel) else "native"]
    backends: list[Any] = select("backend", names)
    return [each for each in backends if names or not program_refusal(model, type(each))]
