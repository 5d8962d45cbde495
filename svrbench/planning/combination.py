"""One combination of a table, a model, a kernel and a backend, with its settings."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from svrbench.api.scores import R2, Score
from svrbench.api.training_options import BROAD_CELLS, OPTIONS, TrainingOptions, settable
from svrbench.data.kernel_matrix import KernelMatrix
from svrbench.data.splits import Splitter
from svrbench.data.table import hash_of
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS, COLUMNS_BEFORE_PARAMETERS, Result
from svrbench.evaluation.run import PluginValues, Run, ScoreLabel
from svrbench.planning.choices import (
    Choice,
)
from svrbench.planning.sources import Source
from svrbench.training.preparation import is_sparse
from svrbench.training.sparse_rows import is_very_sparse

_COLUMNS = {*COLUMNS_BEFORE_PARAMETERS, *COLUMNS_AFTER_PARAMETERS}


@dataclass(frozen=True, eq=False)
class Combination:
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
        """The training options of a combination that has a value for each parameter."""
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
        """Identifies what is fitted, whatever code or machine fits it."""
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


def varied(combinations: Sequence[Combination]) -> list[str]:
    """The parameters that take more than one value for some plugin, and `tol` if it does."""
    seen: dict[tuple[str, str], set[str]] = {}
    for combination in combinations:
        for choice in combination.owners:
            for name, value in choice.values.items():
                values = seen.setdefault((choice.name, combination.column(choice, name)), set())
                values.add(repr(value))
                if name in choice.options:  # shown whenever it is set
                    values.add(repr(OPTIONS[name].default))
                elif (
                    combination.search and choice.instance
                ):  # an axis is never a plugin's own value
                    values.add(repr(getattr(choice.instance, name)))
    columns = dict.fromkeys(column for (_, column), values in seen.items() if len(values) > 1)
    return [*columns, *["tol"] * any(combination.is_tol_swept for combination in combinations)]
