"""Say how large an error to expect at a row, from the known errors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from svrbench.arrays import Array, Rows
from svrbench.gram.pairwise import Profile, Term, WeightedSum
from svrbench.training.sparse_rows import strips_like

if TYPE_CHECKING:
    from svrbench.training.intervals.calibration import Calibration

_FEWEST_ERRORS = 50  # with fewer, all rows get the same size
# Within one bandwidth: how many rows, closely and widely; and what share of the predictions.
_NEIGHBOURS, _SHARE_OF_PREDICTIONS = (3, 24), 0.2
_POWER = 4
_LEAST_ERROR = 0.003  # of the mean error
_FLOOR = 0.3  # of its expected size: added to an error, or one near 0 would rule the logarithms
_PASSES = 4
_SHRINKAGE = 4.0  # a ridge on the exponents


class ErrorSizes:
    """A product of powers of some clues, fitted to the calibration's errors.

    They are the mean error of nearby rows, at two scales; the mean error of similar predictions;
    the prediction itself, if the target is positive; and the distance to the known rows. Beyond the
    largest such distance in the calibration, the size grows in proportion to it, until it is that
    of the errors of a constant.

    Attributes
    ----------
    own
        The size at each row of the calibration, as the rows of the other blocks give it.
    """

    def __init__(self, known: "Calibration") -> None:
        errors = np.abs(known.actual - known.predicted)
        self.own, unit = np.ones(len(errors)), errors.mean()
        self._is_constant = len(errors) < _FEWEST_ERRORS or not unit or not np.ptp(known.blocks)
        if self._is_constant:
            return
        errors = errors / unit + _LEAST_ERROR
        is_apart = known.blocks[:, None] != known.blocks
        similar = int(_SHARE_OF_PREDICTIONS * len(errors))
        self._nearby = _LocalMeans(known.rows, known.scales, errors, is_apart, _NEIGHBOURS)
        self._similar = _LocalMeans(
            known.predicted[:, None], np.ones(1), errors, is_apart, [similar]
        )
        self._least = known.actual.min()
        clues = self._clues(self._nearby.own + self._similar.own, known.predicted)
        self._centre, self._farthest = clues.mean(axis=0), clues[:, -1].max()
        expected = np.ones(len(errors))
        for _ in range(_PASSES):
            logs = np.log(errors + _FLOOR * expected)
            self._exponents = _exponents(clues - self._centre, logs)
            expected = np.exp((clues - self._centre) @ self._exponents + logs.mean())
        self._usual = np.exp(logs.mean())
        spread = np.abs(known.actual - np.median(known.actual)).mean()
        self._of_constant = spread / unit
        self.own = self._sizes(clues)

    def at(self, x: Rows, predicted: Array) -> Array:
        """The size at each of these prepared rows, in the unit of `own`."""
        if self._is_constant:
            return np.ones(len(predicted))
        found = self._nearby.at(x) + self._similar.at(predicted[:, None])
        return self._sizes(self._clues(found, predicted))

    def _clues(self, found: list[tuple[Array, Array]], predicted: Array) -> Array:
        """The logarithms of the clues, with the distance in the last column."""
        size = np.maximum(predicted, self._least) if self._least > 0 else np.ones(len(predicted))
        clues = *(mean for mean, _ in found), size, found[0][1]
        return np.column_stack([np.log(clue) for clue in clues])

    def _sizes(self, clues: Array) -> Array:
        beyond = np.maximum(clues[:, -1] - self._farthest, 0)
        sizes = self._usual * np.exp(
            (clues - self._centre) @ self._exponents - beyond * self._exponents[-1]
        )
        return np.asarray(np.maximum(sizes, np.minimum(sizes * np.exp(beyond), self._of_constant)))


class _LocalMeans:
    """Means of `values`, whose weights fall as a power of the distance to their `points`.

    There is one for each count in `neighbours`: its bandwidth is the usual distance to that many.

    Attributes
    ----------
    own
        What `at` gives for each point, from only those that it `is_apart` from.
    """

    def __init__(
        self, points: Rows, scales: Array, values: Array, is_apart: Any, neighbours: Sequence[int]
    ) -> None:
        self._points, self._values = points, values

        def scaled(profile: Any) -> WeightedSum:
            kernel = Profile("sqeuclidean", profile, "distance")
            return WeightedSum([Term(1.0, kernel, 1 / scales)], kernel.name)

        squares = scaled(lambda squares: 1.0 * squares).matrix(points, points)
        # Points that are equal say nothing of the scale.
        others = np.where(is_apart & (squares > 0), squares, squares.max() or 1.0)
        profiles = [_falling(float(np.median(np.partition(others, n)[:, n]))) for n in neighbours]
        self._kernels = [scaled(profile) for profile in profiles]
        weights = (profile(squares) * is_apart for profile in profiles)
        self.own = [self._summary(own @ values, own.sum(axis=1)) for own in weights]

    def at(self, x: Rows) -> list[tuple[Array, Array]]:
        """Each mean at the rows of `x`, with a measure of their distance from the points."""

        def sums(kernel: WeightedSum, values: Array) -> Array:
            strips = strips_like(self._points, x)
            return np.concatenate([kernel.product(strip, self._points, values) for strip in strips])

        ones = np.ones(len(self._values))
        return [self._summary(sums(k, self._values), sums(k, ones)) for k in self._kernels]

    def _summary(self, total: Array, weight: Array) -> tuple[Array, Array]:
        tiny = 1e-100  # far from every point, this gives the mean of all
        mean = (total + tiny * self._values.mean()) / (weight + tiny)
        return mean, (weight + tiny) ** (-0.5 / _POWER)


def _falling(bandwidth: float) -> Any:
    """Return the weight as a function of the squared distance."""
    return lambda squares: 1 / (1 + squares / bandwidth) ** _POWER


def _exponents(clues: Array, log_errors: Array) -> Array:
    """The ridge regression of the errors on the clues, with no negative coefficient."""
    used = np.ones(clues.shape[1], bool)
    while True:
        kept = clues * used
        system = kept.T @ kept + _SHRINKAGE * np.eye(len(used))
        exponents = np.linalg.solve(system, kept.T @ log_errors).astype(float)
        if exponents.min() >= 0:
            return exponents
        used[exponents.argmin()] = False
