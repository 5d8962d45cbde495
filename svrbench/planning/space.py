"""Which parameters are searched and over what values, as the axes of a unit cube."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

from svrbench.api.model import Baseline
from svrbench.api.parameters import Parameter
from svrbench.api.plugin import Plugin
from svrbench.api.precomputed import Precomputed
from svrbench.api.training_options import TRANSFORMS, options_of, settable
from svrbench.errors import InputError
from svrbench.planning.choices import Choice, Chooser, Params, choice_of, keys_for
from svrbench.planning.combination import Combination
from svrbench.planning.values import Range


@dataclass(frozen=True, repr=False)
class Listed:
    """An axis along which the given `values` have equal shares.

    If it `is_auto`, a search keeps to the first of them unless its rows are skewed.
    """

    values: tuple[Any, ...]
    is_auto: bool = False

    def __repr__(self) -> str:
        return "auto" if self.is_auto else ",".join(map(str, self.values))

    def value(self, position: float) -> Any:
        """The value at a position from 0 to 1."""
        return self.values[min(int(position * len(self.values)), len(self.values) - 1)]

    def position(self, value: Any) -> float:
        """Where a value lies. One that is not on the axis is put in the middle."""
        index = self.values.index(value) if value in self.values else len(self.values) // 2
        return (index + 0.5) / len(self.values)


@dataclass(frozen=True, repr=False)
class Interval:
    """An axis from `low` to `high`. With a `unit`, those are multiples of the value so called."""

    low: float
    high: float
    log: bool
    whole: bool
    unit: str = ""

    @classmethod
    def of(cls, given: Range, parameter: Parameter, unit: str = "") -> Self:
        """Unless `given` says, it is logarithmic if it spans a factor of ten."""
        spans_ten = 0 < 10 * given.low <= given.high
        log = given.spacing == "log" if given.spacing else spans_ten
        return cls(given.low, given.high, log, float not in parameter.kinds, unit)

    def __repr__(self) -> str:
        text = str(Range(self.low, self.high, "log" if self.log else "lin"))
        return f"{text}×{self.unit}" if self.unit else text

    def times(self, factor: float) -> Self:
        """The same axis, once the value of its unit is known."""
        low, high = (float(f"{factor * end:.3g}") for end in (self.low, self.high))
        return replace(self, low=low, high=high, unit="")

    def value(self, position: float) -> float:
        """The value at a position from 0 to 1, with few enough digits to be typed again."""
        start, end = self._ends()
        exact = start + position * (end - start)
        exact = math.exp(exact) if self.log else exact
        size = max(abs(self.low), abs(self.high)) / ((self.high - self.low) or 1)
        short = round(exact) if self.whole else float(f"{exact:.{3 + len(str(int(size))) - 1}g}")
        within = min(max(short, self.low), self.high)
        return int(within) if self.whole else float(within)

    def position(self, value: Any) -> float:
        """Where a value lies. One that is not on the axis is put in the middle."""
        start, end = self._ends()
        if not (isinstance(value, Real) and self.low <= float(value) <= self.high and start < end):
            return 0.5
        return ((math.log(value) if self.log else float(value)) - start) / (end - start)

    def _ends(self) -> tuple[float, float]:
        """Half a step beyond each end, so that whole numbers there get their full share."""
        margin = 0.5 * self.whole
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self.log else (low, high)


Axis = Listed | Interval


def axes(choice: Choice | None) -> dict[str, Axis]:
    """The parameters of a choice that are to be searched."""
    values = choice.values if choice else {}
    return {name: value for name, value in values.items() if isinstance(value, Axis)}


def settled(combination: Combination, chosen: Mapping[str, Any]) -> Combination:
    """Return the combination with each axis replaced by the value `chosen` under its column."""

    def at_point(choice: Choice) -> Choice:
        values = {name: chosen[combination.column(choice, name)] for name in axes(choice)}
        return choice_of(choice.plugin, {**choice.values, **values})

    model, kernel = at_point(combination.model), combination.kernel and at_point(combination.kernel)
    skip = model.refusal or (kernel.refusal if kernel else "")
    return replace(combination, model=model, kernel=kernel, skip=skip, search={})


class Searcher(Chooser):
    """Gives a model or a kernel one choice, in which each searched parameter is an `Axis`.

    With `fixed_baselines`, a baseline keeps the defaults of the parameters that are not given.
    """

    def __init__(self, *, fixed_baselines: bool = False) -> None:
        super().__init__()
        self._fixed_baselines = fixed_baselines

    def choices(self, plugin: Plugin, params: Params) -> list[Choice]:
        if plugin.kind not in ("model", "kernel") or isinstance(plugin, Precomputed):
            return super().choices(plugin, params)  # each value gets a search of its own
        keys, parameters = keys_for(type(plugin), params), settable(type(plugin))
        given = {name: params[key] for name, key in keys.items()}
        auto = [
            n for n in TRANSFORMS if n in options_of(type(plugin)) and given.get(n) == ("auto",)
        ]
        given |= {name: parameters[name].words for name in auto}
        # Whatever a sweep would say of the ends of each range holds for the range.
        corners = super().choices(
            plugin, {keys[n]: _ends(n, values) for n, values in given.items()}
        )
        if refused := [corner for corner in corners if corner.instance is None]:
            return refused[:1]
        start = corners[0]
        for name, values in given.items():
            if _sets_score(start, name, _ends(name, values)):
                if isinstance(values[0], Range):
                    raise InputError(
                        f"{name} changes the score, so it has no best value. List some."
                    )
                each = ({**params, keys[name]: (value,)} for value in values)
                return [choice for fixed in each for choice in self.choices(plugin, fixed)]
        found: dict[str, Axis] = {}
        is_searched = not (self._fixed_baselines and isinstance(plugin, Baseline))
        for name, parameter in parameters.items():
            if name not in given:
                if is_searched and parameter.search and start.values[name] == parameter.default:
                    found |= _declared(start, parameter, parameter.search)
            elif isinstance(first := given[name][0], Range):
                found[name] = Interval.of(first, parameter)
            elif len(given[name]) > 1:
                values = tuple(dict.fromkeys(map(parameter.read, given[name])))
                found[name] = Listed(values, name in auto)
        return [replace(start, values={**start.values, **found})]


def _ends(name: str, values: Sequence[Any]) -> tuple[Any, ...]:
    if not any(isinstance(value, Range) for value in values):
        return tuple(values)
    if len(values) > 1:
        raise InputError(f"Give {name} one range or a list of values, and not both.")
    return values[0].low, values[0].high


def _sets_score(start: Choice, name: str, values: Sequence[Any]) -> bool:
    """Whether these values ask different questions, as the levels of a quantile do."""
    if start.plugin.kind != "model" or name in start.options:
        return False
    return len({replace(start.instance, **{name: v}).score().title for v in values}) > 1


def _declared(start: Choice, parameter: Parameter, search: tuple[float, float]) -> dict[str, Axis]:
    """Its own range, unless the other values rule it out, as a `sigma` does for `gamma`."""
    if choice_of(start.plugin, {**start.values, parameter.name: search[0]}).refusal:
        return {}
    is_relative = start.plugin.kind == "kernel" and isinstance(parameter.default, str)
    unit = parameter.default if is_relative else ""
    return {parameter.name: Interval.of(Range(*search), parameter, unit)}
