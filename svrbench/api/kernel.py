"""The contracts of kernels."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from svrbench.api.plugin import Plugin
from svrbench.arrays import Array, Rows, dense

if TYPE_CHECKING:  # imported where it is used: listing plugins should not load Numba
    from svrbench.gram.pairwise import FeatureMap, Metric, Pairwise


@dataclass(frozen=True)
class Kernel(Plugin):
    """Base class of a kernel: a similarity k(a, b) between rows.

    Attributes
    ----------
    unscaled_features
        Whether it needs the table's numbers as they are, as a kernel of bits or counts does. They
        are then not standardised, and a column of true and false is one feature of 1 and 0.
    """

    kind: ClassVar[str] = "kernel"

    if TYPE_CHECKING:

        @property
        def unscaled_features(self) -> bool: ...
    else:
        unscaled_features = False

    @abstractmethod
    def __call__(self, a: Array, b: Array) -> Array:
        """Map shapes (m, features) and (n, features) to (m, n). Several threads may call it."""

    @property
    def definite(self) -> bool | None:
        """Whether every Gram matrix is positive semi-definite. If None, a sample is tested."""
        return None

    def memory(self, rows: int, kernel: Any) -> float:
        """Return the bytes that repairing the Gram matrix takes, if the kernel is indefinite."""
        return 40.0 * rows**2 if self.definite is False else 0.0

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        """Return this kernel with any default that depends on the training rows `x` filled in."""
        return self

    def pairwise(self) -> "Pairwise":
        """Return the object that evaluates this kernel on many rows."""
        from svrbench.gram.pairwise import Pairwise

        return Pairwise(lambda a, b: self(dense(a), dense(b)), self.name)


@dataclass(frozen=True)
class ProfileKernel(Kernel):
    """A kernel given as an elementwise function of a distance or a similarity.

    Attributes
    ----------
    metric
        What `profile` receives: "euclidean", "sqeuclidean", "manhattan", "dot" or "tanimoto".
    """

    if TYPE_CHECKING:

        @property
        def metric(self) -> "Metric": ...
    else:
        metric = "euclidean"

    @abstractmethod
    def profile(self, value: Any) -> Any:
        """Return the kernel's values, computed with NumPy.

        A formula of arithmetic, whole powers, `exp` and `sqrt` is compiled into one fast loop.
        """

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    def pairwise(self) -> "Pairwise":
        from svrbench.gram.pairwise import Profile, Tanimoto

        if self.metric == "tanimoto":
            return Tanimoto(self.profile, self.name)
        return Profile(self.metric, self.profile, self.name)


@dataclass(frozen=True)
class FeatureKernel(Kernel):
    """A kernel given by its explicit features: k(a, b) = Φ(a) Φ(b)ᵀ."""

    @abstractmethod
    def features(self, x: Rows) -> Rows:
        """Φ(x), with one row for each row of x."""

    @property
    def definite(self) -> bool:
        return True

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    def pairwise(self) -> "FeatureMap":
        from svrbench.gram.pairwise import FeatureMap

        return FeatureMap(self.features, self.name)


@dataclass(frozen=True)
class SumKernel(Kernel):
    """A weighted sum of other kernels. Learned widths give each its own widths and weight."""

    @abstractmethod
    def terms(self) -> Sequence[tuple[float, Kernel]]:
        """Return a pair (weight, kernel) for each term of the sum. Each weight is positive."""

    @property
    def definite(self) -> bool | None:
        return all(kernel.definite for _, kernel in self.terms()) or None

    @property
    def unscaled_features(self) -> bool:
        return any(kernel.unscaled_features for _, kernel in self.terms())

    def __call__(self, a: Array, b: Array) -> Array:
        return self.pairwise().matrix(a, b)

    def pairwise(self) -> "Pairwise":
        from svrbench.gram.pairwise import Term, WeightedSum

        return WeightedSum([Term(w, kernel.pairwise()) for w, kernel in self.terms()], self.name)


def terms_of(kernel: Kernel) -> Sequence[tuple[float, Kernel]]:
    """The terms of a sum. Any other kernel is its own one term."""
    return kernel.terms() if isinstance(kernel, SumKernel) else [(1.0, kernel)]


def is_of_distance(kernel: Kernel) -> bool:
    """Whether each term is a function of the distance between two rows, and so takes widths."""
    return all(
        isinstance(term, ProfileKernel) and term.metric not in ("dot", "tanimoto")
        for _, term in terms_of(kernel)
    )
