"""The options of each command, composed of parts. Flags, spec files and keywords all set these."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from svrbench.data.options import ReadOptions, option
from svrbench.errors import InputError

DEFAULT_EXPERIMENT = "svrbench"
PLUGIN_LISTS = ("models", "kernels", "backends")
Params = Mapping[str, tuple[Any, ...]]


@dataclass(frozen=True)
class DataOptions:
    """The tables to work on."""

    data: tuple[Any, ...] = option((), "NAME|PATH", "A data set or a file; repeatable. [diabetes]")


@dataclass(frozen=True)
class Grid:
    """Plugins and parameter values, to be crossed. An empty list of plugins means the default."""

    models: tuple[Any, ...] = option((), "A,B", "Models, or all. [l1,l2,glmm,sklearn]")
    kernels: tuple[Any, ...] = option(
        (),
        "A,B",
        "Kernels, such as rbf, rbf+linear or precomputed:K.npy; or all. [* in plugins list]",
    )
    backends: tuple[Any, ...] = option((), "A,B", "Backends, or all. [every built-in but libsvm]")
    params: Params = option(
        {},
        "NAME=VALUES",
        "Values to try, as in C=0.1,1,10 or gamma=log:0.01:1:5 or osqp.rho=0.1; repeatable.",
    )


@dataclass(frozen=True)
class ScoreOptions:
    """What is fitted, and what judges the predictions."""

    target_transform: Literal["none", "sqrt", "log", "auto"] | None = option(
        None, "none|sqrt|log|auto", "Fit this function of the target. With auto, tune chooses it."
    )
    score: Any = option(
        None, "NAME", "r2, rmse, mse, mae, mape, medae, medape or pinball:LEVEL. [the model's own]"
    )


@dataclass(frozen=True)
class ExecutionOptions:
    """How and where the fits run."""

    tol: tuple[float, ...] = option(
        (1e-6,),
        "GAP",
        "The relative duality gap that counts as optimal, or several to compare: 1e-2,1e-4.",
        above=0,
        below=1,
    )
    trace: bool = option(False, "", "Record each backend's gap against time, for the report.")
    timing_repeats: int = option(
        1, "N", "Time each fit this often, so that ratios have intervals.", at_least=1, at_most=100
    )
    timeout: float = option(300.0, "SECONDS", "The time limit of each fit.", above=0)
    jobs: int | None = option(
        None, "N", "How many fits run at once. [all cores]", at_least=1, at_most=1024
    )
    scheduler: str | None = option(None, "ADDRESS", "Fit on the workers of a Dask cluster.")
    warm_start: bool = option(False, "", "Start each fit from the solution of the nearest one.")
    force: bool = option(False, "", "Fit again what an earlier command finished.")


@dataclass(frozen=True)
class OutputOptions:
    """Where the results go."""

    out: str | None = option(None, "FILE", "Write the results table: .csv, .json or .parquet.")
    predictions: str | None = option(None, "FILE", "Write every test prediction, likewise.")
    tracking_uri: str | None = option(None, "URI", "The MLflow store. [SQLite in ./mlruns]")
    experiment: str = option(DEFAULT_EXPERIMENT, "NAME", "The MLflow experiment.")


@dataclass(frozen=True)
class SaveOptions:
    """Where the one model goes."""

    save: str | None = option(None, "MODEL", "Refit the winner on all rows, and write it here.")


@dataclass(frozen=True)
class SearchOptions:
    """How `tune` searches."""

    trials: int = option(30, "N", "How many points each search tries.", at_least=1, at_most=500)
    search: Literal["bayes", "random"] = option("bayes", "bayes|random", "How it chooses them.")
    inner_folds: int | Literal["loo"] = option(
        5, "K|loo", "The folds that score a trial, inside the training rows.", at_least=2
    )
    time_budget: float | None = option(
        None,
        "SECONDS",
        "Start no more trials after this long. The final fits come on top.",
        above=0,
    )
    sparse: bool = option(
        False, "", "Prefer the fewest support vectors within one standard error of the best."
    )


@dataclass(frozen=True)
class Spec(DataOptions, ReadOptions, Grid, ScoreOptions, ExecutionOptions, OutputOptions):
    """Everything that a sweep is asked to do. Each of `grids` is crossed on its own."""

    command: ClassVar[str] = "sweep"
    inapplicable: ClassVar[tuple[str, ...]] = ()
    """Options that only a spec file may set, since it may be shared with other commands."""

    target: tuple[str, ...] | str | None = option(  # type: ignore[assignment]
        None, "COLUMN", "The column to predict; repeatable."
    )
    grids: tuple[Grid, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test_data is not None and len(self.data) > 1:
            raise InputError("--test-data is the one split of one table. Give one --data.")
        if self.target_transform and "target_transform" in self.params:
            raise InputError("target_transform is set twice. Give --target-transform or --param.")
        if self.target_transform == "auto" and self.command != "tune":
            raise InputError(
                f"Only tune can choose a transform. Give {self.command} --target-transform log, or "
                "compare them in a sweep with --param target_transform=none,sqrt,log."
            )
        if not self.experiment.strip():
            raise InputError(
                "The experiment needs a name. Give one to --experiment, or leave it out."
            )

    @property
    def targets(self) -> tuple[str, ...]:
        """The names in `target`."""
        return (self.target,) if isinstance(self.target, str) else self.target or ()

    def for_each_target(self) -> list[Self]:
        """These options; or with several targets, those of each, which leave the others out."""
        if len(targets := self.targets) < 2:
            return [self]
        if shared := [name for name in self.features if name in targets]:
            raise InputError(f"{shared[0]!r} is a target. Take it out of --features.")
        return [
            replace(self, target=own, drop=(*self.drop, *(name for name in targets if name != own)))
            for own in targets
        ]

    @property
    def all_params(self) -> Params:
        """Its `params`, with the one that has a flag of its own."""
        own = {"target_transform": (self.target_transform,)} if self.target_transform else {}
        return {**own, **self.params}

    @property
    def selection(self) -> list[Any]:
        """The data, models, kernels and backends of the spec and its grids, as they were given."""
        lists = (getattr(grid, name) for grid in (self, *self.grids) for name in PLUGIN_LISTS)
        return [*self.data, *(item for each in lists for item in each)]

    def check_used(self, names: Collection[str]) -> None:
        """Refuse any of the options with these names that the command would ignore."""
        if unused := [name for name in self.inapplicable if name in names]:
            raise InputError(
                f"{self.command} has no use for {', '.join(map(flag_of, unused))}. Leave "
                f"{'them' if len(unused) > 1 else 'it'} out, or use sweep or tune."
            )


@dataclass(frozen=True)
class SavingSpec(Spec, SaveOptions):
    """Work that ends in one model, which may be written to a file."""

    backends: tuple[Any, ...] = option((), "NAME", "The solver. [native]")


@dataclass(frozen=True)
class TuneSpec(SavingSpec, SearchOptions):
    """Everything that a tuning is asked to do."""

    command: ClassVar[str] = "tune"

    models: tuple[Any, ...] = option((), "A,B", "Models, or all. [with --kernel: l1,l2,glmm]")
    kernels: tuple[Any, ...] = option(
        (), "A,B", "Kernels, or all. [with --model: rbf,laplacian,linear]"
    )
    params: Params = option(
        {},
        "NAME=VALUES",
        "Narrow a range (C=0.1:100), list values (degree=2,3) or fix one (C=10); repeatable.",
    )
    warm_start: bool = option(True, "", "Start each fit from the solution of the nearest one.")

    @property
    def is_race(self) -> bool:
        """Whether it names no model and no kernel, and so leaves the candidates to svrbench."""
        return not (self.models or self.kernels or self.grids)


@dataclass(frozen=True)
class FitSpec(SavingSpec):
    """One fit on all rows."""

    command: ClassVar[str] = "fit"
    inapplicable: ClassVar[tuple[str, ...]] = (
        *("repeats", "test_size", "folds", "cv", "out", "predictions"),
        *("timeout", "jobs", "scheduler", "warm_start", "force", "trace", "timing_repeats"),
    )

    models: tuple[Any, ...] = option(("l1",), "NAME", "The model.")
    kernels: tuple[Any, ...] = option(("rbf",), "NAME", "The kernel.")
    params: Params = option({}, "NAME=VALUE", "A parameter's value, as in C=10; repeatable.")
    tol: tuple[float, ...] = option(
        (1e-6,), "GAP", "The relative duality gap that counts as optimal.", above=0, below=1
    )

    def check_used(self, names: Collection[str]) -> None:
        super().check_used(names)
        # A store is used only to log a saved model, and a kind of split only to take a sample.
        needs = {"tracking_uri": "save", "experiment": "save"}
        needs |= {"score": "test_data", "gap": "test_data"}
        if self.split == "time" and not (self.time or self.is_forecast):
            needs["split"] = "max_rows"
        for name, needed in needs.items():
            if name in names and getattr(self, needed) is None:
                raise InputError(
                    f"fit has no use for {flag_of(name)} without {flag_of(needed)}. Give both, or "
                    "none."
                )


@dataclass(frozen=True)
class ExplainOptions:
    """How `explain` measures each column's importance."""

    score: Any = option("r2", "NAME", "Importance is the loss in this score, as in a sweep.")
    weights: str | None = option(None, "COLUMN", "Count each row this many times.")
    repeats: int = option(5, "N", "How often to shuffle each column.", at_least=2, at_most=1000)
    max_rows: int = option(2000, "N", "Shuffle a sample of at most this many rows.", at_least=2)
    seed: int = option(0, "N", "The seed of the sample and the shuffles.", at_least=0)


def flag_of(name: str) -> str:
    """The flag that sets the option of this name."""
    is_plural = name in (*PLUGIN_LISTS, "params")
    return f"--{name.removesuffix('s' * is_plural).replace('_', '-')}"
