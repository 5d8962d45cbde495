"""Say how large an error to expect at a row, from the known errors."""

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
        self._nearby = [
            _LocalMean(known.rows, known.scales, errors, is_apart, n) for n in _NEIGHBOURS
        ]
        self._similar = _LocalMean(known.predicted[:, None], np.ones(1), errors, is_apart, similar)
        self._least = known.actual.min()
        clues = self._clues([each.own for each in (*self._nearby, self._similar)], known.predicted)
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
        found = [*(each.at(x) for each in self._nearby), self._similar.at(predicted[:, None])]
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


class _LocalMean:
    """A mean of `values`, whose weights fall as a power of the distance to their `points`.

    The bandwidth is the usual distance to that many `neighbours`.

    Attributes
    ----------
    own
        What `at` gives for each point, from only those that it `is_apart` from.
    """

    def __init__(
        self, points: Rows, scales: Array, values: Array, is_apart: Any, neighbours: int
    ) -> None:
        self._points, self._values = points, values

        def scaled(profile: Any) -> WeightedSum:
            kernel = Profile("sqeuclidean", profile, "distance")
            return WeightedSum([Term(1.0, kernel, 1 / scales)], kernel.name)

        squares = scaled(lambda squares: 1.0 * squares).matrix(points, points)
        # Points that are equal say nothing of the scale.
        others = np.where(is_apart & (squares > 0), squares, squares.max() or 1.0)
        bandwidth = float(np.median(np.partition(others, neighbours)[:, neighbours]))

        def weight(squares: Any) -> Any:
            return 1 / (1 + squares / bandwidth) ** _POWER

        self._kernel, weights = scaled(weight), weight(squares) * is_apart
        self.own = self._summary(weights @ values, weights.sum(axis=1))

    def at(self, x: Rows) -> tuple[Array, Array]:
        """The mean at each row of `x`, and a measure of its distance from the points."""
        sums = (
            [self._kernel.product(strip, self._points, v) for strip in strips_like(self._points, x)]
            for v in (self._values, np.ones(len(self._values)))
        )
        return self._summary(*map(np.concatenate, sums))

    def _summary(self, total: Array, weight: Array) -> tuple[Array, Array]:
        tiny = 1e-100  # far from every point, this gives the mean of all
        mean = (total + tiny * self._values.mean()) / (weight + tiny)
        return mean, (weight + tiny) ** (-0.5 / _POWER)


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
