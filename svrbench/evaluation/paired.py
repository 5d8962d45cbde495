"""Confidence bounds on the difference between two entries that predicted the same rows.

`RowLosses` serves the scores that are a mean over rows, and `Bootstrap` all others. Both take each
entry's predictions once, and keep only a short summary of them.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from svrbench.api.scores import MAE, MSE, R2, RMSE, SCORES, Score
from svrbench.arrays import Array, Index
from svrbench.evaluation.statistics import LEVEL
from svrbench.evaluation.tested_rows import TestedRows

RESAMPLES = 200
_CAPPED_SHARES = 0.02, 0.1, 0.25
_FEWEST_TO_CAP = 10
_EXPLOSION = 5  # times the size of error that nine rows in ten stay within
_LARGEST_ERROR = 1e60  # so that the variance of its square is finite

_RowLoss = Callable[[Array, Array], Array]


def _squared(actual: Array, error: Array) -> Array:
    return error**2


def _absolute(actual: Array, error: Array) -> Array:
    return np.abs(error)


def _relative(actual: Array, error: Array) -> Array:
    return np.abs(error / actual)


def _pinball(level: float, actual: Array, error: Array) -> Array:
    return error * (level - (error < 0))


_NAMED = {score.name: score for score in SCORES}
_MEANS = {R2: _squared, MSE: _squared, RMSE: _squared, MAE: _absolute, _NAMED["mape"]: _relative}
_MEDIANS = {_NAMED["medae"]: _absolute, _NAMED["medape"]: _relative}


class RowLosses:
    """The paired t-test of the rows' losses, with each unit as one observation.

    Rows are weighted as the score weighs them, so the difference that is tested is the one that
    the report shows. RMSE is tested as MSE.

    Attributes
    ----------
    summaries
        Each entry's mean loss in each unit, of shape (entries, units).
    """

    def __init__(
        self, rows: TestedRows, score: Score, loss: _RowLoss, predictions: Iterable[Array]
    ) -> None:
        weights, spread = np.empty((2, len(rows.actual)))
        for part in rows.rounds:
            own, actual = rows.weights_of(part), rows.actual[part]
            spread[part] = (actual - np.average(actual, weights=own)) ** 2
            weights[part] = own / (own @ spread[part] if score == R2 else own.sum())
        weights /= len(rows.rounds)
        self._shares = np.bincount(rows.units, weights) / weights.sum()
        self._rows, self._is_root = rows, score == RMSE

        def by_unit(values: Array) -> Array:
            return np.asarray(np.bincount(rows.units, weights * values) / self._shares)

        errors = (np.clip(rows.actual - p, -_LARGEST_ERROR, _LARGEST_ERROR) for p in predictions)
        self.summaries = np.array([by_unit(loss(rows.actual, own)) for own in errors])
        self._denominator = by_unit(spread) if score == R2 else np.ones(rows.n_units)

    def margins(self) -> Array:
        """Half the 95% interval of each entry's own score."""
        means = self.summaries @ self._shares
        errors = self._standard_errors(self.summaries - np.outer(means, self._denominator))
        if self._is_root:
            errors /= 2 * np.sqrt(np.where(means > 0, means, 1))
        return np.asarray(self._rows.critical(LEVEL / 2) * errors)

    def bounds(self, rival: int, level: float) -> tuple[Array, Array]:
        """The least and the most by which each entry is worse than `rival`, each at `level`."""
        critical = float(self._rows.critical(level))
        differences = self.summaries - self.summaries[rival]
        least, most = self._least(differences, critical), -self._least(-differences, critical)
        if not self._is_root:
            return least, most
        own = self.summaries[rival] @ self._shares
        least, most = (np.sqrt(np.maximum(own + b, 0)) - np.sqrt(own) for b in (least, most))
        return least, most

    def _least(self, differences: Array, critical: float) -> Array:
        """A lower confidence bound on each row's mean.

        One huge difference inflates the variance as much as the mean, and so would hide any
        number of smaller ones. So the bound is also taken with the largest differences capped.
        Capping from above can only lower a mean, so a bound on the capped mean holds for the true
        one. A test of signs or ranks would not: it would drop an entry that loses a little on most
        rows and makes up for it on a few.
        """
        count, ordered = differences.shape[1], np.sort(differences, axis=1)
        capped = {max(int(share * count), 1) for share in _CAPPED_SHARES if count >= _FEWEST_TO_CAP}
        bounds = []
        for above in 0, *capped:
            values = np.minimum(differences, ordered[:, [-1 - above]])
            # Yuen's factor allows for the cap having been estimated from the same values.
            errors = self._standard_errors(values) * count / (count - above)
            bounds.append(values @ self._shares - critical * errors)
        return np.asarray(np.max(bounds, axis=0))

    def _standard_errors(self, values: Array) -> Array:
        """Of each row's weighted mean, by the jackknife that leaves out one unit at a time."""
        shares, count = self._shares, len(self._shares)
        leverage = shares / np.maximum(1 - shares, np.finfo(float).eps)
        deviations = values - (values @ shares)[:, None]
        variances = deviations**2 @ leverage**2 * (1 - 1 / count)
        return np.asarray(self._rows.inflation * np.sqrt(variances))


class Bootstrap:
    """The paired bootstrap over units: every entry is scored on the same resamples of them.

    Attributes
    ----------
    summaries
        Each entry's score on the rows as they are, and then on each resample. Lower is better.
    """

    def __init__(self, rows: TestedRows, score: Score, predictions: Iterable[Array]) -> None:
        count = rows.n_units
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._counts: Index = np.vstack([np.ones(count, int), drawn])
        self._rows, self._score = rows, score
        both = [self._summarised(own) for own in predictions]
        self.summaries, self._capped = -score.sign * np.stack(both, axis=1)

    def margins(self) -> Array:
        """Half the 95% interval of each entry's own score."""
        return self._reach(self.summaries, LEVEL / 2)

    def bounds(self, rival: int, level: float) -> tuple[Array, Array]:
        """The least and the most by which each entry is worse than `rival`, each at `level`.

        An exploding error would swamp the spread of the resamples. So the lower bound is also taken
        with the entry's exploding errors capped, which can only favour the entry.
        """
        plain, capped = (own - self.summaries[rival] for own in (self.summaries, self._capped))
        reach = self._reach(plain, level)
        least = np.fmax(plain[:, 0] - reach, capped[:, 0] - self._reach(capped, level))
        return least, plain[:, 0] + reach

    def _reach(self, values: Array, level: float) -> Array:
        """How far a bound at `level` lies from each estimate: infinitely, if most have no score."""
        resampled, count = np.ma.masked_invalid(values[:, 1:]), self._rows.effective_units
        errors = resampled.std(axis=1, ddof=1).filled(np.inf) * np.sqrt(count / (count - 1))
        errors *= self._rows.inflation * self._rows.critical(level)
        return np.where(resampled.count(axis=1) > RESAMPLES / 2, errors, np.inf)

    def _summarised(self, predicted: Array) -> tuple[Array, Array]:
        """The scores in each resample, as they are and with any exploding errors capped."""
        plain, errors = self._resampled(predicted), predicted - self._rows.actual
        cap = _EXPLOSION * np.quantile(np.abs(errors), 0.9, method="lower")
        if np.abs(errors).max() <= cap:
            return plain, plain
        return plain, self._resampled(self._rows.actual + np.clip(errors, -cap, cap))

    def _resampled(self, predicted: Array) -> Array:
        """The mean over the rounds that have a score in each resample."""
        measure = self._medians if self._score in list(_MEDIANS) else self._scores
        scores = np.array([measure(part, predicted[part]) for part in self._rows.rounds])
        return np.asarray(np.ma.masked_invalid(scores).mean(axis=0).filled(np.nan))

    def _medians(self, part: slice, predicted: Array) -> Array:
        """One round's weighted median error in every resample, from a single sort."""
        actual = self._rows.actual[part]
        errors = _MEDIANS[self._score](actual, actual - predicted)
        order = np.argsort(errors)
        counts = self._counts[:, self._rows.units[part][order]]
        below = np.cumsum(counts * self._rows.weights_of(part)[order], axis=1)
        half = below[:, -1:] / 2
        middle = order[(below >= half).argmax(axis=1)], order[(below > half).argmax(axis=1)]
        return np.where(half[:, 0] > 0, (errors[middle[0]] + errors[middle[1]]) / 2, np.nan)

    def _scores(self, part: slice, predicted: Array) -> Array:
        """One round's score in every resample, or NaN where the score refuses the rows."""
        rows, scores = self._rows, np.full(len(self._counts), np.nan)
        for index, counts in enumerate(self._counts):
            drawn = np.repeat(np.arange(len(predicted)), counts[rows.units[part]])
            weights = None if rows.weights is None else rows.weights[part][drawn]
            try:
                scores[index] = self._score(rows.actual[part][drawn], predicted[drawn], weights)
            except Exception:  # a user's function may raise anything on too few distinct rows
                continue
        return scores


def paired_test(
    rows: TestedRows, score: Score, predictions: Iterable[Array]
) -> RowLosses | Bootstrap:
    """The test that suits `score`, of each entry's `predictions` for the `rows`."""
    if score.level is not None:
        return RowLosses(rows, score, partial(_pinball, score.level), predictions)
    if loss := next((loss for known, loss in _MEANS.items() if known == score), None):
        return RowLosses(rows, score, loss, predictions)
    return Bootstrap(rows, score, predictions)
