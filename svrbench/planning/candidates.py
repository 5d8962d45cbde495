"""What `tune` tries when it is not given both its models and its kernels."""

from dataclasses import replace
from typing import Any

from svrbench.planning.options import Grid, TuneSpec
from svrbench.planning.values import Range
from svrbench.registry.loader import full_name

USUAL_MODELS, USUAL_KERNELS = ("l1", "l2", "glmm"), ("rbf", "laplacian", "linear")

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
    grids = (
        Grid(
            models=tuple(map(full_name, models.split())),
            kernels=tuple(map(full_name, kernels.split() or ["linear"])),
            params={name: v for name, v in params.items() if name not in spec.all_params},
        )
        for models, kernels, params in _CANDIDATES
    )
    return replace(spec, grids=tuple(grids))
