from dataclasses import dataclass
from functools import partial

import numpy as np

from svrbench import Array, Model, Penalty, Round, Score, TrainingData, param


@dataclass(frozen=True)
class Expectile(Model):
    """Expectile regression: the loss is C τ r² for a prediction that is too low, else C (1 − τ) r².

    τ is `expectile`, and at 0.5 this is `ls`. Each round is `ls` with the weights that the signs
    of the last residuals give, which is a step of Newton's method.
    """

    name = "expectile"

    expectile: float = param(0.5, above=0, below=1)
    C: float = param(1.0, above=0, search=(1e-2, 1e3))

    def penalty(self) -> Penalty:
        return Penalty(ridge=1 / self.C)

    def next_penalty(self, data: TrainingData, last: Round) -> Penalty:
        return Penalty(ridge=1 / self.C, weights=_weights(self.expectile, last.residual))

    def duality_gap(self, data: TrainingData, last: Round) -> float:
        # The primal weighs a row by the sign of its residual, and the dual by that of its β.
        r, beta = last.residual, last.beta
        primal, dual = (self.C * data.weights * _weights(self.expectile, v) for v in (r, beta))
        return float(np.sum(primal * r**2 / 2 - beta * r + beta**2 / dual / 2))

    def score(self) -> Score:
        level = self.expectile
        return Score("expectile_loss", partial(_loss, level), title=f"expectile loss at {level:g}")


def _weights(level: float, residual: Array) -> Array:
    return np.where(residual > 0, 2 * level, 2 * (1 - level))


def _loss(
    level: float, actual: Array, predicted: Array, sample_weight: Array | None = None
) -> float:
    """The weighted mean squared error, which at a level of 0.5 is the plain one."""
    errors = actual - predicted
    return float(np.average(_weights(level, errors) * errors**2, weights=sample_weight))
