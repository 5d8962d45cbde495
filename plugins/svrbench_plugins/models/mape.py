from dataclasses import dataclass

import numpy as np

from svrbench import Model, NotApplicableError, Penalty, Score, TrainingData, param


@dataclass(frozen=True)
class Mape(Model):
    """Percentage-error SVR: the loss is in proportion to C max(|r / y| − ε, 0).

    `epsilon` is a share of each row's target: 0.05 is 5%. The loss is multiplied by the mean of
    |y|, so that `C` has the same range as in `l1`.
    """

    name = "mape"

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.05, at_least=0, below=1, search=(1e-3, 0.3))

    def penalty_for(self, data: TrainingData) -> Penalty:
        if not data.target.all():
            raise NotApplicableError(
                "mape divides each error by its target, and some targets are 0. Leave those rows "
                "out, or use l1."
            )
        size = np.abs(data.target) / data.unit  # an error of 100%, on the scale of the fit
        mean = np.average(size, weights=data.weights)
        return Penalty(tube=self.epsilon * size, box=self.C, weights=mean / size)

    def score(self) -> Score:
        return Score.named("mape")
