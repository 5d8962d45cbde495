"""The record of one combination: what was fitted, on what, and with what results."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from svrbench.api.training_options import is_default_option
from svrbench.data.splits import Splitter
from svrbench.evaluation.results import CombinationResults, Result

KINDS = ("model", "kernel", "backend", "dataset")


@dataclass(frozen=True)
class PluginValues:
    """A plugin's name, and its parameters by the names of their columns in the results table."""

    name: str
    values: Mapping[str, Any] = field(default_factory=dict)

    @property
    def own_values(self) -> dict[str, Any]:
        """The parameters by their own names, less any training option that changes nothing."""
        own = {column.rpartition(".")[2]: value for column, value in self.values.items()}
        return {name: value for name, value in own.items() if not is_default_option(name, value)}


@dataclass(frozen=True)
class DataSummary:
    """What a run records of its table.

    Attributes
    ----------
    data_hash, origin
        A hash of its content; and one of the whole target, which a sample leaves as it is.
    n_units
        How many distinct rows, groups or times there are to split.
    """

    data_hash: str
    origin: str
    target: str
    features: str
    n_rows: int
    n_columns: int
    n_units: int
    has_test_data: bool


@dataclass(frozen=True)
class ScoreLabel:
    """The score that ranks a run. `constant_is_mean` says which constant it is compared with."""

    name: str
    title: str
    higher_is_better: bool
    constant_is_mean: bool = False

    @property
    def sign(self) -> int:
        """1 if higher is better, and else −1."""
        return 1 if self.higher_is_better else -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(CombinationResults):
    """One combination and its result on each split.

    Attributes
    ----------
    key
        Identifies the combination. A new run replaces those with its key that it outdates.
    changed
        The parameters that are not at their defaults.
    search
        The settings of the search, if it is one. Its searched parameters then hold their ranges.
    is_tol_swept
        Whether its sweep had several tolerances, so that its name must say which is its own.
    timed_by
        The metric by which its backend is ranked. Runs of formats 1 and 2 left the shared matrix
        out of `solve_time`, so only their `fit_time` is on equal terms.
    command
        The command line that repeats it.
    run_id
        MLflow's id for it, once it is stored.
    """

    key: str
    dataset: PluginValues
    model: PluginValues
    kernel: PluginValues
    backend: PluginValues
    data: DataSummary
    splitter: Splitter
    score: ScoreLabel
    tol: float
    warm_start: bool
    timeout: float
    changed: tuple[str, ...] = ()
    search: Mapping[str, Any] = field(default_factory=dict)
    is_tol_swept: bool = False
    timed_by: str = "solve_time"
    command: str = ""
    run_id: str | None = None

    @property
    def name(self) -> str:
        """As in `glmm-rbf-osqp`, or `glmm-rbf-osqp tol=0.01`."""
        name = f"{self.model.name}-{self.kernel.name}-{self.backend.name}"
        return f"{name} tol={self.tol:g}" if self.is_tol_swept else name

    @cached_property
    def params(self) -> dict[str, Any]:
        """The plugins' names and all their parameters, as the results table has them."""
        plugins: dict[str, PluginValues] = {kind: getattr(self, kind) for kind in KINDS}
        names = {kind: plugins[kind].name for kind in ("dataset", *KINDS[:-1])}
        return names | {name: v for plugin in plugins.values() for name, v in plugin.values.items()}

    @property
    def machine(self) -> Mapping[str, Any]:
        """Where its first fit ran, and with what code."""
        first: Result = self.results[0]
        return first.machine

    @cached_property
    def entry_key(self) -> str:
        """The same for the runs of one entry, and for that entry's runs on other tables."""
        plugins = [(plugin.name, plugin.own_values) for plugin in (self.model, self.kernel)]
        return json.dumps([plugins, self.search, self.splitter.scale], sort_keys=True, default=repr)

    @property
    def splits_key(self) -> Hashable:
        """The same for runs on the same rows and the same series of splits."""
        return self.data.data_hash, replace(self.splitter, scale="both")

    @property
    def is_scored(self) -> bool:
        """Whether it has an answer on every split, and a value of its score."""
        return self.status.has_answer and self.mean(self.score.name) is not None
