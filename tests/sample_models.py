"""Formulations as a researcher would write them."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

import svrbench


@dataclass(frozen=True)
class LeastAbsolute(svrbench.CvxpyModel):
    """The dual of `l1` without a tube, written out. The intercept is the sum's multiplier."""

    name = "least-absolute"

    C: float = svrbench.param(1.0, above=0, search=(0.1, 10))

    def fit(self, data, gram, solve):
        beta = cp.Variable(len(data.y))
        value = cp.sum_squares(gram.factor().T @ beta) / 2 - data.y @ beta
        balance, box = cp.sum(beta) == 0, self.C * data.weights
        constraints = [beta <= box, beta >= -box] + [balance] * data.fit_intercept
        solve(cp.Problem(cp.Minimize(value), constraints))
        return beta.value, balance.dual_value if data.fit_intercept else 0.0


@dataclass(frozen=True)
class ReweightedHuber(svrbench.Model):
    """Least squares, reweighted towards Huber's loss."""

    name = "reweighted-huber"

    delta: float = 0.2

    def penalty(self):
        return svrbench.Penalty(ridge=self.delta)

    def next_penalty(self, data, last):
        weights = self.delta / np.maximum(np.abs(last.residual), self.delta)
        return svrbench.Penalty(ridge=self.delta, weights=weights)
