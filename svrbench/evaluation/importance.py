"""What a fitted model makes of its features: permutation importance and partial dependence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svrbench.api.scores import Score
from svrbench.arrays import Array, Index, Rows


@dataclass(frozen=True, eq=False)
class Probe:
    """A model's `predict`, to be tried on changed copies of the prepared rows `x`.

    A mask says which features are changed. It has all the features of one column, so that a
    category or a date is always changed as a whole.
    """

    predict: Callable[[Rows], Array]
    x: Rows
    actual: Array
    weights: Array | None
    score: Score

    def losses(self, mask: NDArray[np.bool_], orders: list[Index], usual: float) -> Array:
        """How much worse than `usual` the score is, with those features in each order of rows."""
        rows = np.arange(len(self.actual))
        scores = [
            self.score(self.actual, self._borrowed(mask, order, rows), self.weights)
            for order in orders
        ]
        return np.array([self.score.sign * (usual - score) for score in scores])

    def partial_dependence(self, mask: NDArray[np.bool_], donors: Index, rows: Index) -> Array:
        """For each row in `donors`, the mean prediction if all the `rows` had its features."""
        changed = (self._borrowed(mask, np.full(len(rows), donor), rows) for donor in donors)
        return np.array([predicted.mean() for predicted in changed])

    def _borrowed(self, mask: NDArray[np.bool_], donors: Index, rows: Index) -> Array:
        """The predictions for the `rows`, when each takes those features from its donor."""
        x = self.x[rows]
        if isinstance(x, np.ndarray):
            x[:, mask] = self.x[:, mask][donors]
        else:
            x = (x.multiply(~mask) + self.x[donors].multiply(mask)).tocsr()
            x.eliminate_zeros()
        return self.predict(x)
