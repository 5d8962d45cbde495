"""scikit-learn regressors with a setting that depends on the training rows.

They stand apart from their plugins, so that listing plugins does not import scikit-learn.
"""

import math
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge, RidgeCV

from svrbench import Array, Rows

_ROWS_FOR_ALPHA = 2_000
_RARE, _RARE_ALPHA = 0.01, 10.0  # of the rows; and as many rows at the mean are added to each level


class SizedRidge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Ridge, with the alpha that leave-one-out finds best on a sample of the rows.

    The best alpha hardly depends on their number, and trying each on all of them takes minutes.
    """

    def fit(self, X: Rows, y: Array, sample_weight: Array | None = None) -> Self:
        rows = np.random.default_rng(0).permutation(len(y))[:_ROWS_FOR_ALPHA]
        weights = None if sample_weight is None else sample_weight[rows]
        self.regressor_ = RidgeCV(np.logspace(-6, 6, 25)).fit(_dense(X[rows]), y[rows], weights)
        if len(rows) < len(y):
            self.regressor_ = Ridge(self.regressor_.alpha_).fit(X, y, sample_weight)
        return self

    def predict(self, X: Array) -> Any:
        return self.regressor_.predict(X)


class SizedBoosting(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """HistGradientBoostingRegressor with these `settings`.

    A `max_leaf_nodes` of "auto" is 0.7 √rows, from 4 to 255. A `max_iter` of "auto" is 500. Each
    step looks at every feature, so past 200 of them it takes up to five times fewer, larger steps.

    Trees need dense rows. So the rare features of a sparse matrix, such as the levels of a large
    category, are replaced by one: a ridge regression's prediction from them.
    """

    def __init__(self, max_leaf_nodes: int | str, settings: dict[str, Any]) -> None:
        self.max_leaf_nodes, self.settings = max_leaf_nodes, settings

    def fit(self, X: Rows, y: Array, sample_weight: Array | None = None) -> Self:
        leaves = self.max_leaf_nodes
        if leaves == "auto":
            leaves = min(max(round(0.7 * math.sqrt(len(y))), 4), 255)
        # The penalty on a leaf competes with the sum of its weights, so their unit must not matter.
        weights = None if sample_weight is None else sample_weight / np.mean(sample_weight)
        settings, self.rare_ = dict(self.settings), None
        if issparse(X) and (is_rare := X.getnnz(axis=0) < _RARE * len(y)).any():
            self.rare_ = is_rare, Ridge(_RARE_ALPHA).fit(X[:, is_rare], y, weights)
        X = self._features(X)
        if settings["max_iter"] == "auto":
            stride = min(max(X.shape[1] / 200, 1), 5)
            settings["max_iter"] = round(500 / stride)
            settings["learning_rate"] *= stride
        regressor = HistGradientBoostingRegressor(max_leaf_nodes=leaves, **settings)
        self.regressor_ = regressor.fit(X, y, sample_weight=weights)
        return self

    def predict(self, X: Rows) -> Any:
        return self.regressor_.predict(self._features(X))

    def _features(self, X: Rows) -> Array:
        if self.rare_ is None:
            return _dense(X)
        is_rare, ridge = self.rare_
        return np.column_stack([_dense(X[:, ~is_rare]), ridge.predict(X[:, is_rare])])


class SizedPls(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """PLSRegression with no more components than the rank of the centred rows.

    Further components would be fitted to rounding errors. It leaves the features' scales alone.
    """

    def __init__(self, n_components: int) -> None:
        self.n_components = n_components

    def fit(self, X: Array, y: Array) -> Self:
        # Differences from one row span the same space, and are exactly 0 in a constant column.
        components = min(self.n_components, int(np.linalg.matrix_rank(X - X[0])))
        regressor = PLSRegression(components, scale=False) if components else DummyRegressor()
        self.regressor_ = regressor.fit(X, y)
        return self

    def predict(self, X: Array) -> Any:
        return self.regressor_.predict(X)


def _dense(X: Rows) -> Array:
    return np.asarray(X.toarray() if issparse(X) else X)
