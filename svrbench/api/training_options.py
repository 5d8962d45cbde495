"""Parameters that the core adds to models and kernels, so that no plugin has to provide them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from svrbench.api.kernel import is_of_distance
from svrbench.api.model import Baseline
from svrbench.api.parameters import Parameter, param, parameters_of, read_fields

TRANSFORMS = ("target_transform", "feature_transform")
_UNPREPARED = ("takes_table", "takes_history")  # such baselines get values as they are
USUAL_CELL_SIZE = 4_000
"""The `cell_size` that `tune` takes, and that messages advise."""
CELL_OVERLAP = 1.75
"""A cell trains on this many rows for each of its own, since it shares those near its borders."""
BROAD_CELLS = 3
"""The model under the cells is fitted to as many rows as this many cells have."""


@dataclass(frozen=True)
class TrainingOptions:
    """What is done to the rows before a model is fitted to them.

    Attributes
    ----------
    widths
        What each column is divided by, in a kernel of a distance.
    target_transform
        The function of the target that is fitted. Predictions are in the target's own units.
    feature_transform
        With "log", each skewed column of numbers is put on a logarithmic scale.
    cell_size
        If it is given, local models are fitted to cells of this many rows, in linear time.
    fit_intercept
        If False, the model has no intercept, and neither features nor target are centred.
    """

    widths: Literal["equal", "learned"] | tuple[float, ...] = param("equal", above=0)
    target_transform: Literal["none", "sqrt", "log"] = "none"
    feature_transform: Literal["none", "log"] = "none"
    cell_size: int | None = param(None, at_least=10)
    fit_intercept: bool = True

    def __post_init__(self) -> None:
        read_fields(self)


OPTIONS = parameters_of(TrainingOptions)


def options_of(plugin: Any) -> dict[str, Parameter]:
    """The training options that can be set as parameters of `plugin`. Its own names come first."""
    return _options_of(plugin)


@cache
def _options_of(plugin: Any) -> dict[str, Parameter]:
    names: tuple[str, ...] = ()
    if plugin.kind == "kernel" and is_of_distance(plugin()):
        names = ("widths",)
    elif plugin.kind == "model" and not any(getattr(plugin, flag, False) for flag in _UNPREPARED):
        names = (*TRANSFORMS, *["cell_size"] * getattr(plugin(), "can_be_saved", True))
        names += ("fit_intercept",) * (not issubclass(plugin, Baseline))
    return {name: OPTIONS[name] for name in names if name not in plugin.parameters()}


def settable(plugin: Any) -> dict[str, Parameter]:
    """All that `--param` can set for `plugin`: its own parameters, and its training options."""
    return {**plugin.parameters(), **options_of(plugin)}


def is_default_option(name: str, value: Any) -> bool:
    """Whether this is a training option that changes nothing."""
    return (
        name in OPTIONS and isinstance(value, str | bool | None) and value == OPTIONS[name].default
    )
