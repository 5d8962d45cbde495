"""What `tune` tries where the user has left the choice open."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from svrbench.api.scores import score_of
from svrbench.api.training_options import USUAL_CELL_SIZE, options_of
from svrbench.keywords import protected
from svrbench.planning.choices import Chooser, keys_for, select
from svrbench.planning.combination import Combination
from svrbench.planning.cost import is_quadratic
from svrbench.planning.options import Grid, TuneSpec
from svrbench.planning.plan import plan
from svrbench.planning.values import Range
from svrbench.registry.loader import full_name

USUAL_MODELS, USUAL_KERNELS = ("l1", "l2", "glmm"), ("rbf", "laplacian", "linear")

_MOST_EXACT_ROWS_IN_A_RACE, _MOST_EXACT_ROWS = 25_000, 100_000

_AUTO = {"target_transform": ("auto",), "feature_transform": ("auto",)}
_LEARNED = {**_AUTO, "widths": ("learned",)}
_CANDIDATES: tuple[tuple[str, str, dict[str, tuple[Any, ...]]], ...] = (
    # Learned weights put the best C of a sum of kernels near 1.
    ("l2 l1 glmm", "multiscale", {**_LEARNED, "C": (Range(0.03, 30),)}),
    ("l2", "matern", _LEARNED),
    ("l2", "rbf linear", _AUTO),
    ("l2", "laplacian", {**_AUTO, "metric": ("manhattan", "euclidean")}),
    ("ridge boosting", "", {}),
)
"""Models, kernels and parameters. The first model and kernel choose the transforms for all."""


def with_candidates(spec: TuneSpec) -> TuneSpec:
    """The spec with models and kernels in place of any that it leaves open.

    The parameters that it sets replace the candidates' own.
    """
    if not spec.is_race:
        return replace(
            spec, models=spec.models or USUAL_MODELS, kernels=spec.kernels or USUAL_KERNELS
        )
    candidates = list(_CANDIDATES)
    if spec.score is not None and (level := score_of(spec.score).level):
        # The other models predict the middle of the target, and not this quantile of it.
        candidates = [
            ("quantile" if kernels else "boosting", kernels, {**params, "quantile": (level,)})
            for _, kernels, params in candidates
        ]
    grids = (
        Grid(
            models=tuple(map(full_name, models.split())),
            kernels=tuple(map(full_name, kernels.split() or ["linear"])),
            params={name: v for name, v in params.items() if name not in spec.all_params},
        )
        for models, kernels, params in candidates
    )
    return replace(spec, grids=tuple(grids))


def plan_with_naive(spec: TuneSpec, chooser: Chooser) -> list[Combination]:
    """The spec's combinations, and the naive forecast for each table that is split by time.

    It is scored as the first other model on its table is, so that the two are ranked together.
    """
    grids = spec.grids or (Grid(),)
    models = (model for grid in grids for model in select("model", grid.models or spec.models))
    is_named = any(model.name == "naive" for model in models)
    added = () if is_named else (Grid(models=(full_name("naive"),)),)
    combinations = plan(replace(spec, grids=(*grids, *added)), chooser)
    scores = {
        combination.source: combination.score
        for combination in reversed(combinations)
        if not takes_history(combination)
    }
    return [
        replace(combination, chosen_score=scores.get(combination.source, combination.score))
        if takes_history(combination)
        else combination
        for combination in combinations
        if is_named or not (combination.skip and combination.model.name == "naive")
    ]


def takes_history(combination: Combination) -> bool:
    """Whether its model forecasts from the target's past alone."""
    return bool(getattr(combination.model.plugin, "takes_history", False))


def with_cells(combination: Combination, spec: TuneSpec) -> Combination:
    """Give it local models if an exact fit would be too slow, and the user has not chosen."""
    model = combination.model
    is_open = "cell_size" in options_of(model.plugin) and "cell_size" not in model.values
    rows = len(combination.source.whole.y) - combination.source.whole.test_rows
    most = _MOST_EXACT_ROWS_IN_A_RACE if spec.is_race else _MOST_EXACT_ROWS
    if not (is_open and is_quadratic(combination) and rows > most):
        return combination
    return replace(
        combination, model=replace(model, values={**model.values, "cell_size": USUAL_CELL_SIZE})
    )


def cell_notes(combinations: Sequence[Combination], spec: TuneSpec) -> list[str]:
    """Say so, if `with_cells` has changed any of these combinations."""
    params = [spec.params, *(grid.params for grid in spec.grids)]
    chosen = (
        combination
        for combination in combinations
        if "cell_size" in combination.model.options
        and not any("cell_size" in keys_for(combination.model.plugin, own) for own in params)
    )
    return [
        f"{name} has too many rows for exact fits, so they are made in cells of "
        f"{USUAL_CELL_SIZE:,} rows. For exact ones, add --param cell_size=none."
        for name in dict.fromkeys(
            protected(combination.source.table.name) for combination in chosen
        )
    ]
