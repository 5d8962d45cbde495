from dataclasses import dataclass

import numpy as np

from svrbench import Array, Model, Penalty, Score, param


@dataclass(frozen=True)
class Quantile(Model):
    """Quantile regression: the loss is 2C max(q r, (q − 1) r), beyond a tube of ε.

    It predicts the value that a share q = `quantile` of the targets fall at or below.
    """

    name = "quantile"

    quantile: float = param(0.5, above=0, below=1)
    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.0, at_least=0)

    def penalty(self) -> Penalty:
        return Penalty(tube=self.epsilon, box=self.C, level=self.quantile)

    def score(self) -> Score:
        return Score.pinball(self.quantile)

    def other_scores(self) -> tuple[Score, ...]:
        return (Score("coverage", _coverage),)


def _coverage(actual: Array, predicted: Array, sample_weight: Array | None = None) -> float:
    return float(np.average(actual <= predicted, weights=sample_weight))
