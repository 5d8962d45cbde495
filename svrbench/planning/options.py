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

    data: tuple[Any, ...] = option(
        (),
        "NAME|PATH",
        "A file with your table, or a data set's name. Repeat the flag for several. [default: "
        "diabetes]",
    )


@dataclass(frozen=True)
class Grid:
    """Plugins and parameter values, to be crossed. An empty list of plugins means the default."""

    models: tuple[Any, ...] = option(
        (), "A,B", "The models to compare, or all. [default: l1,l2,glmm,sklearn]"
    )
    kernels: tuple[Any, ...] = option(
        (),
        "A,B",
        "The kernels to compare, such as rbf, rbf+linear or precomputed:K.npy; or all. "
        "[default: those marked * by `svrbench plugins list`]",
    )
    backends: tuple[Any, ...] = option(
        (),
        "A,B",
        "The backends that solve each problem, such as native or osqp; or all. [default: "
        "those marked * by `svrbench plugins list`]",
    )
    params: Params = option(
        {},
        "NAME=VALUES",
        "A parameter's values to try, as in C=0.1,1,10, or gamma=log:0.01:1:5 for five from "
        "0.01 to 1. Write osqp.rho=0.1 for one plugin only. Repeat the flag for each "
        "parameter.",
    )


@dataclass(frozen=True)
class ScoreOptions:
    """What is fitted, and what judges the predictions."""

    target_transform: Literal["none", "sqrt", "log", "auto"] | None = option(
        None,
        "none|sqrt|log|auto",
        "Fit the root or the logarithm of the target. Predictions stay in its own units. With "
        "auto, which only tune takes, the search chooses.",
    )
    score: Any = option(
        None,
        "NAME",
        "The score to rank by: r2, rmse, mse, mae, mape, medae, medape or pinball:LEVEL. "
        "[default: the model's own, which is r2 for most]",
    )


@dataclass(frozen=True)
class ExecutionOptions:
    """How and where the fits run."""

    tol: tuple[float, ...] = option(
        (1e-6,),
        "GAP",
        "The relative duality gap that a fit must reach to be certified as optimal. Give "
        "several to compare them, as in 1e-2,1e-4.",
        above=0,
        below=1,
    )
    trace: bool = option(
        False, "", "Record how each fit's duality gap falls with time, for the report's charts."
    )
    timing_repeats: int = option(
        1,
        "N",
        "Time each fit this many times, to give the backends' speed ratios confidence intervals.",
        at_least=1,
        at_most=100,
    )
    timeout: float = option(300.0, "SECONDS", "The time limit of each fit.", above=0)
    jobs: int | None = option(
        None,
        "N",
        "How many fits run at once, each in a worker process. [default: one for each core]",
        at_least=1,
        at_most=1024,
    )
    scheduler: str | None = option(
        None, "ADDRESS", "Run the fits on the Dask cluster whose scheduler has this address."
    )
    warm_start: bool = option(
        False, "", "Start each fit from the solution for the nearest parameters."
    )
    force: bool = option(
        False, "", "Fit everything again, and reuse no fit that an earlier command finished."
    )


@dataclass(frozen=True)
class OutputOptions:
    """Where the results go."""

    out: str | None = option(
        None,
        "FILE",
        "Write the results table, with a row for each combination and split, to a .csv, .json "
        "or .parquet file.",
    )
    predictions: str | None = option(
        None, "FILE", "Write the prediction for every test row to a .csv, .json or .parquet file."
    )
    tracking_uri: str | None = option(
        None,
        "URI",
        "The address of the MLflow store. [default: MLFLOW_TRACKING_URI, or else a SQLite "
        "database in ./mlruns]",
    )
    experiment: str = option(DEFAULT_EXPERIMENT, "NAME", "The MLflow experiment to log to.")


@dataclass(frozen=True)
class SaveOptions:
    """Where the one model goes."""

    save: str | None = option(
        None, "FILE.svr", "Fit the best SVR again on all rows, and save it to this file."
    )


@dataclass(frozen=True)
class SearchOptions:
    """How `tune` searches."""

    trials: int = option(
        30, "N", "How many sets of parameters each search tries.", at_least=1, at_most=500
    )
    search: Literal["bayes", "random"] = option(
        "bayes",
        "bayes|random",
        "Choose each trial's parameters by Bayesian optimisation, or at random.",
    )
    inner_folds: int | Literal["loo"] = option(
        5,
        "K|loo",
        "Score each trial by cross-validation on K folds of the training rows. With loo, "
        "leave out one row or group at a time.",
        at_least=2,
    )
    time_budget: float | None = option(
        None,
        "SECONDS",
        "Start no more trials after this many seconds. The final fits take further time.",
        above=0,
    )
    sparse: bool = option(
        False,
        "",
        "Of the trials within one standard error of the best, choose the one with the fewest "
        "support vectors.",
    )


@dataclass(frozen=True)
class Spec(DataOptions, ReadOptions, Grid, ScoreOptions, ExecutionOptions, OutputOptions):
    """Everything that a sweep is asked to do. Each of `grids` is crossed on its own."""

    command: ClassVar[str] = "sweep"
    inapplicable: ClassVar[tuple[str, ...]] = ()
    """Options that only a spec file may set, since it may be shared with other commands."""

    target: tuple[str, ...] | str | None = option(  # type: ignore[assignment]
        None, "COLUMN", "The column to predict. Repeat the flag for several targets."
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

    backends: tuple[Any, ...] = option(
        (), "NAME", "The backend that solves each problem. [default: native]"
    )


@dataclass(frozen=True)
class TuneSpec(SavingSpec, SearchOptions):
    """Everything that a tuning is asked to do."""

    command: ClassVar[str] = "tune"

    models: tuple[Any, ...] = option(
        (),
        "A,B",
        "The models to tune, or all. [default: l1,l2,glmm if you give --kernel, else "
        "svrbench's own candidates]",
    )
    kernels: tuple[Any, ...] = option(
        (),
        "A,B",
        "The kernels to tune, or all. [default: rbf,laplacian,linear if you give --model, "
        "else svrbench's own candidates]",
    )
    params: Params = option(
        {},
        "NAME=VALUES",
        "Set a parameter's range to search (C=0.1:100), list its values (degree=2,3) or fix "
        "it (C=10). Repeat the flag for each parameter.",
    )
    warm_start: bool = option(
        True, "", "Start each fit from the solution for the nearest parameters."
    )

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

    models: tuple[Any, ...] = option(("l1",), "NAME", "The model to fit, such as l2 or quantile.")
    kernels: tuple[Any, ...] = option(
        ("rbf",), "NAME", "The kernel to use, such as linear or rbf+linear."
    )
    params: Params = option(
        {}, "NAME=VALUE", "A parameter's value, as in C=10. Repeat the flag for each parameter."
    )
    tol: tuple[float, ...] = option(
        (1e-6,),
        "GAP",
        "The relative duality gap that the fit must reach to be certified as optimal.",
        above=0,
        below=1,
    )
    score: Any = option(
        None, "NAME", "The score to print for the rows of --test-data, such as rmse or mape."
    )
    split: Literal["random", "time", "group"] | None = option(
        None,
        "random|time|group",
        "How rows are held out to calibrate the intervals, and chosen for --max-rows: at random, "
        "by time, or in whole groups of --group. [default: time if your table has a date, else "
        "random]",
    )
    gap: str | None = option(
        None,
        "DURATION",
        "Train only on rows that are at least this long before those of --test-data, as in 7d. "
        "[default: that of --horizon]",
    )
    fold_column: str | None = option(
        None, "COLUMN", "A column of fold labels. This command uses it as it does --group."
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

    score: Any = option(
        "r2",
        "NAME",
        "The score whose loss measures a column's importance: r2, rmse, mse, mae, mape, "
        "medae, medape or pinball:LEVEL.",
    )
    weights: str | None = option(
        None, "COLUMN", "A column of weights. A row of weight 2 counts as two copies of itself."
    )
    repeats: int = option(
        5, "N", "How many times to shuffle each column.", at_least=2, at_most=1000
    )
    max_rows: int = option(
        2000, "N", "Measure importance on a sample of at most this many rows.", at_least=2
    )
    seed: int = option(0, "N", "The seed of the random sample and the shuffles.", at_least=0)


def flag_of(name: str) -> str:
    """The flag that sets the option of this name."""
    is_plural = name in (*PLUGIN_LISTS, "params")
    return f"--{name.removesuffix('s' * is_plural).replace('_', '-')}"
