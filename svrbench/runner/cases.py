"""Expand a spec into the combinations to fit. Every fault in the spec shows here, before work."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from svrbench.api.model import Baseline
from svrbench.api.plugin import Plugin
from svrbench.data.splits import Splitter
from svrbench.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS
from svrbench.runner.choices import Choice, Chooser, check_names, check_size, named, select
from svrbench.runner.fingerprint import digest
from svrbench.runner.sources import Source, Sources
from svrbench.runner.spec import Grid, Spec


@dataclass(frozen=True, eq=False)
class Case:
    """One combination. A baseline has no backend, and may have no kernel."""

    source: Source
    model: Choice
    kernel: Choice | None
    backend: Choice | None
    splitter: Splitter
    tol: float
    skip: str = ""

    @property
    def choices(self) -> list[Choice]:
        """The model, kernel and backend, as far as it has them."""
        return [choice for choice in (self.model, self.kernel, self.backend) if choice]

    @property
    def names(self) -> dict[str, str]:
        """The first columns of its rows."""
        return {
            "dataset": self.source.table.name,
            "model": self.model.name,
            "kernel": self.kernel.name if self.kernel else "none",
            "backend": self.backend.name if self.backend else "builtin",
        }

    @property
    def name(self) -> str:
        """As in `glmm-rbf-osqp`."""
        return "-".join(self.names[kind] for kind in ("model", "kernel", "backend"))

    @cached_property
    def params(self) -> dict[str, Any]:
        """Every parameter. One whose name is taken is written `plugin.name`."""
        owners = [*self.choices, *filter(None, [self.source.choice])]
        uses = Counter([*COLUMNS_BEFORE_PARAMETERS, *COLUMNS_AFTER_PARAMETERS])
        uses.update(name for choice in owners for name in choice.values)
        return {
            name if uses[name] == 1 else f"{choice.name}.{name}": value
            for choice in owners
            for name, value in choice.values.items()
        }

    @cached_property
    def key(self) -> str:
        """Identifies the question that this case answers, whatever code or machine answers it."""
        return digest(self.source.table.digest, self.names, self.params, self.splitter, self.tol)


def plan(spec: Spec) -> list[Case]:
    """Every combination of the spec, once."""
    grids = spec.grids or (Grid(),)
    selections = [_selection(spec, grid) for grid in grids]
    sources = Sources(spec)
    for grid, selection in zip(grids, selections, strict=True):
        check_names(grid.params, [*sources.plugins, *itertools.chain(*selection)])
    check_names(spec.params, [*sources.plugins, *(p for s in selections for ps in s for p in ps)])

    chooser = Chooser()
    splitter = Splitter(spec.test_size, spec.folds, spec.seed, spec.scale)
    cases: dict[str, Case] = {}
    for grid, selection in zip(grids, selections, strict=True):
        params = {**spec.params, **grid.params}
        datasets, models, kernels, backends = (
            [choice for plugin in plugins for choice in chooser.expand(plugin, params)]
            for plugins in (sources.plugins, *selection)
        )
        each = sum(len(k) * len(b) for _, k, b in _partners(models, kernels, backends))
        check_size((len(cases) + each * (len(sources.tables) + len(datasets))) * spec.n_splits)
        insisted = named("backend", grid.backends or spec.backends)
        for source in [*sources.tables, *map(sources.load, datasets)]:
            rows = int((~splitter.test_rows(source.table, 0)).sum())
            for model, its_kernels, its_backends in _partners(models, kernels, backends):
                for kernel, backend in itertools.product(its_kernels, its_backends):
                    case = Case(source, model, kernel, backend, splitter, spec.tol)
                    case = replace(case, skip=_obstacle(case, rows, insisted))
                    if case.key not in cases or cases[case.key].skip:
                        cases[case.key] = case
    chooser.check_values()
    return list(cases.values())


def varied(cases: list[Case]) -> list[str]:
    """The parameters that take more than one value for some plugin."""
    seen: dict[tuple[str, str], set[str]] = {}
    for case in cases:
        for choice in filter(None, [case.source.choice, *case.choices]):
            for name, value in choice.values.items():
                column = name if name in case.params else f"{choice.name}.{name}"
                seen.setdefault((choice.name, column), set()).add(repr(value))
    return list(dict.fromkeys(column for (_, column), values in seen.items() if len(values) > 1))


def _selection(spec: Spec, grid: Grid) -> tuple[list[Plugin], ...]:
    return (
        select("model", grid.models or spec.models),
        select("kernel", grid.kernels or spec.kernels),
        select("backend", grid.backends or spec.backends),
    )


def _partners(
    models: list[Choice], kernels: list[Choice], backends: list[Choice]
) -> Iterator[tuple[Choice, list[Any], list[Any]]]:
    """Each model with the kernels and backends that it runs on."""
    for model in models:
        if issubclass(model.plugin, Baseline):
            yield model, kernels if model.plugin.uses_kernel else [None], [None]
        else:
            yield model, kernels, backends


def _obstacle(case: Case, rows: int, insisted: set[type[Any]]) -> str:
    """Why the case is skipped, if it is."""
    for choice in case.choices:
        if reason := choice.refusal or choice.plugin.unavailable():
            return reason
    if case.backend and case.backend.plugin not in insisted:
        name, limit = case.backend.name, case.backend.plugin.practical_rows
        if limit is not None and rows > limit:
            return (
                f"{name} is practical up to {limit:,} training rows, and there are {rows:,}. "
                f"Use the native backend, or insist with --backend {name}."
            )
    return ""
