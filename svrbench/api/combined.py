"""Sums and products of kernel plugins, such as `rbf+linear`, each of which is itself a plugin."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, Union, cast

from svrbench.api.kernel import Kernel, SumKernel, terms_of
from svrbench.api.parameters import Parameter, param
from svrbench.arrays import Array, Rows

if TYPE_CHECKING:
    from svrbench.gram.pairwise import Pairwise

Formula = tuple[tuple[type[Kernel], ...], ...]
"""For each term of a sum, the classes of its factors."""

_WEIGHT = "weight"
_SEARCHED_WEIGHTS = 1e-3, 10


@dataclass(frozen=True)
class _Product(Kernel):
    """The product of `factors`, as one term of a sum."""

    name = "product"

    factors: Any

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    @property
    def definite(self) -> bool | None:
        return all(factor.definite for factor in self.factors) or None

    @property
    def unscaled_features(self) -> bool:
        return any(factor.unscaled_features for factor in self.factors)

    def pairwise(self) -> "Pairwise":
        from svrbench.gram.pairwise import Product

        name = "*".join(factor.name for factor in self.factors)
        return Product([factor.pairwise() for factor in self.factors], name)


@dataclass(frozen=True)
class CombinedKernel(SumKernel):
    """The base of the classes that `combined` makes. Their fields are their parts' parameters.

    Attributes
    ----------
    formula
        The classes of its parts.
    part_fields
        For each part in order, the field that stands for each of its parameters.
    weight_fields
        The field that multiplies each term after the first.
    """

    formula: ClassVar[Formula]
    part_fields: ClassVar[tuple[Mapping[str, str], ...]]
    weight_fields: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.parts  # each refuses the values that do not suit it

    @classmethod
    def of(cls, parts: Sequence[Kernel], weights: Sequence[float]) -> Self:
        """The kernel with these instances of its parts, and these weights."""
        values: dict[str, Any] = dict(zip(cls.weight_fields, weights, strict=True))
        for part, own in zip(parts, cls.part_fields, strict=True):
            values |= {own[name]: value for name, value in part.values().items()}
        kernel = cls(**values)
        vars(kernel)["parts"] = tuple(parts)  # they may hold more than their parameters
        return kernel

    @classmethod
    def unavailable(cls) -> str | None:
        return next(filter(None, (part.unavailable() for part in classes_in(cls))), None)

    @cached_property
    def parts(self) -> tuple[Kernel, ...]:
        """The kernels that it is made of, in the order of its name."""
        return tuple(
            part(**{name: getattr(self, field) for name, field in own.items()})
            for part, own in zip(classes_in(type(self)), self.part_fields, strict=True)
        )

    @property
    def weights(self) -> list[float]:
        """Those of the terms after the first, whose own is 1."""
        return [getattr(self, name) for name in self.weight_fields]

    def terms(self) -> list[tuple[float, Kernel]]:
        parts, terms = iter(self.parts), []
        for weight, classes in zip([1.0, *self.weights], self.formula, strict=True):
            factors = tuple(next(parts) for _ in classes)
            term = _Product(factors) if len(factors) > 1 else factors[0]
            terms += [(weight * own, kernel) for own, kernel in terms_of(term)]
        return terms

    @property
    def definite(self) -> bool | None:
        return all(part.definite for part in self.parts) or None

    @property
    def unscaled_features(self) -> bool:
        return any(part.unscaled_features for part in self.parts)

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        return self.of([part.resolve(x, weights) for part in self.parts], self.weights)

    def memory(self, rows: int, kernel: Any) -> float:
        return max(part.memory(rows, kernel) for part in self.parts)

    def warm_up(self) -> None:
        for part in self.parts:
            part.warm_up()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its parts, since no module has its class."""
        return _rebuilt, (self.formula, self.parts, self.weights)


def _rebuilt(formula: Formula, parts: Sequence[Kernel], weights: Sequence[float]) -> Kernel:
    return combined(formula).of(parts, weights)


@cache
def combined(formula: Formula) -> type[CombinedKernel]:
    """The plugin that is this sum of products.

    A parameter keeps its name, unless several parts have that. Then it ends in its part's number,
    as in `gamma_2`. The second term has a `weight`; with more terms, `weight_2` and so on.
    """
    parts = [part for term in formula for part in term]
    count = len(formula)
    weights = [f"{_WEIGHT}_{n}" for n in range(2, count + 1)] if count != 2 else [_WEIGHT]
    taken = {*weights, *dir(CombinedKernel), *CombinedKernel.__annotations__, "name"}
    uses = Counter(name for part in parts for name in part.parameters())
    declared, part_fields = list[Any](), []
    for number, part in enumerate(parts, 1):
        own, metadata = dict[str, str](), {item.name: item.metadata for item in fields(part)}
        for name, parameter in part.parameters().items():
            free = name if uses[name] == 1 else f"{name}_{number}"
            while free in taken:
                free += f"_{number}"
            taken.add(own.setdefault(name, free))
            declared.append((free, _hint(parameter), _field(parameter.default, metadata[name])))
        part_fields.append(own)
    declared += [(name, float, param(1.0, above=0, search=_SEARCHED_WEIGHTS)) for name in weights]
    limits = [part.practical_rows for part in parts if part.practical_rows is not None]
    namespace = {
        "name": "+".join("*".join(part.name for part in term) for term in formula),
        "formula": formula,
        "part_fields": tuple(part_fields),
        "weight_fields": tuple(weights),
        "practical_rows": min(limits, default=None),
        "requires": tuple(dict.fromkeys(module for part in parts for module in part.requires)),
    }
    title = "Plus".join("Times".join(part.__name__ for part in term) for term in formula)
    cls = make_dataclass(title, declared, bases=(CombinedKernel,), namespace=namespace, frozen=True)
    cls.__module__ = __name__
    return cls


def _hint(parameter: Parameter) -> Any:
    """An annotation that allows the same values as `parameter` does."""
    words = [cast(Any, Literal)[parameter.words]] if parameter.words else []
    return cast(Any, Union)[(*parameter.kinds, *words)]


def _field(default: Any, metadata: Mapping[str, Any]) -> Any:
    """A field with this default, which may be a list or another value that has no hash."""
    return field(default_factory=lambda: default, metadata=metadata)


def classes_in(plugin: type[Any]) -> list[type[Any]]:
    """The parts of a combined kernel, in order. Any other plugin is its own one part."""
    if not issubclass(plugin, CombinedKernel):
        return [plugin]
    return [part for term in plugin.formula for part in term]


def parameter_keys(plugin: type[Any], names: Iterable[str], keys: Iterable[str]) -> dict[str, str]:
    """For each of the parameters `names` of `plugin` that one of `keys` sets, that key.

    The most specific key wins: `l1.C` over `C`. In `rbf+poly`, `gamma` sets the gamma of both
    parts, `poly.gamma` wins over that, and `gamma_2` over both.
    """
    given = [(key, *key.rpartition(".")[::2]) for key in keys]
    return {
        parameter: key
        for owners, spelling, parameter in _spellings(plugin, list(names))
        for key, owner, name in given
        if name == spelling and owner.casefold() in owners
    }


def _spellings(plugin: type[Any], names: Sequence[str]) -> list[tuple[set[str], str, str]]:
    """Each way to write a parameter, as (owners, name, parameter), with the most specific last."""
    anyone, whole = {""}, _owner_names(plugin)
    in_parts, shared = list[tuple[set[str], str, str]](), list[tuple[str, str]]()
    if issubclass(plugin, CombinedKernel):
        for part, own in zip(classes_in(plugin), plugin.part_fields, strict=True):
            in_parts += [(_owner_names(part), name, parameter) for name, parameter in own.items()]
            shared += own.items()
        shared += [(_WEIGHT, parameter) for parameter in plugin.weight_fields]
    shared = [(name, own) for name, own in shared if name == own or name not in names]
    return [
        *((anyone, *pair) for pair in shared),
        *in_parts,
        *((whole, *pair) for pair in shared),
        *((anyone, name, name) for name in names if (name, name) not in shared),
        *((whole, name, name) for name in names),
    ]


def _owner_names(plugin: type[Any]) -> set[str]:
    return {name.casefold() for name in (plugin.name, *plugin.aliases)}
