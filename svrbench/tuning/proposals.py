"""Where in the unit cube to try next."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from svrbench.arrays import Array
from svrbench.threads import one_blas_thread
from svrbench.tracking.autologging import no_autologging

_CANDIDATES, _NEIGHBOURS, _WIDTHS = 2_000, 200, (0.1, 0.04, 0.015)
_REFIT_EVERY = 3  # the length scales change slowly, and fitting them is most of the cost


class RandomSearch:
    """Uniform points, none of which waits for a score."""

    def __init__(self, dimensions: int, seed: int) -> None:
        self._dimensions, self._rng = dimensions, np.random.RandomState(seed % 2**32)

    def opening(self, most: int) -> list[Array]:
        """Up to `most` points that can be tried side by side. More extend fewer."""
        return [self.anywhere() for _ in range(most)]

    def anywhere(self) -> Array:
        """A point that owes nothing to the scores."""
        return self._rng.uniform(size=self._dimensions)

    def after(self, points: Sequence[Array], merits: Sequence[float | None]) -> Array:
        """The next point. A higher merit is better, and a point that failed has None."""
        return self.anywhere()


class BayesianSearch(RandomSearch):
    """A Latin hypercube, then the points of greatest expected improvement under a GP."""

    _covariance: Any = None

    def opening(self, most: int) -> list[Array]:
        count = 2 * self._dimensions + 2
        cells = np.array([self._rng.permutation(count) for _ in range(self._dimensions)]).T
        return list((cells + self._rng.uniform(size=cells.shape)) / count)[:most]

    def after(self, points: Sequence[Array], merits: Sequence[float | None]) -> Array:
        if len({merit for merit in merits if merit is not None}) < 2:
            return self.anywhere()
        values = _warped(merits)
        # BLAS threads gain nothing here, and would spin on the cores that the workers need.
        with one_blas_thread(), warnings.catch_warnings(action="ignore"), no_autologging():
            process = self._process(refit=len(points) % _REFIT_EVERY == 0).fit(points, values)
            self._covariance = process.kernel_
            return self._most_promising(process, values.max())

    def _most_promising(self, process: Any, best: float) -> Array:
        """Found in ever closer batches, since each call to the GP costs more than its points."""

        def best_of(points: Array) -> Array:
            mean, deviation = process.predict(points, return_std=True)
            promise = expected_improvement(mean, deviation, best)
            return np.asarray(points[np.nan_to_num(promise).argmax()])

        point = best_of(self._rng.uniform(size=(_CANDIDATES, self._dimensions)))
        for width in _WIDTHS:
            near = self._rng.normal(point, width, (_NEIGHBOURS, self._dimensions))
            point = best_of(np.vstack([point, near.clip(0, 1)]))
        return point

    def _process(self, *, refit: bool) -> Any:
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import ConstantKernel, Matern

        if self._covariance is not None and not refit:
            return GaussianProcessRegressor(self._covariance, alpha=1e-3, optimizer=None)
        lengths = Matern(np.full(self._dimensions, 0.3), (0.1, 2.0), nu=2.5)
        covariance = ConstantKernel(1.0, (0.3, 30.0)) * lengths
        return GaussianProcessRegressor(covariance, alpha=1e-3)


SEARCHES = {"bayes": BayesianSearch, "random": RandomSearch}


def expected_improvement(mean: Array, deviation: Array, best: float) -> Array:
    """Return E[max(f − best, 0)] for normal variables f of this mean and standard deviation."""
    from scipy.special import ndtr

    z = (mean - best) / deviation
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray((mean - best) * ndtr(z) + deviation * density)


def _warped(merits: Sequence[float | None]) -> Array:
    """Merits on a scale that spreads out the best, so that one R² of −30 does not flatten them.

    A failure counts as the worst. 0, which a point far from all others is expected to score, is the
    lower quartile: at the mean, the search spends its trials in the corners, where fits are slow.
    """
    values = np.array([np.nan if merit is None else merit for merit in merits])
    regret = np.nanmax(values) - values
    regret[np.isnan(regret)] = np.nanmax(regret)
    typical = np.quantile(regret[regret > 0], 0.25)
    warped = -np.log(np.minimum(regret, 30 * typical) + typical)
    return np.asarray((warped - np.quantile(warped, 0.25)) / warped.std())
