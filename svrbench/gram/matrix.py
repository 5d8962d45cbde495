"""The Gram matrix of the training rows, computed only as far as a backend asks for it."""

import math
from collections.abc import Callable, Hashable
from copy import copy
from time import perf_counter
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrbench.arrays import Array, Index, Rows, read_only
from svrbench.errors import FitError
from svrbench.gram.factor import pivoted_cholesky
from svrbench.gram.pairwise import FeatureMap, Lookup, Pairwise, RowCache
from svrbench.gram.pairwise.blocks import centred
from svrbench.memory import require_memory

_Part = TypeVar("_Part")

_TERM_ERROR = 5e-16  # relative: a kernel's value is off by a few units in the last place
_MOST_DRIFT = 16  # a product whose updates have this many times a fresh one's error is redone
_AUDITED_ROWS = 128
_AUDIT_SLACK = 4  # times `rounding`: both products have errors, which vary from row to row
_CACHED_WHOLE = 8_192  # up to this many rows, symmetry saves more than leaving rows out would
_SINGLE_ERROR = 1e-6  # relative: the error of a kernel's value that was computed in float32


class IndefiniteError(FitError):
    """A Gram matrix has shown a negative eigenvalue. The fitting path answers with the repair."""

    @classmethod
    def of(cls, gram: "Gram") -> "IndefiniteError":
        """The error that names the kernel of `gram`."""
        return cls(f"The kernel {gram.kernel.name!r} is indefinite on these rows.")


def eigenvalue_slack(rows: int, largest_entry: float) -> float:
    """How far below zero float32 rounding can put an eigenvalue of a definite matrix."""
    return float(_SINGLE_ERROR * rows**0.5 * largest_entry)


def _noise_of(v: Array, diagonal: Array) -> float:
    """Σ K[j, j] v[j]², to which the variance of the rounding in K v is proportional."""
    return float((diagonal * v * v).sum())


class Gram:
    """K[i, j] = k(x[i], x[j]), positive semi-definite, of shape (n, n).

    The diagonal, the factor and the dense matrix are built once and shared between fits, so they
    are read-only.

    Parameters
    ----------
    kernel
        A function from two sets of rows to their matrix.
    x
        The training rows.
    """

    negative_share: float | None = None
    """The negative share of the spectrum, if this matrix is the repair of an indefinite one."""

    declared_definite = False
    """Whether the kernel claims to be definite, so that a negative eigenvalue is its fault."""

    all_rows_tested = False
    """Whether every row has passed a test of definiteness."""

    is_indefinite = False
    """Whether a negative eigenvalue was found. No later fit may then use this matrix."""

    repair: "Gram | None" = None
    """The matrix that fits use in place of this one, once it is known to be indefinite."""

    building_time: float
    """The seconds that the present fit has really spent on building shared parts."""

    drift: float
    """The last product's `rounding`, as a multiple of what it would be if computed afresh."""

    last_product: tuple[Array, Array]
    """The latest (v, K v). It is replaced whole and never changed, so any thread may read it."""

    _noise: float
    _entry_time: float | None
    _source: Pairwise
    _rows: Rows

    def __init__(self, kernel: Pairwise | Callable[[Rows, Rows], Any], x: Rows) -> None:
        self.kernel = kernel if isinstance(kernel, Pairwise) else Pairwise.of(kernel)
        self.x = read_only(x)
        self._parts: dict[Hashable, tuple[Any, float]] = {}
        self._factor_limit: int | None = None
        self._failed_limit = 0  # the rank is known to be higher
        self.begin_fit()

    @staticmethod
    def of_factor(factor: Array) -> "Gram":
        """F Fᵀ, for F of shape (n, rank)."""
        return Gram(FeatureMap(lambda rows: rows, "factor"), factor)

    @property
    def entry_time(self) -> float:
        """Roughly the nanoseconds that one core takes to compute an entry."""
        if self._entry_time is None:
            self._entry_time = self._source.usual_entry_time(self._rows)
        return self._entry_time

    @property
    def is_costly(self) -> bool:
        """Whether `cache_rows` would pay."""
        return self._source.is_costly(self._rows)

    @property
    def is_cached_whole(self) -> bool:
        """Whether `cache_rows` has put all of K in memory."""
        return self._source is not self.kernel and isinstance(self._source, Lookup)

    @property
    def explicit_rank(self) -> int:
        """How many explicit features there are, which are a `factor` at no cost; or 0."""
        return self.kernel.explicit_rank(self.x)

    def __len__(self) -> int:
        return int(self.x.shape[0])

    def diagonal(self) -> Array:
        """K[i, i], of shape (n,)."""
        return self._shared("diagonal", lambda: self.kernel.diagonal(self.x))

    def block(
        self,
        rows: Index | slice,
        columns: Index | slice,
        dtype: DTypeLike = np.float64,
        out: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """K[rows][:, columns], in a new array or in the contiguous `out`."""
        return self._source.matrix(self._rows[rows], self._rows[columns], dtype, out)

    def twin(self) -> Self:
        """This matrix for another fit, which may run at the same time. They share their parts."""
        twin = copy(self)
        twin.repair = self.repair and self.repair.twin()
        twin.begin_fit()
        return twin

    def take(self, rows: Index) -> "Gram":
        """The Gram matrix of some of the rows."""
        return Gram(self._source, self._rows[rows])

    def dot(self, v: Array) -> Array:
        """K v in float64, without the matrix.

        The cost is in proportion to the non-zeros of v, or to the entries that differ from the
        last call's if those are fewer. So a solver may call this after every step.

        Raises `IndefiniteError` if K has negative curvature along the change.
        """
        last, base = self.last_product
        change, scale = v - last, np.abs(self.diagonal())
        fresh, noise = _noise_of(v, scale), self._noise + _noise_of(change, scale)
        if np.count_nonzero(change) >= np.count_nonzero(v) or noise > _MOST_DRIFT**2 * fresh:
            change, noise, base = v, fresh, np.zeros(len(v))
        columns = np.flatnonzero(change)
        if len(columns):
            response = self._source.product(self._rows, self._rows[columns], change[columns])
            if (curvature := (change * response).sum()) < 0:
                slack = eigenvalue_slack(len(v), scale.max())
                if curvature < -slack * (change * change).sum():
                    raise IndefiniteError.of(self)
            base = base + response
        self.last_product, self._noise = (v.copy(), base), noise
        self.drift = math.sqrt(noise / fresh) if fresh > 0 else 1.0
        return base.copy()

    def rounding(self) -> Array:
        """How far rounding may have moved each entry of the last product, with all its updates.

        |K[i, j]| is at most √(K[i, i] K[j, j]), and the terms' errors add as a random walk does.
        """
        return np.asarray(_TERM_ERROR * np.sqrt(self._noise * np.abs(self.diagonal())))

    def audit_product(self) -> None:
        """Compute a sample of the last product's rows afresh, and forget it if any disagrees."""
        last, product = self.last_product
        columns = np.flatnonzero(last)
        if len(self) > _AUDITED_ROWS and len(columns):
            rows = np.linspace(0, len(self) - 1, _AUDITED_ROWS).astype(np.intp)
            fresh = self._source.product(self._rows[rows], self._rows[columns], last[columns])
            error = np.abs(fresh - product[rows])
            if (error <= _AUDIT_SLACK * self.rounding()[rows]).all():
                return
        self.forget_product()

    def factor(self, max_rank: int | None = None) -> Array | None:
        """F of shape (n, rank) with K = F Fᵀ to rounding, or None if rank exceeds `max_rank`."""
        limit = len(self) if max_rank is None else min(max_rank, len(self))

        def build() -> Array | None:
            if 0 < self.explicit_rank <= limit:
                return np.array(cast("FeatureMap", self.kernel).features(self.x), np.float64)
            return pivoted_cholesky(self.kernel, self.x, limit)

        # A lower limit than the furthest attempt reached fails, in a share of that attempt's time.
        furthest = self._failed_limit if self._factor_limit is None else self._factor_limit
        held, seconds = self._parts.get(("factor", furthest), (None, 0.0))
        if limit < (reached := furthest if held is None else held.shape[1]):
            self._parts.setdefault(("factor", limit), (None, (limit / reached) ** 2 * seconds))
            self._used.add(("factor", limit))
            return None
        if held is not None:  # this one copy serves every limit that it meets
            limit = furthest
        if (factor := self._shared(("factor", limit), build)) is None:
            self._failed_limit = limit
        else:
            self._factor_limit = limit
        return factor if factor is not None and factor.shape[1] <= limit else None

    def dense(self) -> Array:
        """All of K."""
        require_memory(16.0 * len(self) ** 2, len(self), "The dense matrix")
        return self._shared("dense", lambda: self.kernel.square(self.x))

    def cache_rows(self, megabytes: float) -> None:
        """For the rest of this fit, let `block`, `dot` and `take` keep what they compute."""
        n = len(self)
        if n <= _CACHED_WHOLE and 8 * n * n <= megabytes * 2**20:
            self._source = Lookup(self.dense(), self.kernel.name)
        else:
            self._source = RowCache(self.kernel, self.x, megabytes)
        self._rows, self._entry_time = np.arange(n), None

    def model(self, beta: Array, intercept: float) -> tuple[Index, Array, float]:
        """The rows, their coefficients and the intercept that predict, for an answer on this K."""
        support = np.flatnonzero(beta)
        return support, beta[support], intercept

    def begin_fit(self, known: tuple[Array, Array, float] | None = None) -> None:
        """Start counting what a fit uses. It starts cold, but for a `known` (v, Kv, `drift`)."""
        self._used: set[Hashable] = set()
        self.building_time = 0.0
        self.forget_product()
        self._source, self._rows, self._entry_time = self.kernel, self.x, None
        if known is not None:
            self.last_product, self.drift = known[:2], known[2]
            self._noise = self.drift**2 * _noise_of(known[0], np.abs(self.diagonal()))

    def release(self) -> None:
        """Free the memory of the shared parts and of any cached rows."""
        self._parts.clear()
        self._factor_limit, self._failed_limit = None, 0
        self.begin_fit()

    def forget_product(self) -> None:
        """Make the next `dot` start from nothing but the values of the kernel."""
        self.last_product = np.zeros(len(self)), np.zeros(len(self))
        self._noise, self.drift = 0.0, 1.0

    @property
    def charged_time(self) -> float:
        """What the shared parts that this fit used took to build, whichever fit built them."""
        return sum(self._parts[name][1] for name in self._used)

    def part_sizes(self, *, used: bool = False) -> dict[Hashable, int]:
        """The bytes of each shared part that is in memory, or only of those this fit `used`."""
        parts = {name: self._parts[name][0] for name in (self._used if used else self._parts)}
        return {name: part.nbytes for name, part in parts.items() if part is not None}

    def _shared(self, name: Hashable, build: Callable[[], _Part]) -> _Part:
        if name not in self._parts:
            start = perf_counter()
            part = build()
            if isinstance(part, np.ndarray):
                part.flags.writeable = False
            self._parts[name] = part, perf_counter() - start
            self.building_time += self._parts[name][1]
        self._used.add(name)
        return cast("_Part", self._parts[name][0])


class Centred(Gram):
    """The Gram matrix of explicit features, less their mean.

    While Σβ = 0 this changes only the intercept, and an offset in a feature then costs no digits.
    """

    def __init__(self, kernel: FeatureMap, x: Rows) -> None:
        features, self._mean = centred(kernel.features(x))
        self._plain, self._plain_rows = kernel, x
        super().__init__(FeatureMap(lambda rows: rows, kernel.name), features)

    def model(self, beta: Array, intercept: float) -> tuple[Index, Array, float]:
        support, coefficients, _ = super().model(beta, intercept)
        weights = self._plain.weights(self._plain_rows[support], coefficients)
        return support, coefficients, intercept - float(self._mean @ weights)
