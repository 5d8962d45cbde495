"""Expand a spec into the combinations to fit. Every fault in the spec shows here, before work."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from svrbench.api.cvxpy_backend import program_refusal
from svrbench.api.model import Baseline, CvxpyModel
from svrbench.api.plugin import Plugin
from svrbench.api.scores import R2, RELATIVE_SCORES, Score, score_of
from svrbench.api.training_options import BROAD_CELLS, OPTIONS, TrainingOptions, settable
from svrbench.data.kernel_matrix import KernelMatrix
from svrbench.data.splits import Splitter
from svrbench.data.table import hash_of
from svrbench.errors import InputError, describe
from svrbench.evaluation.chosen_score import chosen_score
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS, Result
from svrbench.evaluation.run import PluginValues, Run, ScoreLabel
from svrbench.planning.choices import (
    Choice,
    Chooser,
    check_distinct,
    check_names,
    check_size,
    count,
    named,
    select,
)
from svrbench.planning.matrices import Matrices
from svrbench.planning.options import Grid, SavingSpec, Spec
from svrbench.planning.sources import Source, Sources
from svrbench.planning.spec import check_outputs
from svrbench.planning.splitting import splitter_for
from svrbench.training.preparation import is_sparse
from svrbench.training.sparse_rows import is_very_sparse
from svrbench.training.widths.source import check_count

_COLUMNS = {*COLUMNS_BEFORE_PARAMETERS, *COLUMNS_AFTER_PARAMETERS}


@dataclass(frozen=True, eq=False)
class Case:
    """One combination. A baseline has no backend, and may have no kernel.

    `search` holds the settings of a search, if some of the parameters are yet to be found. If it
    `is_trial`, its fits learn only rough widths, and do not settle their count of support vectors.
    `matrix` is that of a precomputed kernel.
    """

    source: Source
    model: Choice
    kernel: Choice | None
    backend: Choice | None
    splitter: Splitter
    tol: float
    warm: bool
    train_rows: int
    n_splits: int = 1
    chosen_score: Score | None = None
    skip: str = ""
    search: Mapping[str, Any] = field(default_factory=dict)
    is_trial: bool = False
    is_tol_swept: bool = False
    trace: bool = False
    timing_repeats: int = 1
    matrix: KernelMatrix | None = None

    @property
    def is_traced(self) -> bool:
        """Whether its fits record the gap against time."""
        return self.trace and not self.is_trial

    @property
    def n_timings(self) -> int:
        """How often it is fitted on each split."""
        return 1 if self.is_trial else self.timing_repeats

    @property
    def n_fits(self) -> int:
        """How often it is fitted in all."""
        return self.n_splits * self.n_timings

    @property
    def score(self) -> Score:
        """The score that ranks it: the one that the user chose, or else its model's own."""
        model = self.model.instance
        return self.chosen_score or (model.score() if model else R2)

    @property
    def choices(self) -> list[Choice]:
        """The model, kernel and backend, as far as it has them."""
        return [choice for choice in (self.model, self.kernel, self.backend) if choice]

    @property
    def owners(self) -> list[Choice]:
        """All that have parameters: its choices, and a data-set plugin."""
        return [*self.choices, *filter(None, [self.source.choice])]

    @property
    def plugins(self) -> list[type[Any]]:
        """The classes of its choices."""
        return [choice.plugin for choice in self.choices]

    @cached_property
    def options(self) -> TrainingOptions:
        """The training options of a case that has a value for each parameter."""
        given = (choice.options for choice in self.choices if choice.instance)
        return TrainingOptions(**{name: value for own in given for name, value in own.items()})

    @property
    def solved_rows(self) -> int:
        """The most rows that it solves for at once."""
        size = self.model.options.get("cell_size")
        return (
            min(self.train_rows, BROAD_CELLS * size) if isinstance(size, int) else self.train_rows
        )

    @cached_property
    def memory(self) -> float:
        """Roughly the bytes that one of its fits takes."""
        table, kernel = self.source.table, self.kernel and self.kernel.instance
        size = len(table.columns), table.width
        takes_sparse = self.backend or getattr(self.model.plugin, "takes_sparse", False)
        is_kept_sparse = takes_sparse and is_sparse(len(table.y), *size) and is_very_sparse(*size)
        width = 2 * len(table.columns) if is_kept_sparse else table.width
        data = 32.0 * len(table.y) * (width + 20)  # a few copies, and the solver's vectors
        data += self.matrix.entries.nbytes if self.matrix else 0
        return data + sum(float(c.instance.memory(self.solved_rows, kernel)) for c in self.choices)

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
        """Every parameter, under its `column`."""
        return {self.column(c, name): v for c in self.owners for name, v in c.values.items()}

    def column(self, choice: Choice, name: str) -> str:
        """What the results call a parameter: its name, or `plugin.name` if that is taken."""
        is_taken = name in _COLUMNS or sum(name in owner.values for owner in self.owners) > 1
        return f"{choice.name}.{name}" if is_taken else name

    @cached_property
    def key(self) -> str:
        """Identifies the question that this case answers, whatever code or machine answers it."""
        settings = self.splitter, self.tol, self.warm, self.search, not self.is_trial
        table = self.source.table
        frame = [table.frame_digest] if getattr(self.model.plugin, "takes_table", False) else []
        params = self.params
        if self.kernel and self.matrix and table.matrix_rows is not None:
            content = self.matrix.digest, hash_of(table.matrix_rows.astype(float))
            params = params | {self.column(self.kernel, "matrix"): content}
        return digest(table.digest, self.names, params, *settings, *frame)

    @property
    def kernel_facts(self) -> dict[str, Any]:
        """What the results say of its kernel, besides the parameters."""
        if self.matrix:
            return {"matrix_hash": self.matrix.digest}
        kernel = self.kernel and self.kernel.instance
        return {"unscaled_features": True} if kernel and kernel.unscaled_features else {}

    def run(self, results: Sequence[Result], *, timeout: float, command: str) -> Run:
        """Its record, with these results."""
        choices = {choice.plugin.kind: choice for choice in self.owners}
        plugins: dict[str, Any] = {kind: PluginValues(name) for kind, name in self.names.items()}
        for kind, choice in choices.items():
            values = {self.column(choice, name): value for name, value in choice.values.items()}
            facts = self.kernel_facts if kind == "kernel" else {}
            plugins[kind] = PluginValues(self.names[kind], values | facts)
        changed = [
            self.column(choice, name)
            for choice in self.owners
            for name, value in choice.values.items()
            if value != settable(choice.plugin)[name].default and not self.search
        ]
        score = self.score
        return Run(
            results,
            key=self.key,
            **plugins,
            data=self.source.summary,
            splitter=self.splitter,
            score=ScoreLabel(score.name, score.title, score.higher_is_better),
            tol=self.tol,
            warm_start=self.warm,
            timeout=timeout,
            changed=tuple(changed),
            search=self.search,
            is_tol_swept=self.is_tol_swept,
            command=command,
        )


def digest(*parts: Any) -> str:
    """A stable hash of plain values and dataclasses."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def plan(spec: Spec, chooser: Chooser | None = None) -> list[Case]:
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
    cases: dict[str, Case] = {}
    matrices = Matrices()
    for grid in grids:
        combinations = list(grid.combinations(chooser))
        datasets = chooser.expand(sources.plugins, grid.params)
        for source in [*sources.tables, *map(sources.load, datasets)]:
            splitter, splits = splitter_for(source.table, spec)
            # The last split is the first to run out of rows, and the first is the largest.
            rows = max(splitter.train_rows(source.table, i) for i in {0, splits - 1})
            with_backend = sum(backend is not None for *_, backend in combinations)
            check_size(splits * (len(combinations) + with_backend * (len(spec.tol) - 1)))
            for model, kernel, backend in combinations:
                case = Case(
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
                case = replace(case, skip=_obstacle(case, grid.insisted))
                for each in _at_each_tolerance(case, spec.tol):
                    if each.key not in cases or cases[each.key].skip:
                        cases[each.key] = each
    chooser.check_values()
    check_size(sum(case.n_fits for case in cases.values()))
    for case in {(c.source, c.score.title): c for c in cases.values() if not c.skip}.values():
        _check_score(case, is_search=spec.command == "tune")
    for case in cases.values():
        _check_options(case)
    return list(cases.values())


def varied(cases: Sequence[Case]) -> list[str]:
    """The parameters that take more than one value for some plugin, and `tol` if it does."""
    seen: dict[tuple[str, str], set[str]] = {}
    for case in cases:
        for choice in case.owners:
            for name, value in choice.values.items():
                values = seen.setdefault((choice.name, case.column(choice, name)), set())
                values.add(repr(value))
                if name in choice.options:  # shown whenever it is set
                    values.add(repr(OPTIONS[name].default))
                elif case.search and choice.instance:  # an axis is never a plugin's own value
                    values.add(repr(getattr(choice.instance, name)))
    columns = dict.fromkeys(column for (_, column), values in seen.items() if len(values) > 1)
    return [*columns, *["tol"] * any(case.is_tol_swept for case in cases)]


def _at_each_tolerance(case: Case, tolerances: Sequence[float]) -> list[Case]:
    """A case for each. A baseline has no use for them, and stays the one case that it is."""
    if case.backend is None or len(tolerances) == 1:
        return [case]
    return [replace(case, tol=tol, is_tol_swept=True) for tol in tolerances]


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
        """How many cases there will be."""
        tables = len(self._sources.tables) + count(self._sources.plugins, self.params)
        return tables * sum(
            math.prod(count(plugins, self.params) or 1 for plugins in self._parts(model))
            for model in self._models
        )

    def combinations(self, chooser: Chooser) -> Iterator[tuple[Any, ...]]:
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


def _obstacle(case: Case, insisted: set[type[Any]]) -> str:
    """Why the case is skipped, if it is."""
    for choice in case.choices:
        if reason := choice.refusal or choice.plugin.unavailable():
            return reason + _shared_name_advice(case, choice)
    if getattr(case.model.plugin, "takes_history", False) and case.splitter.kind != "time":
        return (
            f"{case.model.name} forecasts from the past, so it needs a split by time: give --time."
        )
    if case.backend and (reason := program_refusal(case.model.instance, case.backend.plugin)):
        return reason
    if case.chosen_score is None and _divides_by_zero(case):
        return (
            f"{case.model.name} is judged by {case.score.title}, which is undefined where the "
            f"target {case.source.table.target!r} is 0. Leave those rows out, or use another model."
        )
    for choice in reversed(case.choices):
        kind, limit = choice.plugin.kind, choice.plugin.practical_rows
        if limit is not None and case.solved_rows > limit and choice.plugin not in insisted:
            has_native = kind == "backend" and not isinstance(case.model.instance, CvxpyModel)
            instead = "the native backend" if has_native else "--max-rows"
            return (
                f"{choice.name} is practical up to {limit:,} training rows, and there are "
                f"{case.train_rows:,}. Use {instead}, or insist with --{kind} {choice.name}."
            )
    return ""


def _divides_by_zero(case: Case) -> bool:
    """Whether its score is one of relative errors, and a row that counts has a target of 0."""
    table = case.source.table
    if case.score not in RELATIVE_SCORES:
        return False
    return not (table.y if table.weights is None else table.y[table.weights > 0]).all()


def _shared_name_advice(case: Case, refusing: Choice) -> str:
    """Say how to set a parameter for one plugin alone, if another shares the one refused."""
    name = refusing.refusal.partition(" ")[0]
    keys = [f"{choice.name}.{name}" for choice in case.choices if name in choice.values]
    return f" To set it for one plugin only, write {' or '.join(keys)}." if len(keys) > 1 else ""


def _check_options(case: Case) -> None:
    """Refuse, before any fit, training options that do not suit this table."""
    table = case.source.table
    if case.matrix and case.model.options.get("cell_size") is not None:
        raise InputError(
            "Cells divide the rows by their features, which a precomputed kernel does not have. "
            "Leave out cell_size, or give it in a grid of the other kernels."
        )
    for choice in case.choices:
        if isinstance(widths := choice.options.get("widths"), tuple):
            check_count(widths, len(table.columns), table.name)
        transform = choice.options.get("target_transform")
        if transform in ("log", "sqrt") and (lowest := table.y.min()) < 0:
            raise InputError(
                f"The target {table.target!r} goes down to {lowest:g}, and a negative number has "
                f"no {transform}. Leave out --target-transform."
            )


def _check_score(case: Case, *, is_search: bool) -> None:
    """Refuse, before any fit, a score that cannot judge this table."""
    score, table = case.score, case.source.table
    if table.weights is not None and not score.takes_weights:
        raise InputError(
            f"The score {score.title} cannot weigh rows. Give its function the keyword "
            "sample_weight, or choose another --score."
        )
    if case.chosen_score not in (None, R2):
        # With test rows of their own, only a search scores the training rows too.
        rows = np.arange(len(table.y))[0 if is_search else -table.test_rows :]
        y = table.y[rows]
        try:
            value, reason = score(y, y[::-1], table.weights_of(rows)), ""
        except Exception as error:
            value, reason = math.nan, f" ({describe(error)})"
        if math.isnan(value):
            reason = reason or ", which has zeros" * (not y.all())
            raise InputError(
                f"{score.title} is undefined for the target {table.target!r}{reason}. Choose "
                "another --score."
            )
